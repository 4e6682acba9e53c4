"""Where the points of a sweep show stall, buffet onset or drag divergence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from omsurrogate.analysis.batch import Point, Refused, results_among
from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import ATTACHED
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.errors import Failure, SolveError

DIVERGENCE_SLOPE = 0.1  # of Cd by Mach
BREAK = 0.1  # degrees by which the lift curve has left its straight part at buffet onset
STRAIGHT_SPAN = 2.0  # degrees
STRAIGHT_SLOPE = 0.95  # the least slope of the straight part, as a share of the steepest
BENT_SLOPE, NEAR_BEND = 0.5, 2 / 3  # shares of the steepest slope, and of the lift where it is bent
LEAST_LIFT = -0.3  # of the straight part, so that negative stall stays out of it
WIDEST_STEP = 1.001  # degrees: between the points around a break, and beyond the model's domain
_FINE_STEP = 0.02  # degrees, at which the lift curve is interpolated


@dataclass(frozen=True)
class Reading:
    """A value read from a sweep, such as Clmax or the divergence Mach number.

    Attributes
    ----------
    value
        The coefficient or the Mach number.
    alpha
        The angle of attack there, in degrees from the x axis of the points.
    uncertainty
        Of a prediction, the part of the value's that comes from the uncertainty of Cl or Cd there.
        It is 0 for a solver.
    verified
        Whether a solver gave the flows. Buffet onset is an estimate even then.
    """

    value: float
    alpha: float
    uncertainty: float
    verified: bool


def stall(points: Sequence[Point]) -> Reading | None:
    """The first peak of the lift among points of rising alpha; None if they do not pass one.

    A solver's last result counts as a peak if it is separating, and no steady flow is found after
    it. A model's last result does if the predicted lift is lower within a degree beyond it.
    """
    known = [point for point in points if not isinstance(point, SolveError)]
    last = points[-1]
    ends_unsteady = isinstance(last, SolveError) and last.reason is Failure.NOT_CONVERGED
    for number, (before, top) in enumerate(pairwise(known), start=2):
        if isinstance(before, Refused) or isinstance(top, Refused) or top.cl <= max(before.cl, 0):
            continue
        later = known[number:]
        is_separating = (top.output("separation") or 0) > ATTACHED
        if _falls_after(top, later) if later else ends_unsteady and is_separating:
            return Reading(top.cl, top.flow.alpha, top.uncertainty.get("cl", 0), top.verified)
    return None


def buffet(points: Sequence[Point]) -> Reading | None:
    """An estimate of buffet onset, from points of rising alpha at one Mach number.

    It is where the lift curve lies `BREAK` degrees to the right of its straight part. That is the
    last chord of `STRAIGHT_SPAN` degrees with nearly the slope of the steepest one near the bend.
    It is None if the points miss the straight part or the break, or if the flow there has no shock.
    """
    found = [point for point in results_among(points) if point.cl >= LEAST_LIFT]
    alphas, lifts = np.array([[p.flow.alpha for p in found], [p.cl for p in found]])
    if len(found) < 4 or (alpha := _lift_break(alphas, lifts)) is None:
        return None
    after = int(np.searchsorted(alphas, alpha))
    near, cl = found[after - 1], float(np.interp(alpha, alphas, lifts))
    has_shock = near.cp.min() < sonic_cp(near.flow.mach)
    if not has_shock or cl <= 0 or alphas[after] - alphas[after - 1] > WIDEST_STEP:
        return None
    return Reading(cl, alpha, near.uncertainty.get("cl", 0), near.verified)


def drag_slopes(points: Sequence[Point]) -> tuple[Array, Array]:
    """The middle Mach number of each interval and dCd/dM across it; NaN beside a missing point."""
    pairs = [(p.flow.mach, p.cd) if isinstance(p, Analysis) else (np.nan, np.nan) for p in points]
    mach, cd = np.array(pairs).T
    return (mach[1:] + mach[:-1]) / 2, np.diff(cd) / np.diff(mach)


def divergence(points: Sequence[Point]) -> Reading | None:
    """Where `drag_slopes` first rise through `DIVERGENCE_SLOPE`; None if they do not."""
    machs, slopes = drag_slopes(points)
    rising = np.flatnonzero((slopes[:-1] < DIVERGENCE_SLOPE) & (slopes[1:] >= DIVERGENCE_SLOPE))
    if not rising.size:
        return None
    pair, around = slice(rising[0], rising[0] + 2), results_among(points[rising[0] :][:3])
    mach = float(np.interp(DIVERGENCE_SLOPE, slopes[pair], machs[pair]))
    alpha = np.interp(mach, [p.flow.mach for p in around], [p.flow.alpha for p in around])
    uncertainty = around[1].uncertainty.get("cd", 0) / DIVERGENCE_SLOPE
    return Reading(mach, float(alpha), uncertainty, around[1].verified)


def _falls_after(top: Analysis, later: Sequence[Analysis | Refused]) -> bool:
    beyond = takewhile(
        lambda p: isinstance(p, Refused) and p.alpha - top.flow.alpha <= WIDEST_STEP, later
    )
    return any(p.cl < top.cl for p in (later[:1] if isinstance(later[0], Analysis) else beyond))


def _lift_break(alphas: Array, lifts: Array) -> float | None:
    alpha = np.arange(alphas[0], alphas[-1], _FINE_STEP)
    cl, span = np.interp(alpha, alphas, lifts), round(STRAIGHT_SPAN / _FINE_STEP)
    slopes = (cl[span:] - cl[:-span]) / STRAIGHT_SPAN
    if not slopes.size:
        return None

    def offsets(start: int) -> Array:
        """How far the curve lies to the right of the chord that begins at ``start``, from there."""
        return np.asarray(alpha[start:] - alpha[start] - (cl[start:] - cl[start]) / slopes[start])

    # A shock on the lower surface steepens the curve at low lift, which says nothing of buffet.
    is_later = np.arange(len(slopes)) > slopes.argmax()
    bent = np.flatnonzero(is_later & (slopes < BENT_SLOPE * slopes.max()))
    ends = cl[span:][: bent[0] + 1] if bent.size else cl[span:]
    slopes = np.where(ends >= NEAR_BEND * ends[-1], slopes[: len(ends)], 0)
    if slopes.max() <= 0:
        return None
    if slopes.argmax() == 0 and np.abs(offsets(0)[:span]).max() > BREAK:
        return None  # the points begin after the straight part
    start = np.flatnonzero(slopes >= STRAIGHT_SLOPE * slopes.max())[-1]
    broken = np.flatnonzero(offsets(start)[span:] >= BREAK)
    return float(alpha[start + span + broken[0]]) if broken.size else None
