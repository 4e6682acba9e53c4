"""An airfoil as a 3D solver holds it: the nodes of two span planes, in any order."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from omsurrogate.arrays import Array, ComplexArray, as_complex
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.outline import MAX_POINTS

SAME_NODE = 1e-8  # of the chord
CORNER = np.radians(30)
BASE_LEAN = 0.05  # sorts the nodes of a blunt base as if it came to a point of this slope


class ExtrudedAirfoil:
    """From xyz triples, with x aft and the span along z or y. Nodes may repeat.

    Attributes
    ----------
    airfoil
        The section. Unless it is given, it is found from the nodes, less any on a blunt base.
    up, span
        The axis that is the section's y, and the distance between the planes.
    to_coords
        Takes the flat nodes to the section's flat points: each is the mean of the nodes on it.
    """

    def __init__(self, nodes: ArrayLike, airfoil: Airfoil | None = None) -> None:
        flat = np.asarray(nodes, dtype=float).ravel()
        if len(flat) % 3 or not 0 < len(flat) <= 3 * 8 * MAX_POINTS or not np.isfinite(flat).all():
            raise InputError(f"A surface is up to {8 * MAX_POINTS} nodes, as finite xyz triples.")
        self.nodes = flat.reshape(-1, 3)
        tolerance = SAME_NODE * np.ptp(self.nodes[:, 0])
        self._along = _span_axis(self.nodes, tolerance)
        self.up, self.span = 3 - self._along, float(np.ptp(self.nodes[:, self._along]))

        points = self.nodes[:, [0, self.up]]
        tree = KDTree(points)
        if airfoil is None:
            firsts = np.unique([min(near) for near in tree.query_ball_point(points, tolerance)])
            airfoil = Airfoil.from_points(points[firsts][_tour(as_complex(points[firsts]))])
        self.airfoil = airfoil
        groups = tree.query_ball_point(self.airfoil.coords, tolerance)
        shares, rows, columns = np.transpose(
            [
                (1 / len(group), 2 * point + side, 3 * node + axis)
                for point, group in enumerate(groups)
                for node in group
                for side, axis in enumerate((0, self.up))
            ]
        )
        shape = self.airfoil.coords.size, len(flat)
        self.to_coords = csr_array((shares, (rows.astype(int), columns.astype(int))), shape)

    @classmethod
    def of(cls, airfoil: Airfoil) -> ExtrudedAirfoil:
        """Extrude an airfoil from z = 0 to 1."""
        return cls([(*point, z) for z in (0, 1) for point in airfoil.coords], airfoil)

    def triangles(self) -> Array:
        """Triangles that cover the surface, as (3, triangles, xyz): a corner and its two edges."""
        near = np.zeros((len(self.airfoil.coords), 3))
        near[:, [0, self.up]], near[:, self._along] = (
            self.airfoil.coords,
            self.nodes[:, self._along].min(),
        )
        steps = np.roll(near, -1, axis=0) - near
        near, steps = near[steps.any(axis=1)], steps[steps.any(axis=1)]
        across = np.zeros_like(near) + self.span * np.eye(3)[self._along]
        return np.hstack([[near, steps, across], [near + steps + across, -steps, -across]])


def _span_axis(nodes: Array, tolerance: float) -> int:
    for axis in (2, 1):
        along = nodes[:, axis]
        if np.minimum(along - along.min(), along.max() - along).max() <= tolerance < np.ptp(along):
            return axis
    raise InputError("The surface must be one cell thick: every node on one of two z or y planes.")


def _tour(points: ComplexArray) -> np.ndarray:
    """The order of the shortest loop that runs from tail to nose and back, without turning."""
    tail = points[points.real.argmax()]
    nose = points[np.abs(points - tail).argmax()]
    z = (points - nose) / (tail - nose)
    order = np.argsort(z.real * (1 - BASE_LEAN * np.abs(z.imag)))
    z = z[order]

    # lengths[j] is the least of two chains from the nose, that end at the newest point and at j.
    lengths, joins = np.abs(z[1:2] - z[0]), [0, 0]
    for new in range(2, len(z)):
        crossing = lengths + np.abs(z[new] - z[: new - 1])
        joins.append(int(crossing.argmin()))
        lengths = np.append(lengths + abs(z[new] - z[new - 1]), crossing.min())
    other = int((lengths + np.abs(z[-1] - z[:-1])).argmin())
    sides, side = np.zeros(len(z), bool), False
    for new in range(len(z) - 1, 0, -1):
        sides[new] = side
        if other == new - 1:
            side, other = not side, joins[new]
    loop = np.concatenate([order[~sides][::-1], order[sides], order[-1:]])
    # A step at either end that meets its surface at a corner is a base, however it slants.
    steps = np.diff(points[loop])
    first, last = np.abs(np.angle(steps[[1, -1]] / steps[[0, -2]])) > CORNER
    return loop[int(first) : len(loop) - int(last)]
