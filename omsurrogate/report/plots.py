"""The figures of a run."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from omsurrogate.cfd.flow import COUNT, CP_X
from omsurrogate.optimization.analysis import Analysis
from omsurrogate.optimization.drag.result import DragResult
from omsurrogate.optimization.outcome import Outcome

GREY, BLUE, RED = "#808080", "#1660a8", "#c0392b"


def shape_figure(result: DragResult) -> Figure:
    figure, axes = _figure(2.2, "x", "y")
    axes.plot(*result.baseline[0].airfoil.coords.T, color=GREY, label="baseline")
    axes.plot(*result.optimum[0].airfoil.coords.T, color=BLUE, label="optimized")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(loc="upper right", ncols=2)
    return figure


def pressure_figure(baseline: Analysis, optimum: Analysis) -> Figure:
    source = "RANS" if optimum.verified else "predicted, unverified"
    figure, axes = _figure(3.8, "x/c", f"Cp ({source})")
    axes.plot(CP_X, baseline.cp, color=GREY, label="baseline")
    axes.plot(CP_X, optimum.cp, color=BLUE, label="optimized")
    axes.invert_yaxis()
    axes.legend()
    return figure


def convergence_figure(outcome: Outcome) -> Figure:
    figure, axes = _figure(3.4, "flow and adjoint solves", "Cd, counts")
    solved = [(c, c.cost.solves, c.verified) for c in outcome.checks]
    predicted = [(cost, check.predicted / COUNT) for check, cost, _ in solved]
    axes.plot(*zip(*predicted, strict=True), "o", color=GREY, fillstyle="none", label="predicted")
    for rejected, style, colour, label in (
        (False, ".-", BLUE, "verified"),
        (True, "x", RED, "verified, rejected"),
    ):
        points = [
            (cost, drag / COUNT)
            for check, cost, drag in solved
            if drag is not None and (check.verdict == "rejected") == rejected
        ]
        if points:
            axes.plot(*zip(*points, strict=True), style, color=colour, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def _figure(height: float, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    return figure, axes
