"""A sweep of alpha, lift or Mach number, from the surrogate or from a solver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from omsurrogate.analysis import boundaries
from omsurrogate.analysis.batch import Point, analyze_all, results_among
from omsurrogate.analysis.boundaries import Reading
from omsurrogate.analysis.point import Analysis, Condition, analyze_at
from omsurrogate.analysis.source import Source
from omsurrogate.arrays import Array
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.variables import COEFFICIENTS, OUTPUTS, scalars
from omsurrogate.errors import SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model

Swept = Literal["alpha", "cl", "mach"]
Row = dict[str, float | str | None]
_NUMBERS = ("mach", "reynolds", "alpha", *COEFFICIENTS)
_UNCERTAINTIES = tuple(f"{name}_uncertainty" for name in COEFFICIENTS)


@dataclass(frozen=True, eq=False)
class Polar:
    """For each condition, its `Analysis` or why it has none. The source gives the ``outputs``."""

    airfoil: Airfoil
    swept: Swept
    conditions: Sequence[Condition]
    points: list[Point]
    source: Source
    outputs: Sequence[str]

    @classmethod
    def of(
        cls,
        model: Model,
        solver: Solver | None,
        airfoil: Airfoil,
        swept: Swept,
        conditions: Sequence[Condition],
        on_point: Callable[[], None] = lambda: None,
    ) -> Polar:
        """The arguments are as for `analyze_all`. It may be that no point has a result."""
        points = analyze_all(model, solver, airfoil, conditions, on_point)
        outputs = model.outputs if solver is None else tuple(OUTPUTS)
        source = Source.of(model, solver).in_flow(conditions[0].flow(0.0))
        return cls(airfoil, swept, conditions, points, source, outputs)

    @cached_property
    def results(self) -> list[Analysis]:
        return results_among(self.points)

    @cached_property
    def rows(self) -> list[Row]:
        """A point with no result keeps what was asked of it, and has None for the rest."""
        uncertainties = () if self.source.verified else _UNCERTAINTIES
        names = (*_NUMBERS, *uncertainties, *scalars(self.outputs), "lift_to_drag")
        rows = []
        for asked, found in zip(self.conditions, self.points, strict=True):
            if isinstance(found, Analysis):
                values = found.numbers() | {"lift_to_drag": found.lift_to_drag}
            else:
                values = vars(asked) | {"reynolds": asked.reynolds_number}
            rows.append({name: values.get(name) for name in names} | {"status": _status(found)})
        return rows

    def column(self, name: str) -> Array:
        """NaN at the points that have no result, and 0 for an uncertainty that a solver lacks."""
        pairs = zip(self.rows, self.points, strict=True)
        return np.array(
            [row.get(name, 0) if isinstance(p, Analysis) else None for row, p in pairs], float
        )

    def stall(self) -> Reading | None:
        """Of an alpha sweep, as `boundaries.stall` finds it."""
        return boundaries.stall(self.points) if self.swept == "alpha" else None

    def buffet(self) -> Reading | None:
        """Of a viscous sweep of alpha or lift, as `boundaries.buffet` estimates it."""
        has_break = self.swept != "mach" and not self.source.is_inviscid
        return boundaries.buffet(self.points) if has_break else None

    def divergence(self) -> Reading | None:
        """Of a Mach sweep, as `boundaries.divergence` finds it."""
        return boundaries.divergence(self.points) if self.swept == "mach" else None

    def cl_max(self) -> float | None:
        """The lift at `stall`; None if the sweep does not pass it."""
        return _value(self.stall())

    def buffet_cl(self) -> float | None:
        """The estimated lift at `buffet` onset; None if the sweep does not pass it."""
        return _value(self.buffet())

    def divergence_mach(self) -> float | None:
        """The Mach number at `divergence`; None if the sweep does not pass it."""
        return _value(self.divergence())


def sweep(
    model: Model,
    solver: Solver | None,
    airfoil: Airfoil,
    swept: Swept,
    conditions: Sequence[Condition],
) -> Polar:
    """`Polar.of` the conditions in rising order. If no point has a result, this raises."""
    ordered = sorted(set(conditions), key=lambda condition: getattr(condition, swept))
    polar = Polar.of(model, solver, airfoil, swept, ordered)
    require_a_result(model, [polar])
    return polar


def require_a_result(model: Model, polars: Sequence[Polar]) -> None:
    """Raise the first point's error if no point of any polar has a result."""
    if any(polar.results for polar in polars):
        return
    first = polars[0]
    if isinstance(first.points[0], SolveError):
        raise first.points[0]
    analyze_at(model, None, first.airfoil, first.conditions[0])  # names the limit that it is past


def _value(reading: Reading | None) -> float | None:
    return None if reading is None else reading.value


def _status(point: Point) -> str:
    if isinstance(point, Analysis):
        status = "solved" if point.verified else "predicted"
        return status + ", largely separated" * point.largely_separated
    if isinstance(point, SolveError):
        return f"failed ({point.reason.words})"
    return "outside the domain"
