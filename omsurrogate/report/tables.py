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
_ONSETS = {"xtr_upper": "Upper onset", "xtr_lower": "Lower onset"}
_ALONE = ("Uncertainty of Cl", "Uncertainty of Cm")  # too many columns for a table of points
_IN_TERMINAL = ("Cd, counts", "Uncertainty of Cd, counts", "Cm", "Separation", *_ONSETS.values())


def headline(outcome: Outcome, gain: str, largely_separated: bool) -> str:
    """The sentence that states a run's result, and what verified it."""
    if outcome.reason == "infeasible":
        return "No design met the constraints. These values are of the last one accepted."
    rough = " The flow is largely separated, so this is rough." * largely_separated
    flows = (solution.flow for solution in outcome.best.solutions.values())
    assumption = Source.of_recipe(outcome.recipe).in_flow(*flows).assumption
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
    """Each quantity's name, and its value before and after. Several points go to `points`."""
    before, after = (
        (_flow(some[0], _has_onsets(some)) if len(some) == 1 else {}) | _shape(some[0])
        for some in (baseline, optimum)
    )
    return [(name, before[name], after[name]) for name in before]


def points(
    baseline: Sequence[Analysis], optimum: Sequence[Analysis]
) -> list[dict[str, tuple[str, str]]]:
    """A row for each of several points: each quantity before and after, by its label."""
    rows = []
    for pair in zip(baseline, optimum, strict=True) if len(optimum) > 1 else ():
        before, after = (_flow(one, _has_onsets(optimum)) for one in pair)
        rows.append({name: (before[name], after[name]) for name in before if name not in _ALONE})
    return rows


def points_as_text(rows: Sequence[dict[str, tuple[str, str]]], names: Sequence[str]) -> list[str]:
    """The main columns of `points` for a terminal, with each point's name at its line's end."""
    shown = [name for name in _IN_TERMINAL if name in rows[0]]
    lines = [["point", *shown]]
    lines += [
        [str(n), *(" -> ".join(row[c]) for c in shown)] for n, row in enumerate(rows, start=1)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(["", *map(str.rjust, line, widths), name]).rstrip()
        for line, name in zip(lines, ["", *names], strict=True)
    ]


def check_row(check: Check, unit: float) -> tuple[str, ...]:
    """One row under `CHECK_COLUMNS`, with the objective in ``unit`` and one flow's Cl and Cm."""
    first = next(iter(check.solutions.values()), None)
    found = ["-", "-", "-"]
    if first is not None and check.objective is not None:
        found = [
            "~" * (check.verified is None) + f"{check.objective / unit:#.5g}",
            f"{first.cl:.4f}",
            f"{first.cm:.4f}",
        ]
    return (
        str(check.number),
        f"{check.predicted / unit:#.5g}",
        *found,
        f"{check.step:.3f}",
        str(check.cost.solves),
        check.failure or check.verdict + ", largely separated" * check.largely_separated,
    )


def _has_onsets(points: Sequence[Analysis]) -> bool:
    return not all(point.flow.is_turbulent for point in points)


def _flow(point: Analysis, has_onsets: bool) -> dict[str, str]:
    numbers = point.numbers()
    rows = {
        "Cd, counts": f"{point.cd / COUNT:.2f}",
        "Cl": f"{point.cl:.4f}",
        "Cm": f"{point.cm:.4f}",
        "Alpha, deg": f"{point.flow.alpha:.4f}",
    }
    for name in filter(numbers.__contains__, _DRAGS):
        drag = numbers[name]
        rows[f"{_DRAGS[name]}, counts"] = "unknown" if drag is None else f"{drag / COUNT:.2f}"
    if "separation" in numbers:
        share, mark = numbers["separation"], " (largely separated)" * point.largely_separated
        rows["Separation"] = "unknown" if share is None else f"{share:.3f}{mark}"
    if has_onsets:
        rows |= {label: f"{numbers[name]:.3f}" for name, label in _ONSETS.items()}
    for name, value in point.uncertainty.items():
        label = f"Uncertainty of {name.capitalize()}{', counts' * (name == 'cd')}"
        rows[label] = f"{value / COUNT:.2f}" if name == "cd" else f"{value:.4f}"
    return rows


def _shape(point: Analysis) -> dict[str, str]:
    shape = measures.summary(point.airfoil.section)
    return {
        "Area": f"{shape['area']:.5f}",
        "Thickness": f"{shape['thickness']:.4f}",
        "Nose radius": f"{shape['nose_radius']:.5f}",
    }
