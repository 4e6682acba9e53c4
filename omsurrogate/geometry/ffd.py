"""Free-form deformation of an airfoil by a cage whose points move vertically."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import comb

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError

MARGIN = 0.01  # between the section and its cage, as a share of the section's extent
MAX_CAGE_POINTS = 60  # in each direction
NEWTON_STEPS = 8


class FFD:
    """An evenly spaced cage of ``columns`` x ``rows`` points around ``coords``.

    Control points are numbered row by row from the bottom, each row from nose to tail. The
    basis is Bernstein's, or with an ``order`` (4 is cubic), a B-spline with even, clamped knots.

    Attributes
    ----------
    control_points
        Their undeformed positions, (size, 2).
    basis
        The change in each point's y per unit rise of each control point, (points, size).
    """

    def __init__(
        self, coords: Array, columns: int = 7, rows: int = 2, order: int | None = None
    ) -> None:
        if not 2 <= min(columns, rows) <= max(columns, rows) <= MAX_CAGE_POINTS:
            raise InputError(
                f"A cage needs 2 to {MAX_CAGE_POINTS} points each way, not {columns} x {rows}."
            )
        self._coords = coords
        margin = MARGIN * np.ptp(coords, axis=0)
        low, high = coords.min(axis=0) - margin, coords.max(axis=0) + margin
        u, v = ((coords - low) / (high - low)).T
        weights = _weights(v, rows, order)[:, :, None] * _weights(u, columns, order)[:, None, :]
        self.basis = weights.reshape(len(coords), -1)
        grid = np.meshgrid(
            np.linspace(low[0], high[0], columns), np.linspace(low[1], high[1], rows)
        )
        self.control_points = np.stack(grid, axis=-1).reshape(-1, 2)

    @property
    def size(self) -> int:
        return len(self.control_points)

    def deform(self, rises: Array) -> Array:
        """The points after each control point has risen by its entry, in the points' units."""
        return self._coords + np.outer(self.basis @ rises, [0, 1])


def _weights(position: Array, count: int, order: int | None) -> Array:
    """Of ``count`` control points that are evenly spaced from position 0 to 1."""
    if order is None or order >= count:
        return bernstein(position, count)
    knots = np.pad(np.linspace(0, 1, count - order + 2), order - 1, mode="edge")
    place = BSpline(knots, np.linspace(0, 1, count), order - 1)
    t = position
    for _ in range(NEWTON_STEPS):
        t = (t - (place(t) - position) / place(t, nu=1)).clip(0, 1)
    return np.asarray(BSpline.design_matrix(t, knots, order - 1).toarray())


def bernstein(t: Array, count: int) -> Array:
    """The ``count`` Bernstein polynomials at each ``t``: (t, count)."""
    k = np.arange(count)
    return np.asarray(comb(count - 1, k) * t[:, None] ** k * (1 - t[:, None]) ** k[::-1])
