"""A run's figures as text, for the terminal and the report alike."""

from __future__ import annotations

from omsurrogate.cfd.flow import COUNT
from omsurrogate.geometry import measures
from omsurrogate.optimization.analysis import Analysis
from omsurrogate.optimization.drag_problem import DragResult
from omsurrogate.optimization.outcome import Check

CHECK_COLUMNS = ("check", "predicted", "verified", "Cl", "Cm", "step", "solves", "verdict")


def headline(result: DragResult) -> str:
    change = f"{abs(result.drag_reduction):.1%} {'less' if result.drag_reduction >= 0 else 'more'}"
    if result.outcome is None:
        return f"UNVERIFIED: the surrogate predicts {change} drag. No solver has checked this."
    if result.outcome.reason == "infeasible":
        return "No design met the constraints. These values are of the last one accepted."
    return f"Verified by {result.recipe}: {change} drag."


def comparison(result: DragResult) -> list[tuple[str, str, str]]:
    """Each quantity's name, and its value before and after."""
    before, after = _figures(result.baseline), _figures(result.optimum)
    return [(name, before[name], after[name]) for name in before]


def check_row(check: Check) -> tuple[str, ...]:
    """One row under `CHECK_COLUMNS`, with drag in counts."""
    found = ["-", "-", "-"]
    for solution in check.solutions.values():
        found = [f"{solution.cd / COUNT:.2f}", f"{solution.cl:.4f}", f"{solution.cm:.4f}"]
    return (
        str(check.number),
        f"{check.predicted / COUNT:.2f}",
        *found,
        f"{check.step:.3f}",
        str(check.flow_solves + check.adjoint_solves),
        check.failure or check.verdict,
    )


def _figures(analysis: Analysis) -> dict[str, str]:
    shape = measures.summary(analysis.airfoil.section)
    return {
        "Cd, counts": f"{analysis.cd / COUNT:.2f}",
        "Cl": f"{analysis.cl:.4f}",
        "Cm": f"{analysis.cm:.4f}",
        "Alpha, deg": f"{analysis.flow.alpha:.4f}",
        "Area": f"{shape['area']:.5f}",
        "Thickness": f"{shape['thickness']:.4f}",
    }
