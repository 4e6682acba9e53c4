"""The median dual of an O-grid: a cell around each node, bounded at the middles of the mesh's."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor


class Dual(NamedTuple):
    """Each part is (layer, line). A face is x + iy of a normal that is as long as the face.

    Attributes
    ----------
    around, outward
        The faces toward the next line and toward the next layer. The last layer has no outward one.
    volume
        The area of each cell.
    wall
        The face of each node of the wall, pointing into the section.
    """

    around: Tensor
    outward: Tensor
    volume: Tensor
    wall: Tensor

    @classmethod
    def of(cls, nodes: Tensor) -> Dual:
        along, up = nodes.roll(-1, 1) - nodes, nodes.diff(dim=0)
        middles = nodes + along / 2
        centres = (middles[1:] + middles[:-1]) / 2
        corners = torch.cat([middles[:1], centres, middles[-1:]])
        across = 1j * (corners.roll(1, 1) - corners)

        # Each cell of the mesh gives two triangles to the node at each of its corners.
        def quarter(corner: Tensor, side: Tensor, other: Tensor) -> Tensor:
            to_centre = (centres - corner).conj()
            return ((to_centre * side).imag.abs() + (to_centre * other).imag.abs()) / 4

        beside, up_beside = nodes.roll(-1, 1), up.roll(-1, 1)
        inner, outer = (
            quarter(nodes[rows], along[rows], up)
            + quarter(beside[rows], along[rows], up_beside).roll(1, 1)
            for rows in (slice(None, -1), slice(1, None))
        )
        none = torch.zeros_like(inner[:1])
        volume = torch.cat([inner, none]) + torch.cat([none, outer])
        return cls(1j * corners.diff(dim=0), torch.cat([across[1:-1], none]), volume, -across[0])
