"""Results go to standard output; progress goes to standard error."""

from __future__ import annotations

import json
from collections.abc import Mapping

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

status = Console(stderr=True, markup=False, highlight=False, emoji=False)


def show(values: Mapping[str, object], as_json: bool, title: str = "") -> None:
    """Print ``values`` as one JSON object, or as a list under ``title``."""
    if as_json:
        print(json.dumps(values))
        return
    if title:
        print(printable(title))
    width = max(map(len, values))
    for name, value in values.items():
        text = f"{value:.5g}" if isinstance(value, float) else value
        print(f"  {name:<{width}}  {text}")


def printable(text: str) -> str:
    """One line, with nothing that could steer the terminal."""
    return "".join(letter for letter in " ".join(text.split()) if letter.isprintable())


def progress_bar(counted: bool = True, shown: bool = True) -> Progress:
    """A progress bar on standard error. With ``counted``, it shows how many items are done."""
    counts = [MofNCompleteColumn()] if counted else []
    columns = *Progress.get_default_columns(), *counts, TimeElapsedColumn()
    return Progress(*columns, console=status, speed_estimate_period=600, disable=not shown)
