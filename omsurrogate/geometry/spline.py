"""The cubic spline through an airfoil's points, and its derivatives by them.

Positions in the plane are complex numbers, x + iy. Derivatives run backward: ``by_z`` holds, for
each of several functions f, the number for which df = Re(by_z dz). They are written out, since
autograd would take several times as long as the network does.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import zgtsv
from scipy.sparse import csc_array

from omsurrogate.arrays import Array, ComplexArray

NOSE_FOCUS = 0.005  # about half of a typical nose radius, in chords
_ONE = np.ones(1, complex)


class Spline:
    """Interpolates ``points``, whose trailing edge is at the origin. Its end pieces are parabolas.

    The knots are the length along the polygon after a square-root map has unfolded the nose. In
    that parameter a round nose is nearly a parabola, so few points describe it well. On 60 points
    of a NACA 0012 the curve is 3 to 20 times closer than with plain polygon length.

    Attributes
    ----------
    cubics
        The coefficients of each piece, highest power first, in the distance from its first knot.
    farthest
        The number of the point that is farthest from the trailing edge.
    """

    def __init__(self, points: ComplexArray) -> None:
        self._unfolding = _Unfolding(points)
        self._h, self.farthest = self._unfolding.steps, self._unfolding.farthest
        self.knots = np.zeros(len(points))
        np.add.accumulate(self._h, out=self.knots[1:])
        h = self._h.astype(complex)  # numpy is slow to mix real and complex arrays
        per_h = np.reciprocal(h)
        self._secants = secants = (points[1:] - points[:-1]) * per_h

        # The tridiagonal system for the slope at each knot.
        before, after = h[:-1], h[1:]
        self._bands = (
            np.concatenate([after, _ONE]),
            np.concatenate([_ONE, 2 * (before + after), _ONE]),
            np.concatenate([_ONE, before]),
        )
        right = np.empty(len(points), complex)
        right[0], right[-1] = 2 * secants.item(0), 2 * secants.item(-1)
        right[1:-1] = 3 * (after * secants[:-1] + before * secants[1:])
        self._slopes = slopes = zgtsv(*self._bands, right)[3]
        first = (secants - slopes[:-1]) * per_h
        excess = (slopes[1:] - secants) * per_h - first
        self.cubics = np.array([excess * per_h, first - excess, slopes[:-1], points[:-1]])

    def at(self, t: float) -> tuple[complex, complex, complex]:
        """The curve and its first two derivatives."""
        piece = self.knots[1:-1].searchsorted(t)
        a, b, c, d = self.cubics[:, piece].tolist()
        s = t - self.knots.item(piece)
        return ((a * s + b) * s + c) * s + d, (3 * a * s + 2 * b) * s + c, 6 * a * s + 2 * b

    def matrix(self, t: Array) -> Array:
        """The weight of each point in the curve at each ``t``, while the knots are held."""
        from scipy.interpolate import CubicSpline

        return np.asarray(CubicSpline(self.knots, np.eye(len(self.knots)))(t))

    def pull_back(self, t: Array, by_point: ComplexArray, by_tangent: ComplexArray) -> ComplexArray:
        """From derivatives by the curve, as (t, functions), to those by its (points, functions).

        ``by_tangent`` is for the last ``t``. Each keeps its relative place within its piece.
        """
        h, secants, slopes = self._h[:, None], self._secants[:, None], self._slopes[:, None]
        piece = self.knots[1:-1].searchsorted(t)
        width = self._h[piece]
        u = (t - self.knots[piece]) / width
        v = 1 - u
        # A point is its piece's start plus h times a blend of the secant and the two end slopes.
        blends = np.array([u * u * (3 - 2 * u), u * v * v, -u * u * v])
        by_first, *by_blended = _sum_by(
            piece, len(h), np.vstack([np.ones(len(t)), blends]), by_point
        )
        by_h = by_blended[0] * secants + by_blended[1] * slopes[:-1] + by_blended[2] * slopes[1:]
        by_secant, by_start, by_end = (h * by for by in by_blended)
        last, u, v = piece[-1], u[-1], v[-1]
        by_secant[last] += 6 * u * v * by_tangent
        by_start[last] += v * (1 - 3 * u) * by_tangent
        by_end[last] += u * (3 * u - 2) * by_tangent

        by_right = zgtsv(*self._bands[::-1], _onto_ends(by_start, by_end))[3]
        inner = by_right[1:-1]
        by_secant += _onto_ends(3 * h[1:] * inner, 3 * h[:-1] * inner)
        by_secant[[0, -1]] += 2 * by_right[[0, -1]]
        by_h += _onto_ends(
            inner * (3 * secants[1:] - 2 * slopes[1:-1] - slopes[2:]),
            inner * (3 * secants[:-1] - 2 * slopes[1:-1] - slopes[:-2]),
        )
        by_rise = by_secant / h
        by_h -= by_rise * secants
        return _onto_ends(by_first - by_rise, by_rise) + self._unfolding.pull_back(by_h.real)


class _Unfolding:
    """The steps between the points' square roots, taken about a focus just behind the nose."""

    def __init__(self, points: ComplexArray) -> None:
        self._points = points
        self._reach = reach = np.abs(points)
        self.farthest = int(reach.argmax())
        self._shares = reach / reach.item(self.farthest)
        weights = np.exp(self._shares / NOSE_FOCUS)
        self._weights = weights / weights.sum()
        self._nose = self._weights.dot(points).item()
        around = points * (1 / self._nose) - (1 - NOSE_FOCUS)
        self._start = np.sqrt(around[:-1])
        self._end = self._start * np.sqrt(around[1:] / around[:-1])  # on the same branch
        self.steps = np.abs(self._end - self._start)

    def pull_back(self, by_step: Array) -> ComplexArray:
        points, reach, weights = self._points, self._reach, self._weights[:, None]
        along = np.conj(self._end - self._start) / (2 * self.steps * self._nose)
        by_point = _onto_ends(
            by_step * (-along / self._start)[:, None], by_step * (along / self._end)[:, None]
        )
        by_nose = -(points @ by_point) / self._nose
        by_share = weights * np.outer(points - self._nose, by_nose).real / NOSE_FOCUS
        by_share[self.farthest] -= self._shares @ by_share
        outward = np.conj(points) / (reach.clip(min=1e-300) * reach.max())
        return by_point + weights * by_nose + by_share * outward[:, None]


def _sum_by(piece: np.ndarray, count: int, weights: Array, rows: ComplexArray) -> ComplexArray:
    """For each row of ``weights``, the weighted sum of the ``rows`` that lie on each piece."""
    kinds = len(weights)
    places = (piece[:, None] + count * np.arange(kinds)).ravel()
    starts = np.arange(0, places.size + 1, kinds)
    matrix = csc_array((weights.T.ravel(), places, starts), shape=(kinds * count, len(piece)))
    sums = matrix @ np.ascontiguousarray(rows).view(float)
    return np.asarray(sums.view(complex).reshape(kinds, count, -1))


def _onto_ends(by_start: ComplexArray, by_end: ComplexArray) -> ComplexArray:
    """Add what each interval says about its two ends."""
    total = np.zeros((len(by_start) + 1, by_start.shape[1]), complex)
    total[:-1] = by_start
    total[1:] += by_end
    return total
