"""The figures of a design away from its design point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from omsurrogate.analysis.batch import Point
from omsurrogate.analysis.grid import Grid
from omsurrogate.analysis.off_design import OffDesign
from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COUNT, ONSETS
from omsurrogate.report.style import BLUE, GREY, LABELS, labelled, panels

MACH_BELOW = 0.2  # how far below the design's Mach number the drag rise is drawn
LIFTS = np.arange(-0.2, 2.3, 0.025)
_DESIGN: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 0.8}
_DOTS: dict[str, Any] = {"marker": "o", "markersize": 4, "linestyle": ""}
_CHANGES = [-40, -20, -10, -5, -2, 2, 5, 10, 20, 40]  # counts


def curves_figure(found: OffDesign) -> Figure:
    """The drag polar, the drag rise and the lift curve at low speed, before and after."""
    figure, (polar, rise, stall) = panels(3, 3.9, bottom=0.85)
    design, slow = found.design, found.low_speed
    kind = "" if design.flow(0.0).is_turbulent else ", turbulent"
    views = (
        (polar, "cd", "cl", f"Drag polar at Mach {design.mach:g}{kind}"),
        (rise, "mach", "cd", f"Drag rise at Cl {design.cl:g}{kind}"),
        (stall, "alpha", "cl", f"Lift at Mach {slow.mach:g}, Re {slow.reynolds:.3g}"),
    )
    for number, (axes, x, y, title) in enumerate(views):
        least = design.mach - MACH_BELOW if axes is rise else 0
        for survey, colour in ((found.baseline, GREY), (found.optimum, BLUE)):
            axes.plot(*_line(survey.predicted[number], x, y, least), "--", color=colour)
            axes.plot(*_line(survey.solved[number], x, y, least), color=colour, **_DOTS)
        _finish(labelled(axes, LABELS[x], LABELS[y]), title, np.isfinite(axes.dataLim.bounds).all())
    polar.axhline(design.cl or 0, **_DESIGN)
    rise.axvline(design.mach, **_DESIGN)
    return _with_legend(figure, any(found.baseline.solved) or any(found.optimum.solved), {})


def bucket_figure(found: OffDesign) -> Figure:
    """Of a clean design, before and after: the drag bucket, the onsets, and the drag over ncrit."""
    figure, (polar, onsets, noise) = panels(3, 3.9, bottom=0.85)
    design = found.design
    for survey, colour in ((found.baseline, GREY), (found.optimum, BLUE)):
        assert survey.bucket is not None
        clean, tripped, by_ncrit = survey.bucket
        polar.plot(*_line(clean, "cd", "cl"), "--", color=colour)
        polar.plot(*_line(tripped, "cd", "cl"), "-.", color=colour, linewidth=0.9)
        for name, sign in zip(ONSETS, (1, -1), strict=True):
            x, cl = _line(clean, name, "cl")
            onsets.plot(sign * x, cl, "--", color=colour)
        noise.plot(*_line(by_ncrit, "ncrit", "cd"), "--", color=colour)
        if found.recipe:
            less, more, _, _, noisier, at_trips = survey.beside
            polar.plot(*_line([less, more, at_trips], "cd", "cl"), color=colour, **_DOTS)
            noise.plot(*_line([noisier], "ncrit", "cd"), color=colour, **_DOTS)
    for axes, x, y, title in (
        (polar, LABELS["cd"], "cl", f"Drag bucket at Mach {design.mach:g}"),
        (onsets, "x/c: lower to the left, upper to the right", "cl", "Onsets of transition"),
        (noise, LABELS["ncrit"], "cd", f"Drag at Cl {design.cl:g}"),
    ):
        _finish(labelled(axes, x, LABELS[y]), title, np.isfinite(axes.dataLim.bounds).all())
    onsets.xaxis.set_major_formatter(lambda x, _: f"{abs(x):g}")
    for axes in (polar, onsets):
        axes.axhline(design.cl or 0, **_DESIGN)
    noise.axvline(design.ncrit or 0, **_DESIGN)
    tripped_key = Line2D([], [], color="black", linestyle="-.", linewidth=0.9)
    return _with_legend(figure, bool(found.recipe), {"tripped, predicted": tripped_key})


def map_figure(found: OffDesign) -> Figure:
    """Over Mach and Cl: L/D before and after, the change in drag, and buffet onset."""
    figure, row = panels(3, 3.9, bottom=0.85)
    grids = found.baseline.map, found.optimum.map
    machs, (before, after) = grids[0].machs, map(_drags, grids)
    ratios = LIFTS[:, None] / before, LIFTS[:, None] / after
    top = np.nan_to_num(ratios).max(initial=1)
    levels = MaxNLocator(7).tick_values(0, top)
    views: tuple[tuple[str, Array, Any, dict[str, Any]], ...] = (
        ("Baseline: predicted L/D", ratios[0], levels, {"cmap": "YlGn"}),
        ("Optimized: predicted L/D", ratios[1], levels, {"cmap": "YlGn"}),
        (
            "Predicted change in Cd, counts",
            (after - before) / COUNT,
            _CHANGES,
            {"cmap": "RdBu_r", "norm": CenteredNorm(0, 20)},
        ),
    )
    lifts = [*LIFTS[np.isfinite([before, after]).any(axis=(0, 2))], found.design.cl or 0]
    for axes, (title, values, steps, colours) in zip(row, views, strict=True):
        if known := np.isfinite(values).any():
            axes.contourf(machs, LIFTS, values, steps, extend="both", alpha=0.7, **colours)
            lines = axes.contour(machs, LIFTS, values, steps, colors="#555555", linewidths=0.3)
            axes.clabel(lines, fmt="%g", fontsize=8, colors="black", inline=False)
        axes.plot(found.design.mach, found.design.cl or 0, "*", color="black", markersize=9)
        axes.set_ylim(min(lifts) - 0.05, max(lifts) + 0.05)
        _finish(labelled(axes, LABELS["mach"], LABELS["cl"]), title, known)
    keys = {"design point": row[0].lines[0]}
    pairs = zip(("baseline", "optimized"), grids, ("#444444", BLUE), row, strict=False)
    for name, grid, colour, own in pairs:
        onset = np.array([polar.buffet_cl() for polar in grid.at_each_mach], float)
        label = f"buffet onset, {name}: {'not reached' if np.isnan(onset).all() else 'estimated'}"
        for axes in (own, row[2]):
            (keys[label],) = axes.plot(machs, onset, ".-", color=colour, linewidth=2)
    figure.legend(keys.values(), keys.keys(), loc="lower center", ncols=3, frameon=False)
    return figure


def _with_legend(figure: Figure, has_dots: bool, further: dict[str, Line2D]) -> Figure:
    keys = {
        "baseline, predicted": Line2D([], [], color=GREY, linestyle="--"),
        "optimized, predicted": Line2D([], [], color=BLUE, linestyle="--"),
        **further,
        "design point": Line2D([], [], **_DESIGN),
    }
    if has_dots:
        keys["solved"] = Line2D([], [], color="black", **_DOTS)
    figure.legend(keys.values(), keys.keys(), loc="lower center", ncols=5, frameon=False)
    return figure


def _line(points: Sequence[Point], x: str, y: str, least_mach: float = 0) -> Array:
    """Two of the points' numbers, with a gap at each point that has no result."""
    pairs = np.full((2, len(points)), np.nan)
    for number, point in enumerate(points):
        if isinstance(point, Analysis) and point.flow.mach >= least_mach:
            values = vars(point.flow) | point.numbers() | {"cd": point.cd / COUNT}
            pairs[:, number] = values[x], values[y]
    return pairs


def _drags(grid: Grid) -> Array:
    """Cd at `LIFTS` and each Mach number, below the greatest lift. It is NaN across any gap."""
    drags = np.full((len(LIFTS), len(grid.machs)), np.nan)
    for number, polar in enumerate(grid.at_each_mach):
        cd, cl = _line(polar.points, "cd", "cl")
        rising = cl >= np.fmax.accumulate(cl)
        cd[1:][np.isnan(cl[:-1]) & (np.cumsum(rising)[:-1] > 0)] = np.nan
        if rising.any():
            drags[:, number] = np.interp(LIFTS, cl[rising], cd[rising] * COUNT, np.nan, np.nan)
    return drags


def _finish(axes: Axes, title: str, has_values: bool | np.bool_) -> None:
    axes.set_title(title, fontsize="medium", y=1)
    if not has_values:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.75, "outside the model's domain", ha="center", transform=axes.transAxes)
