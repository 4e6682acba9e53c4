"""A run's figures as text, for the terminal and the report alike."""

from __future__ import annotations

from omsurrogate.cfd.flow import COUNT
from omsurrogate.geometry import measures
from omsurrogate.optimization.analysis import Analysis
from omsurrogate.optimization.drag.assembly import geometric_bounds
from omsurrogate.optimization.drag.problem import OperatingPoint
from omsurrogate.optimization.drag.result import DragResult
from omsurrogate.optimization.outcome import Check

CHECK_COLUMNS = ("check", "predicted", "verified", "Cl", "Cm", "step", "solves", "verdict")


def headline(result: DragResult) -> str:
    change = f"{abs(result.drag_reduction):.1%} {'less' if result.drag_reduction >= 0 else 'more'}"
    if result.outcome is None:
        return f"UNVERIFIED: the surrogate predicts {change} drag. No solver has checked this."
    if not result.feasible:
        return "No design met the constraints. These values are of the last one accepted."
    return f"Verified by {result.recipe}: {change} drag."


def remarks(result: DragResult) -> list[str]:
    """Why the run stopped, what it cost, and what the fine mesh said."""
    if result.outcome is None:
        return []
    cost, fine = result.outcome.cost, result.fine
    reused = f" An earlier run had stored {cost.reused} of them." if cost.reused else ""
    lines = [
        result.outcome.message,
        f"It took {cost.flow_solves} flow and {cost.adjoint_solves} adjoint solves, "
        f"{cost.cpu_seconds:.0f} CPU seconds in all.{reused}",
    ]
    if fine and fine.failure:
        lines.append(f"The fine mesh gave no result. {fine.failure}")
    elif fine:
        counts, cm = result.mean(fine.points, "cd") / COUNT, result.mean(fine.points, "cm")
        lines.append(f"On {fine.recipe}, the result has {counts:.2f} counts and Cm {cm:.4f}.")
    return lines


def describe(point: OperatingPoint) -> str:
    held = f"alpha {point.alpha:g}°" if point.cl is None else f"Cl {point.cl:g}"
    return f"Mach {point.mach:g}, Re {point.reynolds:.3g}, {held}"


def comparison(result: DragResult) -> list[tuple[str, str, str]]:
    """Each quantity's name, and its value before and after."""
    before, after = _figures(result, result.baseline), _figures(result, result.optimum)
    return [(name, before[name], after[name]) for name in before]


def constraints(result: DragResult) -> list[tuple[str, str, str, str]]:
    """Each constraint's name, its least value, the result's value, and its greatest."""
    section, rows = result.optimum[0].airfoil.section, []
    for number, (point, found) in enumerate(
        zip(result.problem.points, result.optimum, strict=True)
    ):
        at = f", point {number + 1}" if len(result.optimum) > 1 else ""
        rows += [(f"Cl{at}", point.cl, found.cl, point.cl)]
        rows += [(f"Cm{at}", point.cm_min, found.cm, point.cm_max)]
    for bound in geometric_bounds(result.problem):
        value = bound.value(section)
        rows.append((bound.name.replace("_", " ").capitalize(), bound.lower, value, bound.upper))
    return [
        (name, _digits(lower), _digits(value), _digits(upper))
        for name, lower, value, upper in rows
        if lower is not None or upper is not None
    ]


def check_row(check: Check) -> tuple[str, ...]:
    """One row under `CHECK_COLUMNS`, with drag in counts. Cl and Cm are of the first point."""
    first = next(iter(check.solutions.values()), None)
    found = ["-", "-", "-"]
    if first is not None and check.verified is not None:
        found = [f"{check.verified / COUNT:.2f}", f"{first.cl:.4f}", f"{first.cm:.4f}"]
    return (
        str(check.number),
        f"{check.predicted / COUNT:.2f}",
        *found,
        f"{check.step:.3f}",
        str(check.cost.solves),
        check.failure or check.verdict,
    )


def _digits(value: float | None) -> str:
    return "" if value is None else f"{value:.5f}"


def _figures(result: DragResult, points: list[Analysis]) -> dict[str, str]:
    several = len(points) > 1
    rows = {"Weighted Cd, counts": f"{result.mean(points, 'cd') / COUNT:.2f}"} if several else {}
    for number, point in enumerate(points, start=1):
        at = f"Point {number}: " if several else ""
        rows |= {
            f"{at}Cd, counts": f"{point.cd / COUNT:.2f}",
            f"{at}Cl": f"{point.cl:.4f}",
            f"{at}Cm": f"{point.cm:.4f}",
            f"{at}Alpha, deg": f"{point.flow.alpha:.4f}",
        }
    shape = measures.summary(points[0].airfoil.section)
    return rows | {"Area": f"{shape['area']:.5f}", "Thickness": f"{shape['thickness']:.4f}"}
