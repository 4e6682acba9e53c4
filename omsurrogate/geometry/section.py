"""The smooth curve through an airfoil's points, in the frame of its own chord.

The mesher, the measures and the surrogate's encoding all sample this one curve, so they agree on
what the shape is, and all get their derivatives by the points from `Section.pull_back`.
"""

from __future__ import annotations

import cmath
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from omsurrogate.arrays import Array, ComplexArray, as_complex
from omsurrogate.geometry.spline import Spline
from omsurrogate.geometry.stations import cosine_stations, surface_order

STATIONS = cosine_stations(128)  # about as close as the standard mesh's wall nodes
MAX_STEPS = 10
LAST_STEP = 1e-7  # after a Newton step this small, the error is near its square
_SIDES = np.array([[-1.0], [1.0]])


class _Samples(NamedTuple):
    parameters: Array
    points: ComplexArray
    tangents: ComplexArray


class Section:
    """A cubic spline through ``coords``, moved to unit chord with its leading edge at the origin.

    The points run from the trailing edge over the upper surface and back along the lower one.
    The chord joins the middle of the trailing edge to the point of the curve farthest from it.

    Attributes
    ----------
    chord
        Chord length, in the units of the points.
    pitch
        Nose-up angle from the x axis of the points to the chord, in degrees.
    te_gap
        Trailing-edge thickness, across the chord.
    """

    def __init__(self, coords: Array) -> None:
        points = as_complex(coords)
        points = points - (points.item(0) + points.item(-1)) / 2
        self._spline = Spline(points)
        self._nose = self._find_nose()
        self._chord = -self._spline.at(self._nose)[0]
        self._points = points * (1 / self._chord) + 1
        self.chord = abs(self._chord)
        self.pitch = -math.degrees(cmath.phase(self._chord))
        self.te_gap = (self._points.item(0) - self._points.item(-1)).imag

    @property
    def ordinates(self) -> Array:
        """y/c of the upper and the lower surface at `STATIONS`."""
        return self._usual.points.imag

    @property
    def points(self) -> Array:
        """The given points in the frame of the chord, as (n, 2)."""
        return np.column_stack([self._points.real, self._points.imag])

    @property
    def axes(self) -> Array:
        """The unit vectors along the chord and across it, in the frame of the given points."""
        along = self._chord / self.chord
        return np.array([[along.real, along.imag], [-along.imag, along.real]])

    def stations_of_points(self) -> tuple[Array, np.ndarray]:
        """Each given point's x as a share of its surface's, and whether that is the upper one."""
        x, is_upper = self._points.real, self._spline.knots < self._nose
        return (x / np.where(is_upper, x[0], x[-1])).clip(0, 1), is_upper

    def sample(self, stations: ArrayLike) -> ComplexArray:
        """x + iy of the upper and the lower surface at fractions, in (0, 1], of their x extent."""
        return self._locate(np.asarray(stations)).points

    def sampling(self, stations: Array) -> Array:
        """The matrix that takes the given points to a loop through the nose and these stations.

        For points that have moved a little, it gives points of nearly the same curve.
        """
        upper, lower = self._locate(stations).parameters
        return self._spline.matrix(surface_order(upper, self._nose, lower))

    def pull_back(
        self,
        stations: ArrayLike,
        by_sample: ComplexArray,
        by_pitch: ArrayLike = 0.0,
        by_log_chord: ArrayLike = 0.0,
    ) -> Array:
        """The derivatives of some functions by the section's points: (functions, points, xy).

        ``by_sample`` is (functions, 2, stations), with df/dx + i df/dy for each of `sample`'s
        points. ``by_pitch`` and ``by_log_chord`` have one entry for each function.
        """
        stations, spline, chord = np.asarray(stations), self._spline, self._chord
        t, found, tangent = self._usual if stations is STATIONS else self._locate(stations)
        # A sample slides along the curve, to keep its share of the x of its surface's corner.
        slide = (by_sample.conj() * tangent).real / tangent.real
        by_moved = (by_sample.conj() - slide).reshape(len(slide), -1)
        by_point = np.concatenate([by_moved, slide @ stations], axis=1).T / chord
        moved = np.concatenate([found.ravel(), self._points[[0, -1]]])
        by_nose = (moved - 1) @ by_point - np.add(1j * np.degrees(by_pitch), by_log_chord) / chord

        # The nose slides too, to stay where the curve is square to the chord.
        nose, along, bend = spline.at(self._nose)
        slide = -(by_nose * along).real / (abs(along) ** 2 + (nose.conjugate() * bend).real)
        by_point = np.vstack([by_point, by_nose + slide * along.conjugate()])
        t = np.concatenate([t.ravel(), spline.knots[[0, -1]], [self._nose]])
        by_coords = spline.pull_back(t, by_point, slide * nose.conjugate()).T
        by_coords[:, [0, -1]] -= by_coords.sum(axis=1, keepdims=True) / 2
        return np.stack([by_coords.real, -by_coords.imag], axis=-1)

    def pull_back_ordinates(self, by_ordinate: Array, by_pitch: Array) -> Array:
        """`pull_back` for functions of `ordinates` and `pitch`. It gives a flat row for each."""
        if len(by_pitch) > 2 * by_ordinate.shape[1]:
            return np.column_stack([by_ordinate, by_pitch]) @ self.jacobian
        by_sample = np.multiply(1j, by_ordinate).reshape(len(by_pitch), 2, -1)
        return self.pull_back(STATIONS, by_sample, by_pitch).reshape(len(by_pitch), -1)

    @cached_property
    def jacobian(self) -> Array:
        """A row for each of the `ordinates`, and a last for `pitch`, by the flattened points."""
        seeds = np.eye(self.ordinates.size + 1)
        return self.pull_back_ordinates(seeds[:, :-1], seeds[:, -1])

    @cached_property
    def _usual(self) -> _Samples:
        return self._locate(STATIONS)

    def _find_nose(self) -> float:
        """The parameter of the point farthest from the trailing edge."""
        knots, farthest = self._spline.knots, self._spline.farthest
        t = knots.item(farthest)
        before, after = (
            knots.item(max(farthest - 1, 0)),
            knots.item(min(farthest + 1, len(knots) - 1)),
        )
        for _ in range(MAX_STEPS):
            point, tangent, bend = self._spline.at(t)
            outward = point.conjugate()
            second = abs(tangent) ** 2 + (outward * bend).real
            step = (outward * tangent).real / second
            t -= step
            if abs(step) < LAST_STEP:
                if second < 0 and before < t < after:
                    return t
                break

        # A blunt nose is almost a circle about the tail, and noise there misleads Newton's method.
        from scipy.optimize import minimize_scalar

        found = minimize_scalar(
            lambda t: -abs(self._spline.at(t)[0]), bounds=(before, after), options={"xatol": 1e-10}
        )
        return float(found.x)

    def _locate(self, stations: Array) -> _Samples:
        knots, x = self._spline.knots, self._points.real
        targets = x[:: len(x) - 1, None] * stations
        # Near a round nose it is the root of x that varies linearly along the curve.
        roots, below = np.sqrt(np.abs(x)), knots.searchsorted(self._nose)
        roots = np.maximum.accumulate(np.concatenate([-roots[:below], [0.0], roots[below:]]))
        along = np.concatenate([knots[:below], [self._nose], knots[below:]])
        guess = np.interp(np.sqrt(targets) * _SIDES, roots, along)
        piece = knots[1:-1].searchsorted(guess)
        cubics, start = self._spline.cubics * (1 / self._chord), knots.take(piece)
        cubics[3] += 1

        # Halley's method, which from so close a guess needs one step and then one to confirm it.
        cubics, s = cubics.take(piece, axis=1), (guess - start).astype(complex)
        for count in range(MAX_STEPS):
            cubic = cubics[0] * s
            square = cubic + cubics[1]
            linear, bent = square * s + cubics[2], cubic + square
            points, tangents = linear * s + cubics[3], bent * s + linear
            step = (points.real - targets) / tangents.real
            if count and np.vdot(step, step) < LAST_STEP**2:
                break
            s.real -= step / (1 - step * (bent + cubic).real / tangents.real)
        return _Samples(start + s.real - step, points - step * tangents, tangents)
