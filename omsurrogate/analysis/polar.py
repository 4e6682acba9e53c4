"""A sweep of alpha, lift or Mach number, from the surrogate or from a solver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from omsurrogate.analysis.point import Analysis, Condition, analyze_at
from omsurrogate.analysis.source import Source
from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import ATTACHED
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.variables import COEFFICIENTS, scalars
from omsurrogate.errors import Failure, OutsideDomainError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model

DIVERGENCE_SLOPE = 0.1  # of Cd by Mach
Swept = Literal["alpha", "cl", "mach"]
NoResult = OutsideDomainError | SolveError
_NUMBERS = ("mach", "reynolds", "alpha", *COEFFICIENTS)
_UNCERTAINTIES = tuple(f"{name}_uncertainty" for name in COEFFICIENTS)


@dataclass(frozen=True, eq=False)
class Polar:
    """For each condition, its `Analysis` or why it has none."""

    airfoil: Airfoil
    swept: Swept
    conditions: Sequence[Condition]
    points: list[Analysis | NoResult]
    source: Source

    def rows(self) -> list[dict[str, float | str | None]]:
        """A point with no result keeps what was asked of it, and has None for the rest."""
        further = scalars() if self.source.verified else _UNCERTAINTIES
        rows = []
        for asked, found in zip(self.conditions, self.points, strict=True):
            if isinstance(found, Analysis):
                values, status = found.numbers(), "solved" if found.verified else "predicted"
                status += ", largely separated" * found.largely_separated
            else:
                values = vars(asked) | {"reynolds": asked.reynolds_number}
                status = "outside the domain"
                if isinstance(found, SolveError):
                    status = f"failed ({found.reason.words})"
            rows.append(
                {name: values.get(name) for name in (*_NUMBERS, *further)} | {"status": status}
            )
        return rows

    def column(self, name: str) -> Array:
        """NaN at the points that have no result."""
        found = (p.numbers().get(name, 0) if isinstance(p, Analysis) else None for p in self.points)
        return np.array(list(found), dtype=float)

    def cl_max(self) -> float | None:
        """The lift at an alpha sweep's first peak; None if the sweep does not pass one.

        The last result counts as a peak if it is separating, and no steady flow is found after it.
        """
        solved = [point for point in self.points if isinstance(point, Analysis)]
        lifts, last = [point.cl for point in solved], self.points[-1]
        if (
            isinstance(last, SolveError)
            and last.reason is Failure.NOT_CONVERGED
            and _is_separating(solved[-1])
        ):
            lifts.append(-np.inf)
        threes = zip(lifts, lifts[1:], lifts[2:], strict=False)
        peaks = (lift for before, lift, after in threes if lift > max(before, after, 0))
        return next(peaks, None) if self.swept == "alpha" else None

    def drag_slopes(self) -> tuple[Array, Array]:
        """Of a Mach sweep: the middle of each interval, and the slope of Cd across it."""
        mach = self.column("mach")
        return (mach[1:] + mach[:-1]) / 2, np.diff(self.column("cd")) / np.diff(mach)

    def divergence_mach(self) -> float | None:
        """Where `drag_slopes` first rise through `DIVERGENCE_SLOPE`; None if they do not."""
        if self.swept != "mach":
            return None
        mach, slopes = self.drag_slopes()
        rising = np.flatnonzero((slopes[:-1] < DIVERGENCE_SLOPE) & (slopes[1:] >= DIVERGENCE_SLOPE))
        if not rising.size:
            return None
        pair = slice(rising[0], rising[0] + 2)
        return float(np.interp(DIVERGENCE_SLOPE, slopes[pair], mach[pair]))


def _is_separating(point: Analysis) -> bool:
    return point.solution is not None and (point.solution.separation or 0) > ATTACHED


def sweep(
    model: Model,
    solver: Solver | None,
    airfoil: Airfoil,
    swept: Swept,
    conditions: Sequence[Condition],
    on_point: Callable[[], None] = lambda: None,
) -> Polar:
    """Points do not start from each other, so each is what `analyze_at` gives alone.

    If no point has a result, the first one's error is raised.
    """

    def at(condition: Condition) -> Analysis | NoResult:
        try:
            return analyze_at(model, solver, airfoil, condition)
        except (OutsideDomainError, SolveError) as error:
            return error
        finally:
            on_point()

    ordered = sorted(set(conditions), key=lambda condition: getattr(condition, swept))
    points = in_parallel([partial(at, condition) for condition in ordered])
    failures = [point for point in points if not isinstance(point, Analysis)]
    if len(failures) == len(points):
        raise failures[0]
    return Polar(airfoil, swept, ordered, points, Source.of(model, solver))
