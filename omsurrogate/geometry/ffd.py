"""Free-form deformation of an airfoil by a cage whose points move vertically."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import comb

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError

MARGIN = 0.01  # between the section and its cage, as a share of the section's extent
MAX_CAGE_POINTS = 60  # in each direction
MAX_NEWTON_STEPS = 50
INSIDE = 1e-12  # of the cage's size: how closely a point must be found in it


class FFD:
    """Embeds ``coords`` in a ``lattice`` of control points: (rows, columns, xy).

    Control points are numbered row by row from the bottom, each row from nose to tail. The
    basis is Bernstein's, or with an ``order`` (4 is cubic), a B-spline with even, clamped knots.
    As with pyGeo's ``kmax``, a direction with fewer points than the order is Bernstein's.

    Attributes
    ----------
    basis
        The change in each point's y per unit rise of each control point, (points, size).
    """

    def __init__(self, coords: Array, lattice: Array, order: int | None = None) -> None:
        _check_size(*lattice.shape[1::-1])
        if order is not None and order < 2:
            raise InputError(f"The spline's order is {order}. Give 2 or more; 4 is cubic.")
        self._coords, self.lattice = coords, lattice
        across, along = (_basis(count, order) for count in lattice.shape[:2])
        u, v = _embed(coords, lattice, along, across)
        self.basis = (across(v)[:, :, None] * along(u)[:, None, :]).reshape(len(coords), -1)

    @classmethod
    def around(
        cls, coords: Array, columns: int = 7, rows: int = 2, order: int | None = None
    ) -> FFD:
        """Embed ``coords`` in an evenly spaced box of control points that just clears them."""
        _check_size(columns, rows)
        margin = MARGIN * np.ptp(coords, axis=0)
        low, high = coords.min(axis=0) - margin, coords.max(axis=0) + margin
        x, y = np.linspace(low[0], high[0], columns), np.linspace(low[1], high[1], rows)
        return cls(coords, np.stack(np.meshgrid(x, y), axis=-1), order)

    @property
    def size(self) -> int:
        """The number of control points."""
        return int(self.basis.shape[1])

    def deform(self, rises: Array) -> Array:
        """The points after each control point has risen by its entry, in the points' units."""
        return self._coords + np.outer(self.basis @ rises, [0, 1])


def bernstein(t: Array, count: int) -> Array:
    """The ``count`` Bernstein polynomials at each ``t``: (t, count)."""
    k = np.arange(count)
    return np.asarray(comb(count - 1, k) * t[:, None] ** k * (1 - t[:, None]) ** k[::-1])


def outside_cage(point: Array) -> InputError:
    """The error for a point of the airfoil that the cage does not contain."""
    return InputError(
        f"The airfoil's point ({point[0]:g}, {point[1]:g}) is outside the FFD cage. "
        "Enlarge the cage, or give both in the same units and frame."
    )


def _check_size(columns: int, rows: int) -> None:
    if not 2 <= min(columns, rows) <= max(columns, rows) <= MAX_CAGE_POINTS:
        raise InputError(
            f"A cage needs 2 to {MAX_CAGE_POINTS} points each way, not {columns} x {rows}."
        )


def _basis(count: int, order: int | None) -> BSpline:
    order = min(order or count, count)
    knots = np.pad(np.linspace(0, 1, count - order + 2), order - 1, mode="edge")
    return BSpline(knots, np.eye(count), order - 1)


def _embed(coords: Array, lattice: Array, along: BSpline, across: BSpline) -> tuple[Array, Array]:
    """Each point's two parameters, by Newton's method from its place on the cage's middle line."""
    grid, targets = lattice @ [1, 1j], coords @ [1, 1j]
    samples = np.linspace(0, 1, 101)
    middle = along(samples) @ (across(0.5) @ grid)
    u, v = np.interp(targets.real, middle.real, samples), np.full(len(coords), 0.5)
    for _ in range(MAX_NEWTON_STEPS):
        rows = across(v) @ grid
        miss = targets - (rows * along(u)).sum(axis=1)
        by_u, by_v = (rows * along(u, 1)).sum(axis=1), (across(v, 1) @ grid * along(u)).sum(axis=1)
        area = (by_u.conj() * by_v).imag
        u = (u + (miss.conj() * by_v).imag / area).clip(0, 1)
        v = (v + (by_u.conj() * miss).imag / area).clip(0, 1)
        if np.abs(miss).max() <= INSIDE * np.abs(grid).max():
            return u, v
    raise outside_cage(coords[np.abs(miss).argmax()])
