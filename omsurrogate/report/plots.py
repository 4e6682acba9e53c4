"""The figures of an analysis and of an optimization."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.cfd.field import Field
from omsurrogate.cfd.variables import CP_STATIONS, CP_X
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.geometry import measures
from omsurrogate.optimization.outcome import Outcome
from omsurrogate.report.style import BLUE, GREY, RED, labelled, new_figure, panels

SONIC_REACH = 1.0  # of Cp: a sonic line farther than this above the curves is only named
WINDOW = (-0.25, 1.3, -0.35, 0.75)  # of the contours, in chords
_DESIGNS = ("baseline", "optimized")
_SMALL_LEGEND = {"ncols": 2, "frameon": False, "fontsize": "small", "labelspacing": 0.1}


def shape_figure(baseline: Analysis, optimum: Analysis) -> Figure:
    """The outlines of the baseline and the optimum, to scale."""
    figure, axes = new_figure(2.2, "x", "y")
    axes.plot(*baseline.airfoil.coords.T, color=GREY, label="baseline")
    axes.plot(*optimum.airfoil.coords.T, color=BLUE, label="optimized")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(loc="upper right", ncols=2)
    return figure


def change_figure(baseline: Analysis, optimum: Analysis) -> Figure:
    """How far each surface has moved, magnified, and its curvature before and after."""
    figure, (moved, bent) = panels(2, 3.3)
    before, after = baseline.airfoil.section, optimum.airfoil.section
    changes = 100 * (after.sample(CP_STATIONS) - before.sample(CP_STATIONS)).imag
    curvatures = measures.curvature(before), measures.curvature(after)
    for side, (name, line) in enumerate((("upper", "-"), ("lower", "-."))):
        moved.plot(CP_STATIONS, changes[side], line, color=BLUE, label=f"{name} surface")
        for label, values, colour in zip(_DESIGNS, curvatures, (GREY, BLUE), strict=True):
            x = measures.CURVATURE_STATIONS
            bent.plot(x, values[side], line, color=colour, label=f"{label}, {name}")
    for axes, label in ((moved, "Move upward, % of chord"), (bent, "Curvature, convex positive")):
        labelled(axes, "x/c", label).axhline(0, color="black", linewidth=0.5)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), **_SMALL_LEGEND)
    return figure


def pressure_figure(curves: Mapping[str, Analysis]) -> Figure:
    """Cp of one or two analyses, given by their labels, with the sonic line of the last."""
    figure, axes = new_figure(3.8, "x/c", "Cp")
    _pressure(axes, curves)
    return figure


def surface_figure(curves: Mapping[str, Analysis], target: Array | None = None) -> Figure:
    """As `pressure_figure`, with any ``target`` Cp, and with Cf if all the analyses have that."""
    has_friction = all(found.output("cf") is not None for found in curves.values())
    figure, (pressure, *friction) = panels(1 + has_friction, 4)
    if target is not None:
        pressure.plot(CP_X, target, "o", color="black", markersize=1.5, zorder=3, label="target")
    _pressure(labelled(pressure, "x/c", "Cp"), curves)
    for axes in friction:
        labelled(axes, "x/c", "Cf, thousandths").axhline(0, color="black", linewidth=0.5)
        upper, lower = slice(len(CP_STATIONS) + 1), slice(len(CP_STATIONS), None)
        for found, colour in zip(curves.values(), (GREY, BLUE), strict=True):
            cf, line = 1000 * found.output("cf"), "-" if found.verified else "--"
            (thick,) = axes.plot(CP_X[upper], cf[upper], line, color=colour)
            (thin,) = axes.plot(CP_X[lower], cf[lower], line, color=colour, linewidth=0.6)
        axes.legend([thick, thin], ["upper surface", "lower surface"], loc="upper right")
    return figure


def _pressure(axes: Axes, curves: Mapping[str, Analysis]) -> None:
    for (label, found), colour in zip(curves.items(), (GREY, BLUE)[-len(curves) :], strict=True):
        name = label if found.verified else f"{label}, unverified"
        name += ", largely separated" * found.largely_separated
        axes.plot(CP_X, found.cp, "-" if found.verified else "--", color=colour, label=name)
    sonic = sonic_cp(found.flow.mach)
    in_view = sonic > min(one.cp.min() for one in curves.values()) - SONIC_REACH
    height = [sonic if in_view else np.nan] * 2
    axes.plot([0, 1], height, ":", color=RED, label=f"sonic, Cp {sonic:.2f}")
    axes.invert_yaxis()
    axes.legend()


def mach_figure(fields: Mapping[str, Field]) -> Figure:
    """Mach contours of some flows, side by side on one scale. The sonic line is black."""
    figure = Figure(figsize=(8, 2.9), layout="constrained")
    highest = max(field.scalars["Mach"].max() for field in fields.values())
    levels = MaxNLocator(30).tick_values(0, highest)
    panels = figure.subplots(1, len(fields), sharey=True, squeeze=False)[0]
    for axes, (label, field) in zip(panels, fields.items(), strict=True):
        near = np.abs(field.points).max(axis=-1).min(axis=-1) < 2
        (x, y), mach = np.moveaxis(field.points[near], -1, 0), field.scalars["Mach"][near]
        filled = axes.contourf(x, y, mach, levels, cmap="Spectral_r")
        if mach.max() > 1:
            axes.contour(x, y, mach, [1], colors="black", linewidths=0.8)
        axes.set(title=label, xlim=WINDOW[:2], ylim=WINDOW[2:], aspect="equal")
        axes.set(xlabel="x/c", xticks=[0, 0.5, 1])
    figure.colorbar(filled, ax=panels, label="Mach", shrink=0.8)
    return figure


def convergence_figure(outcome: Outcome, label: str, unit: float) -> Figure:
    """The objective, in multiples of ``unit``, as predicted and as verified at each check."""
    figure, axes = new_figure(3.4, "flow and adjoint solves", label)
    checks = outcome.checks
    solves, predicted = [c.cost.solves for c in checks], [c.predicted / unit for c in checks]
    axes.plot(solves, predicted, "o", color=GREY, fillstyle="none", label="predicted")
    for rejected, style, colour, name in (
        (False, ".-", BLUE, "verified"),
        (True, "x", RED, "verified, rejected"),
    ):
        points = [
            (check.cost.solves, check.verified / unit)
            for check in checks
            if check.verified is not None and (check.verdict == "rejected") == rejected
        ]
        if points:
            axes.plot(*zip(*points, strict=True), style, color=colour, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure
