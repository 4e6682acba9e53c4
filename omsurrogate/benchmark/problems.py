"""The suite's problems, and the best design that is known for each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from omsurrogate.errors import InputError

FOLDER = Path(__file__).with_name("cases")
PROBLEMS = {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}
"""The case file of each problem, by its name."""


@dataclass(frozen=True)
class Reference:
    """The end of an adjoint optimization that was taken to convergence.

    Attributes
    ----------
    objective
        In the problem's own units, such as Cd.
    x
        The design, as a `Task` has its variables.
    multipliers
        For each constraint, the counts that the objective gains if it rises by 1 past its limit.
    """

    objective: float
    x: list[float]
    multipliers: list[float]


def problem_named(text: str) -> str:
    """The name as the suite spells it."""
    if (name := text.strip().lower()) not in PROBLEMS:
        raise InputError(f"The suite has no problem {text!r}. Choose from {', '.join(PROBLEMS)}.")
    return name


def description(name: str) -> str:
    """The comment that its case file begins with."""
    return PROBLEMS[name].read_text().splitlines()[0].removeprefix("# ")


def reference_file(name: str) -> Path:
    return PROBLEMS[name].with_suffix(".json")


@cache
def reference(name: str) -> Reference:
    return msgspec.json.decode(reference_file(name).read_bytes(), type=Reference)
