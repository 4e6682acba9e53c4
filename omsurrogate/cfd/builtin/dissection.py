"""Nested dissection of an O-grid: the order in which the sparse LU eliminates its nodes.

A node is coupled to its four neighbours, so a diagonal of the grid cuts it in two with fewer nodes
for its length than a grid line does. One diagonal opens a ring. Each part is then halved along
its shortest cut, until the parts are small. Part n has the children 2n and 2n + 1.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from omsurrogate.cfd.builtin.kernels.sparse import Dissection
from omsurrogate.cfd.builtin.stencil import Layout, colouring

_CUT_COSTS = np.array([[1], [1], [1.3], [1.3]])  # straight cuts leave parts that cut less well


@lru_cache(maxsize=32)
def dissect(layout: Layout, leaf: int) -> Dissection:
    """A part of up to ``leaf`` nodes is not cut further."""
    part = _parts(layout, leaf)
    ids, front_of = _in_postorder(part)
    order = np.argsort(front_of, kind="stable")
    count, fronts = len(order), np.arange(len(ids) + 1)
    rank = np.argsort(order)[layout.copied]
    node, front_of = layout.nodes.ravel()[order], front_of[order]
    by_id = np.argsort(ids)
    parent = by_id[np.searchsorted(ids, ids // 2, sorter=by_id)]

    # A block of the matrix goes to the front of whichever of its row and column comes first.
    columns = colouring(layout, 1).columns[:, node]
    row, colour = np.nonzero(columns.T)
    column = rank[columns[colour, row]]
    owner = front_of[np.minimum(row, column)]

    # A later neighbour is on the border of that front and of its ancestors, up to its own.
    members = [front_of * count + np.arange(count)]
    front, later = front_of[row[column > row]], column[column > row]
    while (outside := front != front_of[later]).any():
        members.append(np.unique(front[outside] * count + later[outside]))
        front, later = parent[members[-1] // count], members[-1] % count
    keys = np.unique(np.concatenate(members))
    starts = np.searchsorted(keys, fronts * count)

    def place(front: np.ndarray, rank: np.ndarray) -> np.ndarray:
        return np.asarray(np.searchsorted(keys, front * count + rank) - starts[front])

    front, member = np.divmod(keys, count)
    on_border = front != front_of[member]
    front, border = front[on_border], member[on_border]
    first, border_start = np.searchsorted(front_of, fronts), np.searchsorted(front, fronts)
    own, rest = np.diff(first), np.diff(border_start)
    entries = np.column_stack([colour, node[row], place(owner, row), place(owner, column)])
    side, entered = np.frexp(ids)[1] % 2, (own + rest) ** 2
    consumed = np.bincount(parent[:-1], entered[:-1], len(ids))
    stacked = [np.where(side == n, entered, -consumed).cumsum().max() for n in range(2)]
    lower = np.append(0, np.cumsum(own * (own + rest)))
    stored = int(lower[-1] + own @ rest)
    return Dissection(
        rank=rank.astype(np.uint32),
        node=node.astype(np.uint32),
        first=first,
        children=np.bincount(parent[:-1], minlength=len(ids)),
        side=side,
        border=border.astype(np.uint32),
        border_start=border_start,
        place=place(parent[front], border).astype(np.uint32),
        entries=entries[np.argsort(owner, kind="stable")].astype(np.uint32),
        entry_start=np.append(0, np.bincount(owner).cumsum()),
        lower=lower[:-1],
        upper=stored - np.cumsum(own * rest),
        stored=stored,
        widest=int((own + rest).max()),
        stacked=int(max(stacked)),
    )


def _parts(layout: Layout, leaf: int) -> np.ndarray:
    """For each node, the part that it cuts in two, or the small one that it lies in."""
    layer, line = np.divmod(np.arange(layout.layers * layout.lines), layout.lines)
    diagonal = (line + layer) % layout.lines if layout.closed else line + layer + 1
    directions = np.stack([diagonal, diagonal - 2 * layer, diagonal - layer, layer])
    part = np.where(diagonal == 0, 1, 1 + layout.closed)
    left = np.flatnonzero(diagonal)
    while len(left):
        _, own, sizes = np.unique(part[left], return_inverse=True, return_counts=True)
        sides = np.array(
            [v - np.rint(np.bincount(own, v) / sizes)[own] for v in directions[:, left]]
        )
        lengths = np.array([np.bincount(own, side == 0) for side in sides])
        best = np.where(lengths > 0, lengths * _CUT_COSTS, np.inf).argmin(axis=0)
        side = sides[best[own], np.arange(len(left))]
        goes_on = (side != 0) & (sizes[own] > leaf)
        left = left[goes_on]
        part[left] = 2 * part[left] + (side[goes_on] > 0)
    return part


def _in_postorder(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts, each right after its descendants; and where each node's comes among them."""
    ids, own = np.unique(part, return_inverse=True)
    depth = np.frexp(ids)[1]
    order = np.lexsort((-depth, (ids + 1) << (depth.max() - depth)))
    return ids[order], np.argsort(order)[own]
