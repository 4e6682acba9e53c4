"""The sweeps of one section or of several, as text and as CSV files."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from omsurrogate.analysis.boundaries import BREAK, DIVERGENCE_SLOPE
from omsurrogate.analysis.grid import Grid
from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.polar import Polar
from omsurrogate.cfd.variables import CP_STATIONS

_SIDES = ["upper"] * (len(CP_STATIONS) + 1) + ["lower"] * len(CP_STATIONS)


def heading(grids: Sequence[Grid]) -> str:
    """One line that names any lone airfoil, the fixed conditions and the source of the values."""
    grid = grids[0]
    swept = ["mach"] * (len(grid.machs) > 1) + [grid.whole.swept] * (len(grid.values) > 1)
    name = grid.whole.airfoil.name if len(grids) == 1 else f"{len(grids)} sections"
    return f"{name}, {grid.whole.conditions[0].describe(*swept)}: {grid.whole.source.describe()}"


def findings(grid: Grid) -> Iterator[str]:
    """A sentence for each Clmax, buffet onset and drag divergence that the sweeps pass."""
    for mach, polar in zip(grid.machs, grid.at_each_mach, strict=True):
        at = f" at Mach {mach:g}" * grid.is_map
        if (cl := polar.cl_max()) is not None:
            yield f"Clmax{at} is {cl:.3f}, to within the step of the sweep."
        if (cl := polar.buffet_cl()) is not None:
            yield (
                f"Buffet onset{at} is estimated at Cl {cl:.3f}, where the lift curve is "
                f"{BREAK} degree off its straight part."
            )
    label = "Cl" if grid.whole.swept == "cl" else "alpha"
    for value, polar in zip(grid.values, grid.at_each_value, strict=True):
        at = f" at {label} {value:g}" * grid.is_map
        if (found := polar.divergence_mach()) is not None:
            yield f"Drag{at} diverges at Mach {found:.3f}, where dCd/dM is {DIVERGENCE_SLOPE}."
        elif len(grid.values) == 1:
            yield f"dCd/dM does not rise through {DIVERGENCE_SLOPE} among these results."


def as_csv(*polars: Polar) -> bytes:
    """The content of ``polar.csv``, with a row for each point of each section."""
    return _csv(polars, polars[0].rows[0], ((row.values() for row in p.rows) for p in polars))


def surfaces_as_csv(*polars: Polar) -> bytes:
    """A row for each station of each point that has a result. Cf is empty if it is not known."""
    header = ("mach", "alpha", "surface", "x", "cp", "cf", "status")
    return _csv(polars, header, map(_stations, polars))


def _stations(polar: Polar) -> Iterator[tuple[object, ...]]:
    for point, row in zip(polar.points, polar.rows, strict=True):
        if isinstance(point, Analysis):
            along = (values or repeat(None) for values in point.distributions().values())
            for station in zip(_SIDES, *along, strict=False):
                yield row["mach"], row["alpha"], *station, row["status"]


def _csv(
    polars: Sequence[Polar], header: Iterable[str], parts: Iterable[Iterable[Iterable[object]]]
) -> bytes:
    """Each polar has a part. With several, each row starts with its section's number and name."""
    file, several = io.StringIO(), len(polars) > 1
    writer = csv.writer(file)
    writer.writerow(["section", "airfoil"] * several + [*header])
    for number, (polar, rows) in enumerate(zip(polars, parts, strict=True), start=1):
        first = [number, _as_text(polar.airfoil.name)] * several
        writer.writerows([*first, *row] for row in rows)
    return file.getvalue().encode()


def _as_text(name: str) -> str:
    """One line that a spreadsheet will not take for a formula."""
    line = " ".join(name.split())
    return "'" * line.startswith(("=", "+", "-", "@")) + line
