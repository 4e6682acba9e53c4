"""How a grid's nodes are numbered and coupled."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

HALO = 2  # lines on each side: as far as a node's residual reaches


@dataclass(frozen=True)
class Layout:
    """The nodes of an O-grid in one flat array, layer after layer.

    Each layer has `HALO` copies of nodes at both ends, which close the ring. The wall and the far
    field have a layer of copies beyond them, so that every node has four neighbours. A layout that
    is not ``closed`` is a strip of a grid, and its halo lines hold the nodes beside it.
    """

    layers: int
    lines: int
    closed: bool = True

    @property
    def width(self) -> int:
        return self.lines + 2 * HALO

    @property
    def size(self) -> int:
        return (self.layers + 2) * self.width

    @cached_property
    def nodes(self) -> np.ndarray:
        """The place of each node, as (layer, line)."""
        return np.arange(self.size).reshape(-1, self.width)[1:-1, HALO:-HALO]

    @cached_property
    def copied(self) -> np.ndarray:
        """For each place, the number of the node that it holds, counting layer after layer."""
        layer, line = np.divmod(np.arange(self.size), self.width)
        return np.asarray(
            (layer - 1).clip(0, self.layers - 1) * self.lines + (line - HALO) % self.lines
        )

    def padded(self, values: np.ndarray) -> np.ndarray:
        """From (..., layer, line) to (..., place)."""
        return values.reshape(*values.shape[:-2], -1).take(self.copied, axis=-1)

    def unpadded(self, values: np.ndarray) -> np.ndarray:
        """A view of (..., place) as (..., layer, line)."""
        return values.reshape(*values.shape[:-1], -1, self.width)[..., 1:-1, HALO:-HALO]


@dataclass(frozen=True, eq=False)
class Colouring:
    """Groups of places, such that no node has two of one group within ``reach`` steps.

    Changing a field on a whole group at once then gives a column of the Jacobian for each of its
    nodes. So a Jacobian is stored as (colour, field, equation, place): the derivative of that
    equation at that place, by the field at the node that ``columns`` names. Halos are coloured as
    if they were nodes, so the pattern need not close around the ring.

    Attributes
    ----------
    groups
        As (colour, place): whether the place has that colour.
    columns
        As (colour, place): the node of that colour within reach. Beyond a boundary, and for a
        halo, it is place 0, which is no node.
    """

    groups: np.ndarray
    columns: np.ndarray


@lru_cache(maxsize=32)
def colouring(layout: Layout, reach: int) -> Colouring:
    # Diamonds of this many nodes tile the plane.
    count = 2 * reach * (reach + 1) + 1
    layer, line = np.divmod(np.arange(layout.size), layout.width)
    colours = (line + (2 * reach + 1) * layer) % count
    columns = np.zeros((count, layout.size), np.uint32)
    nodes, homes = layout.nodes, layout.nodes.ravel()[layout.copied]
    if not layout.closed:
        homes[homes != np.arange(layout.size)] = 0
    for outward in range(-reach, reach + 1):
        inside = nodes[max(-outward, 0) : layout.layers - max(outward, 0)]
        for around in range(abs(outward) - reach, reach - abs(outward) + 1):
            others = inside + outward * layout.width + around
            columns[colours[others], inside] = homes[others]
    within = (layer > 0) & (layer <= layout.layers)
    return Colouring(within & (colours == np.arange(count)[:, None]), columns)
