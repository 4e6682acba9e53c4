"""Free-form deformation of an airfoil by a Bernstein cage whose points move vertically."""

from __future__ import annotations

import numpy as np
from scipy.special import comb

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError

MARGIN = 0.01  # between the section and its cage, as a share of the section's extent
MAX_CAGE_POINTS = 60  # in each direction


class FFD:
    """An evenly spaced cage of ``columns`` x ``rows`` points around ``coords``.

    Control points are numbered row by row from the bottom, each row from nose to tail.

    Attributes
    ----------
    control_points
        Their undeformed positions, (size, 2).
    basis
        The change in each point's y per unit rise of each control point, (points, size).
    """

    def __init__(self, coords: Array, columns: int = 7, rows: int = 2) -> None:
        if not 2 <= min(columns, rows) <= max(columns, rows) <= MAX_CAGE_POINTS:
            raise InputError(
                f"A cage needs 2 to {MAX_CAGE_POINTS} points each way, not {columns} x {rows}."
            )
        self._coords = coords
        margin = MARGIN * np.ptp(coords, axis=0)
        low, high = coords.min(axis=0) - margin, coords.max(axis=0) + margin
        u, v = ((coords - low) / (high - low)).T
        weights = _bernstein(v, rows)[:, :, None] * _bernstein(u, columns)[:, None, :]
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


def _bernstein(t: Array, count: int) -> Array:
    k = np.arange(count)
    return np.asarray(comb(count - 1, k) * t[:, None] ** k * (1 - t[:, None]) ** k[::-1])
