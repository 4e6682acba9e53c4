"""A run's figures as text, for the terminal and the report alike."""

from __future__ import annotations

from collections.abc import Sequence

from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.source import Source
from omsurrogate.cfd.variables import COUNT
from omsurrogate.geometry import measures
from omsurrogate.optimization.outcome import Check, Outcome

CHECK_COLUMNS = ("check", "predicted", "verified", "Cl", "Cm", "step", "solves", "verdict")
_DRAGS = {
    "cd_friction": "Friction drag",
    "cd_pressure": "Pressure drag",
    "cd_mesh_error": "Mesh error in Cd",
}


def headline(outcome: Outcome, gain: str) -> str:
    """The sentence that states a run's result, and what verified it."""
    if outcome.reason == "infeasible":
        return "No design met the constraints. These values are of the last one accepted."
    rough = " The flow is largely separated, so this is rough." * outcome.best.largely_separated
    assumption = Source.of_recipe(outcome.recipe).assumption
    return f"Verified by {outcome.recipe}: {gain}{assumption}.{rough}"


def remarks(outcome: Outcome) -> list[str]:
    """Why the run stopped, and what it cost."""
    cost = outcome.cost
    reused = f" An earlier run had stored {cost.reused} of them." if cost.reused else ""
    failed = f" {len(outcome.failures)} failed." if outcome.failures else ""
    return [
        outcome.message,
        f"It took {cost.flow_solves} flow and {cost.adjoint_solves} adjoint solves, "
        f"{cost.cpu_seconds:.0f} CPU seconds in all.{failed}{reused}",
    ]


def comparison(
    baseline: Sequence[Analysis], optimum: Sequence[Analysis]
) -> list[tuple[str, str, str]]:
    """Each quantity's name, and its value before and after."""
    before, after = _figures(baseline), _figures(optimum)
    return [(name, before[name], after[name]) for name in before]


def check_row(check: Check, unit: float) -> tuple[str, ...]:
    """One row under `CHECK_COLUMNS`, with the objective in ``unit`` and one flow's Cl and Cm."""
    first = next(iter(check.solutions.values()), None)
    found = ["-", "-", "-"]
    if first is not None and check.verified is not None:
        found = [f"{check.verified / unit:#.5g}", f"{first.cl:.4f}", f"{first.cm:.4f}"]
    return (
        str(check.number),
        f"{check.predicted / unit:#.5g}",
        *found,
        f"{check.step:.3f}",
        str(check.cost.solves),
        check.failure or check.verdict + ", largely separated" * check.largely_separated,
    )


def _figures(points: Sequence[Analysis]) -> dict[str, str]:
    rows: dict[str, str] = {}
    for number, point in enumerate(points, start=1):
        at = f"Point {number}: " if len(points) > 1 else ""
        rows |= {
            f"{at}Cd, counts": f"{point.cd / COUNT:.2f}",
            f"{at}Cl": f"{point.cl:.4f}",
            f"{at}Cm": f"{point.cm:.4f}",
            f"{at}Alpha, deg": f"{point.flow.alpha:.4f}",
        }
        if point.solution:
            for name, label in _DRAGS.items():
                drag = point.numbers()[name]
                rows[f"{at}{label}, counts"] = "unknown" if drag is None else f"{drag / COUNT:.2f}"
            mark = " (largely separated)" * point.largely_separated
            share = point.solution.separation
            rows[f"{at}Separation"] = "unknown" if share is None else f"{share:.3f}{mark}"
        for name, value in point.uncertainty.items():
            label = f"{at}Uncertainty of {name.capitalize()}{', counts' * (name == 'cd')}"
            rows[label] = f"{value / COUNT:.2f}" if name == "cd" else f"{value:.4f}"
    shape = measures.summary(points[0].airfoil.section)
    return rows | {
        "Area": f"{shape['area']:.5f}",
        "Thickness": f"{shape['thickness']:.4f}",
        "Nose radius": f"{shape['nose_radius']:.5f}",
    }
