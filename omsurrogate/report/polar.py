"""A polar as a table and as a figure."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from itertools import repeat

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.polar import DIVERGENCE_SLOPE, Polar
from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COUNT, CP_STATIONS
from omsurrogate.report.style import BLUE, GREY, RED, labelled, titled

_LABELS = {"alpha": "Alpha, deg", "cl": "Cl", "cd": "Cd, counts", "cm": "Cm", "mach": "Mach"}
_SIDES = ["upper"] * (len(CP_STATIONS) + 1) + ["lower"] * len(CP_STATIONS)


def heading(polar: Polar) -> str:
    """One line that names the airfoil, the fixed conditions and the source of the values."""
    asked = polar.conditions[0]
    return f"{polar.airfoil.name}, {asked.describe(but=polar.swept)}: {polar.source.describe()}"


def as_csv(polar: Polar) -> bytes:
    """The content of ``polar.csv``, with a row for each point."""
    rows = polar.rows()
    return _csv(rows[0], (row.values() for row in rows))


def surfaces_as_csv(polar: Polar) -> bytes:
    """A row for each station of each point that has a result. A prediction has no Cf."""
    rows = []
    for point, row in zip(polar.points, polar.rows(), strict=True):
        if isinstance(point, Analysis):
            along = (values or repeat(None) for values in point.distributions().values())
            flow = row["mach"], row["alpha"]
            rows += [(*flow, *at, row["status"]) for at in zip(_SIDES, *along, strict=False)]
    return _csv(("mach", "alpha", "surface", "x", "cp", "cf", "status"), rows)


def _csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows([header, *rows])
    return file.getvalue().encode()


def polar_figure(polar: Polar) -> Figure:
    """Plot a polar. Bands are 90% intervals, and a cross on an axis is a point with no result."""
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    *panels, last = figure.subplots(2, 2).ravel()
    lift = "cl" if polar.conditions[0].cl is None else "alpha"
    for axes, name in zip(panels, (lift, "cd", "cm"), strict=True):
        _against_swept(labelled(axes, _LABELS[polar.swept], _LABELS[name]), polar, name)
    if panels[0].get_legend_handles_labels()[0]:
        panels[0].legend()
    if polar.swept == "mach":
        last.sharex(panels[0])
    (_drag_rise if polar.swept == "mach" else _drag_polar)(last, polar)
    return titled(figure, heading(polar))


def _against_swept(axes: Axes, polar: Polar, name: str) -> None:
    unit = COUNT if name == "cd" else 1
    x = np.array([getattr(condition, polar.swept) for condition in polar.conditions])
    y, uncertainty = polar.column(name) / unit, polar.column(f"{name}_uncertainty") / unit
    axes.plot(x, y, ".-", color=BLUE)
    _mark_separated(axes, polar, x, y)
    if not polar.source.verified:
        axes.fill_between(
            x, y - uncertainty, y + uncertainty, alpha=0.2, color=BLUE, label="90% interval"
        )
    if (empty := x[np.isnan(y)]).size:
        label = "failed" if polar.source.verified else "outside the domain"
        along = axes.get_xaxis_transform()
        axes.plot(empty, 0 * empty, "x", color=RED, label=label, transform=along, clip_on=False)


def _mark_separated(axes: Axes, polar: Polar, x: Array, y: Array) -> None:
    marked = [isinstance(point, Analysis) and point.largely_separated for point in polar.points]
    if any(marked):
        axes.plot(x[marked], y[marked], "o", color=RED, fillstyle="none", label="largely separated")


def _drag_polar(axes: Axes, polar: Polar) -> None:
    cl, cd, uncertainty = (polar.column(name) for name in ("cl", "cd", "cd_uncertainty"))
    labelled(axes, _LABELS["cd"], _LABELS["cl"]).plot(cd / COUNT, cl, ".-", color=BLUE)
    _mark_separated(axes, polar, cd / COUNT, cl)
    axes.fill_betweenx(
        cl, (cd - uncertainty) / COUNT, (cd + uncertainty) / COUNT, alpha=0.2, color=BLUE
    )


def _drag_rise(axes: Axes, polar: Polar) -> None:
    labelled(axes, _LABELS["mach"], "Drag rise, dCd/dM").plot(
        *polar.drag_slopes(), ".-", color=BLUE
    )
    axes.axhline(DIVERGENCE_SLOPE, color=GREY, linestyle=":")
    if (mach := polar.divergence_mach()) is not None:
        axes.axvline(mach, color=RED, linestyle=":", label=f"divergence, Mach {mach:.3f}")
        axes.legend()
