"""The files of a design problem's result. Writing them loses no input and no earlier result."""

from __future__ import annotations

import itertools
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from omsurrogate.cfd.field import Field
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.assembly import point_name
from omsurrogate.optimization.case.problem import MAX_NODES
from omsurrogate.optimization.case.result import DesignResult
from omsurrogate.report.case import page_of
from omsurrogate.storage import write_together

FORMAT_VERSION = 1
AIRFOIL, RESULT, REPORT = "optimized.dat", "result.json", "report.html"
FIELDS = [f"{point_name(number)}.vtk" for number in range(MAX_NODES)]
RESULTS = (AIRFOIL, RESULT, REPORT, *FIELDS)


def write_results(result: DesignResult, folder: Path, with_fields: bool = False) -> Path:
    """Write all of the result's files, or on a full disk, none. Gives the path of the report.

    The `RESULTS` in a folder always belong to one run. An infeasible run has no
    design to replace an earlier one with, so it is then reported in the subfolder ``infeasible``.
    An earlier run is moved to ``earlier-1``, ``earlier-2`` and so on if its design was this run's
    baseline, or if it has a file that this run does not replace.
    """
    files = _files(result, with_fields)
    earlier = [name for name in RESULTS if (folder / name).exists()]
    unreplaced = [name for name in earlier if name not in files]
    if unreplaced and not result.feasible:
        folder, unreplaced = folder / "infeasible", []
        folder.mkdir(exist_ok=True)
    elif unreplaced or _holds(folder / AIRFOIL, result.problem.airfoil):
        names = (f"earlier-{number}" for number in itertools.count(1))
        kept = next(name for name in names if not (folder / name).exists())
        (folder / kept).mkdir()
        # The copies come first, so that they are in place before anything is replaced.
        files = {f"{kept}/{name}": (folder / name).read_bytes() for name in earlier} | files
    write_together({folder / name: content for name, content in files.items()})
    for name in unreplaced:
        (folder / name).unlink()
    return folder / REPORT


def _files(result: DesignResult, with_fields: bool) -> dict[str, bytes]:
    """A design that breaks the constraints is reported, but is not written as the optimum."""
    summary = {"format": FORMAT_VERSION} | result.summary()
    files = {
        RESULT: (json.dumps(summary, indent=2) + "\n").encode(),
        REPORT: page_of(result).render().encode(),
    }
    if not result.feasible:
        return files
    note = "optimized" if result.outcome else "optimized, UNVERIFIED"
    name = f"{result.problem.airfoil.name} ({note})"
    files[AIRFOIL] = replace(result.optimum[0].airfoil, name=name).as_selig()
    for number, found in enumerate(result.optimum if with_fields else []):
        if field := Field.of(found.solution):
            files[FIELDS[number]] = field.as_vtk()
    return files


def _holds(file: Path, airfoil: Airfoil) -> bool:
    """Whether a file holds this airfoil. Points are compared, since a file can have many names."""
    with suppress(InputError):
        return np.array_equal(Airfoil.load(file).coords, airfoil.coords)
    return False
