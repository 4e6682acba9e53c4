"""What is said of a drag problem's result, in the terminal and in its report."""

from __future__ import annotations

from omsurrogate.cfd.variables import COUNT
from omsurrogate.optimization.drag.result import DragResult
from omsurrogate.optimization.outcome import ConstraintValue
from omsurrogate.report import tables
from omsurrogate.report.page import Page


def page_of(result: DragResult) -> Page:
    """The content of the report of a drag problem's result."""
    problem, several = result.problem, len(result.optimum) > 1
    names = [point.describe() for point in problem.points]
    weighted = [f"{name} (weight {w:.3g})" for name, w in zip(names, problem.weights, strict=True)]
    means = (
        f"{result.mean(found, 'cd') / COUNT:.2f}" for found in (result.baseline, result.optimum)
    )
    return Page(
        title=problem.airfoil.name,
        problem=f"Least drag, over {problem.cage}, at {'; '.join(weighted if several else names)}.",
        headline=_headline(result),
        comparison=[("Weighted Cd, counts", next(means), next(means))] * several
        + tables.comparison(result.baseline, result.optimum),
        flows=list(zip(names, result.baseline, result.optimum, strict=True)),
        constraints=_constraints(result),
        outcome=result.outcome,
        objective=("Cd, counts", COUNT),
        remarks=[
            *(tables.remarks(result.outcome) if result.outcome else []),
            *_on_fine_mesh(result),
            *_confirmed(result),
        ],
    )


def _headline(result: DragResult) -> str:
    change = f"{abs(result.drag_reduction):.1%} {'less' if result.drag_reduction >= 0 else 'more'}"
    if result.outcome is None:
        source = result.source
        return (
            f"UNVERIFIED: the surrogate `{source.model}` predicts {change} drag"
            f"{source.assumption}. No solver has checked this."
        )
    return tables.headline(result.outcome, f"{change} drag")


def _on_fine_mesh(result: DragResult) -> list[str]:
    fine = result.fine
    if fine is None:
        return []
    if fine.failure:
        return [f"The fine mesh gave no result. {fine.failure}"]
    counts, cm = result.mean(fine.points, "cd") / COUNT, result.mean(fine.points, "cm")
    return [f"On {fine.recipe}, the result has {counts:.2f} counts and Cm {cm:.4f}."]


def _confirmed(result: DragResult) -> list[str]:
    again = result.confirmation
    if again is None:
        return []
    if again.failure:
        return [f"NOT CONFIRMED: {again.recipe} gave no result. {again.failure}"]
    cd, cl = (result.mean(again.points, name) for name in ("cd", "cl"))
    more, lift = cd - result.mean(result.optimum, "cd"), cl - result.mean(result.optimum, "cl")
    separated = ", largely separated" * any(point.largely_separated for point in again.points)
    return [
        f"Solved cold by {again.recipe} at the same alpha, the result has {cd / COUNT:.2f} counts "
        f"({more / COUNT:+.2f}) and Cl {cl:.4f} ({lift:+.4f}){separated}."
    ]


def _constraints(result: DragResult) -> list[ConstraintValue]:
    section, rows = result.optimum[0].airfoil.section, []
    pairs = zip(result.problem.points, result.optimum, strict=True)
    for number, (point, found) in enumerate(pairs, start=1):
        at = f", point {number}" if len(result.optimum) > 1 else ""
        rows += [(f"Cl{at}", point.cl, found.cl, point.cl)]
        rows += [(f"Cm{at}", point.cm_min, found.cm, point.cm_max)]
    for bound in result.problem.bounds:
        value = bound.value(section)
        rows.append((bound.name.replace("_", " ").capitalize(), bound.lower, value, bound.upper))
    return [ConstraintValue(*row) for row in rows if row[1] is not None or row[3] is not None]
