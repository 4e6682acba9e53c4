"""The figure of some sweeps."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from omsurrogate.analysis.boundaries import DIVERGENCE_SLOPE, drag_slopes
from omsurrogate.analysis.grid import Grid
from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.polar import Polar
from omsurrogate.cfd.variables import COUNT
from omsurrogate.report.polar import heading
from omsurrogate.report.style import BLUE, GREY, LABELS, RED, labelled, titled

_COLOURS = (BLUE, "#e08214", "#1b7837", "#762a83", "#222222", "#17becf", "#8c564b", "#e377c2")
_MARKERS = ".sv^D<>*"
_Style = dict[str, Any]


def polar_figure(grids: Sequence[Grid]) -> Figure:
    """Plot each section's sweeps. Colours tell the Mach numbers of a map, or else the sections.

    Bands are 90% intervals. Except in a map, a cross on an axis is a point with no result.
    """
    figure, first = Figure(figsize=(12, 7), layout="constrained"), grids[0]
    swept = first.curves[0].swept
    lift = "cl" if first.whole.swept == "alpha" else "alpha"
    pairs: list[tuple[str, str]] = [(swept, name) for name in (lift, "cd", "cm", "lift_to_drag")]
    pairs += [("cd", "cl")] * (swept != "mach")
    count = len(pairs) + (len(first.machs) > 1)
    panels = [figure.add_subplot(2, 3, number + 1) for number in range(count)]
    by_mach = ScalarMappable(Normalize(first.machs[0], first.machs[-1]), colormaps["viridis"])
    sections = []
    for grid, colour, marker in zip(grids, _COLOURS, _MARKERS, strict=False):
        style: _Style = {
            "color": GREY if grid.is_map else colour,
            "marker": marker,
            "markersize": 4,
        }
        sections.append(Line2D([], [], **style))
        for polar in grid.curves:
            own = {"color": by_mach.to_rgba(np.array(polar.conditions[0].mach))}
            for axes, pair in zip(panels, pairs, strict=False):
                _curve(axes, polar, *pair, style | own if grid.is_map else style, not grid.is_map)
        if len(grid.machs) > 1:
            (_boundaries if grid.is_map else _drag_rise)(panels[-1], grid, style)
    for axes, (x, y) in zip(panels, pairs, strict=False):
        labelled(axes, LABELS[x], LABELS[y])
    if first.is_map:
        figure.colorbar(by_mach, ax=panels, label=LABELS["mach"], shrink=0.6)
    _legends(figure, panels, sections, [grid.whole.airfoil.name for grid in grids])
    return titled(figure, heading(grids))


def _legends(figure: Figure, panels: list[Axes], lines: list[Line2D], names: list[str]) -> None:
    for axes in (panels[0], panels[-1]):
        handles, labels = axes.get_legend_handles_labels()
        if once := dict(zip(labels, handles, strict=True)):
            axes.legend(once.values(), once.keys(), fontsize="small")
    if len(names) > 1:
        labels = [f"{n}: {textwrap.fill(name, 32, max_lines=1)}" for n, name in enumerate(names, 1)]
        for text in figure.legend(lines, labels, loc="outside lower center", ncols=4).get_texts():
            text.set_parse_math(False)


def _curve(axes: Axes, polar: Polar, across: str, up: str, style: _Style, crosses: bool) -> None:
    x, y, width, height = (
        polar.column(name + suffix) / (COUNT if name == "cd" else 1)
        for suffix in ("", "_uncertainty")
        for name in (across, up)
    )
    axes.plot(x, y, **style)
    marked = [isinstance(point, Analysis) and point.largely_separated for point in polar.points]
    if any(marked):
        axes.plot(x[marked], y[marked], "o", color=RED, fillstyle="none", label="largely separated")
    band: _Style = {"alpha": 0.2, "color": style["color"], "linewidth": 0, "label": "90% interval"}
    if not polar.source.verified and across == "cd":
        axes.fill_betweenx(y, x - width, x + width, **band)
    elif not polar.source.verified:
        axes.fill_between(x, y - height, y + height, **band)
    asked = np.array([getattr(condition, polar.swept) for condition in polar.conditions])
    if crosses and across == polar.swept and (empty := asked[np.isnan(x)]).size:
        label = "failed" if polar.source.verified else "outside the domain"
        along = axes.get_xaxis_transform()
        axes.plot(empty, 0 * empty, "x", color=RED, label=label, transform=along, clip_on=False)


def _drag_rise(axes: Axes, grid: Grid, style: _Style) -> None:
    (polar,) = grid.curves
    labelled(axes, LABELS["mach"], "Drag rise, dCd/dM").plot(*drag_slopes(polar.points), **style)
    axes.axhline(DIVERGENCE_SLOPE, color=GREY, linestyle=":")
    if (mach := polar.divergence_mach()) is not None:
        axes.axvline(mach, color=style["color"], linestyle=":", label=f"divergence at {mach:.3f}")


def _boundaries(axes: Axes, grid: Grid, style: _Style) -> None:
    """Clmax, buffet onset and divergence in the plane of Mach and Cl."""
    labelled(axes, LABELS["mach"], LABELS["cl"]).set_xlim(grid.machs[0], grid.machs[-1])
    diverging = [
        (mach, np.interp(mach, grid.machs, polar.column("cl")))
        for polar in grid.at_each_value
        if (mach := polar.divergence_mach())
    ]
    lines = {
        "Clmax": (grid.machs, [polar.cl_max() for polar in grid.at_each_mach]),
        "buffet onset, estimated": (grid.machs, [p.buffet_cl() for p in grid.at_each_mach]),
        "drag divergence": np.reshape(diverging, (-1, 2)).T,
    }
    for (label, line), colour in zip(lines.items(), ("black", RED, BLUE), strict=True):
        x, y = np.array(line, float)
        label += " (not reached)" * bool(np.isnan(y).all())
        own: _Style = {"color": colour, "label": label, "clip_on": False, "in_layout": False}
        axes.plot(x, y, **style | own)
