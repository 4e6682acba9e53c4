"""The output folder of a run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from omsurrogate.errors import InputError
from omsurrogate.optimization.drag.result import DragResult
from omsurrogate.report.page import render
from omsurrogate.storage import sole_use, write_whole

FORMAT_VERSION = 1
AIRFOIL, RESULT, REPORT = "optimized.dat", "result.json", "report.html"
SOLVES = "solves"


@contextmanager
def claimed(folder: Path, overwrite: bool) -> Iterator[None]:
    """Reserve the folder before the run, so that no work is done for results with no place."""
    with sole_use(folder):
        taken = [name for name in (AIRFOIL, RESULT, REPORT) if (folder / name).exists()]
        if taken and not overwrite:
            raise InputError(
                f"{folder} already holds {', '.join(taken)}. "
                "Choose another --out, or add --overwrite."
            )
        yield


def write_results(result: DragResult, folder: Path) -> None:
    """A design that breaks the constraints is reported, but is not written as the optimum."""
    if not result.feasible:
        (folder / AIRFOIL).unlink(missing_ok=True)
    else:
        note = "optimized" if result.outcome else "optimized, UNVERIFIED"
        name = f"{result.problem.airfoil.name} ({note})"
        replace(result.optimum[0].airfoil, name=name).save(folder / AIRFOIL)
    summary = {"format": FORMAT_VERSION} | result.summary()
    write_whole(folder / RESULT, (json.dumps(summary, indent=2) + "\n").encode())
    write_whole(folder / REPORT, render(result).encode())
