"""What is said of a drag problem's result, in the terminal and in its files."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from omsurrogate.cfd.field import Field
from omsurrogate.cfd.flow import COUNT
from omsurrogate.optimization.drag.assembly import point_name
from omsurrogate.optimization.drag.problem import MAX_POINTS
from omsurrogate.optimization.drag.result import DragResult
from omsurrogate.optimization.outcome import Standing
from omsurrogate.report import tables
from omsurrogate.report.page import Page
from omsurrogate.storage import write_together

FORMAT_VERSION = 1
AIRFOIL, RESULT, REPORT = "optimized.dat", "result.json", "report.html"
FIELDS = [f"{point_name(number)}.vtk" for number in range(MAX_POINTS)]
RESULTS = (AIRFOIL, RESULT, REPORT, *FIELDS)


def write_results(result: DragResult, folder: Path, with_fields: bool = False) -> None:
    """Replace all the `RESULTS` in ``folder``, or on a full disk, none.

    A design that breaks the constraints is reported, but is not written as the optimum.
    """
    summary = {"format": FORMAT_VERSION} | result.summary()
    files = {
        RESULT: (json.dumps(summary, indent=2) + "\n").encode(),
        REPORT: page_of(result).render().encode(),
    }
    if result.feasible:
        note = "optimized" if result.outcome else "optimized, UNVERIFIED"
        name = f"{result.problem.airfoil.name} ({note})"
        files[AIRFOIL] = replace(result.optimum[0].airfoil, name=name).as_selig()
    for number, found in enumerate(result.optimum if with_fields and result.feasible else []):
        if field := Field.of(found.solution):
            files[FIELDS[number]] = field.as_vtk()
    write_together({folder / name: content for name, content in files.items()})
    for name in set(RESULTS) - set(files):
        (folder / name).unlink(missing_ok=True)


def page_of(result: DragResult) -> Page:
    problem, several = result.problem, len(result.optimum) > 1
    names = [point.describe() for point in problem.points]
    weighted = [f"{name} (weight {w:.3g})" for name, w in zip(names, problem.weights, strict=True)]
    means = (
        f"{result.mean(found, 'cd') / COUNT:.2f}" for found in (result.baseline, result.optimum)
    )
    return Page(
        title=problem.airfoil.name,
        problem=f"Least drag, over an FFD cage of {problem.cage.columns} x {problem.cage.rows} "
        f"points, at {'; '.join(weighted if several else names)}.",
        headline=_headline(result),
        comparison=[("Weighted Cd, counts", next(means), next(means))] * several
        + tables.comparison(result.baseline, result.optimum),
        flows=list(zip(names, result.baseline, result.optimum, strict=True)),
        constraints=_constraints(result),
        outcome=result.outcome,
        objective=("Cd, counts", COUNT),
        remarks=tables.remarks(result.outcome) + _on_fine_mesh(result) if result.outcome else [],
    )


def _headline(result: DragResult) -> str:
    change = f"{abs(result.drag_reduction):.1%} {'less' if result.drag_reduction >= 0 else 'more'}"
    if result.outcome is None:
        return f"UNVERIFIED: the surrogate predicts {change} drag. No solver has checked this."
    return tables.headline(result.outcome, f"{change} drag")


def _on_fine_mesh(result: DragResult) -> list[str]:
    fine = result.fine
    if fine is None:
        return []
    if fine.failure:
        return [f"The fine mesh gave no result. {fine.failure}"]
    counts, cm = result.mean(fine.points, "cd") / COUNT, result.mean(fine.points, "cm")
    return [f"On {fine.recipe}, the result has {counts:.2f} counts and Cm {cm:.4f}."]


def _constraints(result: DragResult) -> list[Standing]:
    section, rows = result.optimum[0].airfoil.section, []
    pairs = zip(result.problem.points, result.optimum, strict=True)
    for number, (point, found) in enumerate(pairs, start=1):
        at = f", point {number}" if len(result.optimum) > 1 else ""
        rows += [(f"Cl{at}", point.cl, found.cl, point.cl)]
        rows += [(f"Cm{at}", point.cm_min, found.cm, point.cm_max)]
    for bound in result.problem.bounds:
        value = bound.value(section)
        rows.append((bound.name.replace("_", " ").capitalize(), bound.lower, value, bound.upper))
    return [row for row in rows if row[1] is not None or row[3] is not None]
