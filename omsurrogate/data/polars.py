"""Short polars, which march in alpha until just past stall or the onset of buffet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.trim import lift_slope
from omsurrogate.data.cases import Case
from omsurrogate.errors import InputError

NUMBERS_PER_POLAR = 100
"""The cases of polar n are numbered from n times this, in the order in which they were solved."""
MOST_STRIDES = 20
STRIDES_BACK = (0, 2, 4, 7)  # where a polar may begin, in its search for the straight part
SHOCK_STALL_MACH = 0.5  # from here a polar ends at the break in its lift, which may have no peak
FINE_STRIDE_MACH = 0.62  # from here a stride is half a degree
STRAIGHT, BROKEN = 0.45, 0.3  # slopes of lift, as shares of the usual one in attached flow
MOST_SEPARATION = 0.7


@dataclass(frozen=True)
class Polar:
    """How a campaign of polars marches.

    Parameters
    ----------
    peak_step
        The step in degrees down to which alpha is halved about the lift's peak. With 1 it is not.
    """

    peak_step: float = 1.0

    def __post_init__(self) -> None:
        if not 0.01 <= self.peak_step <= 1:
            raise InputError("`peak_step` is in degrees. Give 0.01 to 1.")

    @staticmethod
    def first_flow(start: Flow, pitch: float) -> Flow:
        """The flow that `march` solves first: ``start``, at the nearest end of a stride."""
        return replace(start, alpha=_first_angle(start, pitch) - pitch)

    def march(
        self, solve: Callable[[Flow], Case], start: Flow, direction: int, pitch: float
    ) -> list[Case]:
        """Solve flows from about ``start`` until the lift has peaked or broken.

        Parameters
        ----------
        solve
            Gives the case of a flow.
        start
            A flow a little short of stall. If it proves not to be, the polar also goes back.
        direction
            1 toward positive stall, and -1 toward negative stall.
        pitch
            The section's, in degrees. Strides end on whole degrees from the chord, since the
            built-in solver remembers its flows there.

        Returns
        -------
        The cases in the order in which they were solved, with those that failed.
        """
        curve = _Curve(solve, start, direction, pitch)
        stride, first = _stride(start), direction * _first_angle(start, pitch)
        is_slow = start.mach < SHOCK_STALL_MACH

        for angle in (first - back * stride for back in STRIDES_BACK):
            if curve.slope(angle, stride) > STRAIGHT:
                break
        for _ in range(MOST_STRIDES):
            slope = curve.slope(angle, stride)
            angle += stride
            if slope < (0 if is_slow else BROKEN) or curve.is_separated(angle):
                break
        while is_slow and stride > self.peak_step and (peak := curve.peak) is not None:
            stride /= 2
            if curve.slope(peak, stride) < 0:
                curve.lift(peak - stride)
        return list(curve.cases.values())


def polars_of(cases: Iterable[Case]) -> list[list[Case]]:
    """Group the stored cases of campaigns of polars.

    Parameters
    ----------
    cases
        As `read_cases` gives them.

    Returns
    -------
    list of list of Case
        A list for each polar, in order of alpha and with its failures.
    """
    polars: dict[tuple[str, int], list[Case]] = {}
    for case in cases:
        polars.setdefault((case.campaign, case.index // NUMBERS_PER_POLAR), []).append(case)
    return [sorted(polars[key], key=lambda case: case.alpha) for key in sorted(polars)]


def reaches_peak(polar: Sequence[Case]) -> bool:
    """Tell whether a polar's greatest lift is a true peak, and so is its Clmax.

    Parameters
    ----------
    polar
        One of the lists that `polars_of` gives.

    Returns
    -------
    bool
        True if there is a converged flow of less lift on each side of the greatest.
    """
    lifts = [case.cl for case in polar if case.cl is not None]
    return bool(lifts) and max(lifts) > max(lifts[0], lifts[-1])


def _stride(start: Flow) -> float:
    return 1.0 if start.mach < FINE_STRIDE_MACH else 0.5


def _first_angle(start: Flow, pitch: float) -> float:
    return round((start.alpha + pitch) / _stride(start)) * _stride(start)


class _Curve:
    """Lift against the angle from the chord, both counted toward the stall that is sought."""

    def __init__(
        self, solve: Callable[[Flow], Case], start: Flow, direction: int, pitch: float
    ) -> None:
        self._solve, self._start, self._direction, self._pitch = solve, start, direction, pitch
        self.cases: dict[float, Case] = {}

    def lift(self, angle: float) -> float | None:
        """The lift at this angle, which is solved on first use. It is None if the solve fails."""
        if angle not in self.cases:
            alpha = self._direction * angle - self._pitch
            self.cases[angle] = self._solve(replace(self._start, alpha=alpha))
        cl = self.cases[angle].cl
        return None if cl is None else self._direction * cl

    def slope(self, angle: float, stride: float) -> float:
        """The slope over the next stride, as a share of the usual one; -1 if a flow fails."""
        if (before := self.lift(angle)) is None or (after := self.lift(angle + stride)) is None:
            return -1.0
        return (after - before) / stride / lift_slope(self._start.mach)

    def is_separated(self, angle: float) -> bool:
        return (self.cases[angle].separation or 0) > MOST_SEPARATION

    @property
    def peak(self) -> float | None:
        """The angle of the greatest lift so far."""
        lifts = {angle: lift for angle in self.cases if (lift := self.lift(angle)) is not None}
        return max(lifts, key=lifts.__getitem__, default=None)
