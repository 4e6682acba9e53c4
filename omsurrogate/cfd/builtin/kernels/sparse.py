"""Sparse linear algebra: a multifrontal LU in single precision, and a transposed product.

Matrices are stored as `stencil.Colouring` describes. Each front of a `Dissection` is a dense matrix

    [A  B]    over its own unknowns
    [C  D]    and those of its border.

Eliminating its own leaves D - C inv(A) B, which is added into its parent's front. Two matrices are
kept for the solves, each with a row for each own unknown: the transpose of inv(A) over -C inv(A),
and -inv(A) B.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from omsurrogate.cfd.builtin.kernels.blas import Block, multiply
from omsurrogate.cfd.builtin.kernels.compiling import formula, kernel, subroutine

_SMALL = 48  # unknowns: LAPACK is slower than a plain loop to invert a smaller matrix
Rows = tuple[int, ...]
"""One or three of a node's unknowns. A tuple's length is a constant, so loops over it unroll."""


class Dissection(NamedTuple):
    """An order of elimination. Fronts come after their children, and nodes are known by rank.

    Attributes
    ----------
    rank
        Of each node of the grid, halos included.
    node
        The grid's number of each rank.
    first
        Each front's own ranks run from its entry to the next.
    children, side
        The number of each front's children, and 0 or 1 by turns from the root down.
    border, border_start
        The later ranks that each front is coupled to.
    place
        Where each entry of ``border`` lies in the parent's front.
    entries, entry_start
        The matrix's blocks that each front takes: their colour, node, row and column.
    lower, upper
        Where each front's two factors are stored, for one unknown a node. They lie in the order
        in which a solve reads them, since reading them is most of its time.
    stored, stacked, widest
        The entries of all factors, the most in the fronts of one side at one time, and the most
        nodes in a front.
    """

    rank: np.ndarray
    node: np.ndarray
    first: np.ndarray
    children: np.ndarray
    side: np.ndarray
    border: np.ndarray
    border_start: np.ndarray
    place: np.ndarray
    entries: np.ndarray
    entry_start: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    stored: int
    stacked: int
    widest: int


@formula
def _sizes(plan: Dissection, front: int, size: int) -> tuple[int, int]:
    """The number of a front's own unknowns, and of its border's."""
    own = plan.first[front + 1] - plan.first[front]
    return size * own, size * (plan.border_start[front + 1] - plan.border_start[front])


@subroutine
def _invert(a: np.ndarray) -> None:
    """In place, by Gauss and Jordan with row pivoting."""
    n = unsigned(len(a))
    swapped, pivots = np.empty(n, unsigned), np.empty(n, np.float32)
    for k in range(n):
        best = k
        for row in range(k, n):
            if abs(a[row, k]) > abs(a[best, k]):
                best = row
        swapped[k], scale = best, np.float32(1) / a[best, k]
        a[best, k] = 1
        for column in range(n):
            pivots[column] = a[best, column] * scale
            a[best, column] = a[k, column]
        for row in range(n):
            factor = a[row, k]
            for column in range(n):
                a[row, column] -= factor * pivots[column]
            a[row, k] = -factor * scale
        for column in range(n):
            a[k, column] = pivots[column]
    for back in range(len(a) - 1, -1, -1):
        other = swapped[back]
        for row in range(n):
            a[row, back], a[row, other] = a[row, other], a[row, back]


@subroutine
def _eliminate(dense: Block, own: int, lower: Block, upper: Block) -> None:
    """Fill the two factors, and leave the update in place of D."""
    values, start, width = dense
    rest, inverse = width - own, np.empty((own, own), np.float32)
    for a in range(own):
        for b in range(own):
            inverse[a, b] = values[unsigned(start + a * width + b)]
    if own > _SMALL:
        inverse = np.ascontiguousarray(np.linalg.inv(inverse))
    else:
        _invert(inverse)
    for a in range(own):
        for b in range(own):
            lower.values[unsigned(lower.start + a * width + b)] = inverse[b, a]
    if rest:
        inverted = Block(inverse.ravel(), 0, own)
        b_part, c_part = (
            Block(values, start + own, width),
            Block(values, start + own * width, width),
        )
        beside = Block(lower.values, lower.start + own, width)
        multiply((own, rest, own), -1.0, inverted, c_part, True, 0.0, beside)
        multiply((own, rest, own), -1.0, inverted, b_part, False, 0.0, upper)
        d_part = Block(values, c_part.start + own, width)
        multiply((rest, rest, own), 1.0, c_part, upper, False, 1.0, d_part)


@kernel
def factor(
    blocks: np.ndarray, rows: Rows, transposed: bool, plan: Dissection, store: np.ndarray
) -> None:
    """Factor into ``store`` the matrix of the unknowns ``rows``, or its transpose."""
    size = len(rows)
    # A front waits on the stack of its side until its parent, on the other, has taken its update.
    room, fronts = size * size * plan.stacked, len(plan.children)
    stacks, tops = np.empty(2 * room, np.float32), np.array([0, room])
    waiting, count = np.empty(fronts, np.int64), 0
    for front in range(fronts):
        own, rest = _sizes(plan, front, size)
        width, side = own + rest, plan.side[front]
        at = tops[side]
        tops[side] += width * width
        for n in range(unsigned(at), unsigned(tops[side])):
            stacks[n] = 0
        down, across = (1, width) if transposed else (width, 1)
        for entry in range(plan.entry_start[front], plan.entry_start[front + 1]):
            colour, node = plan.entries[entry, 0], plan.entries[entry, 1]
            corner = at + size * (down * plan.entries[entry, 2] + across * plan.entries[entry, 3])
            for a in range(size):
                for b in range(size):
                    stacks[unsigned(corner + a * down + b * across)] = blocks[colour, b, a, node]

        for _ in range(plan.children[front]):
            count -= 1
            its_own, its_rest = _sizes(plan, waiting[count], size)
            its_width = its_own + its_rest
            tops[1 - side] -= its_width * its_width
            places = plan.place[plan.border_start[waiting[count]] :]
            for a in range(its_rest):
                source = tops[1 - side] + (its_own + a) * its_width + its_own
                target = at + (size * places[a // size] + a % size) * width
                for n in range(its_rest // size):
                    for b in range(size):
                        value = stacks[unsigned(source + size * n + b)]
                        stacks[unsigned(target + size * places[n] + b)] += value

        lower = Block(store, size**2 * plan.lower[front], width)
        upper = Block(store, size**2 * plan.upper[front], rest)
        _eliminate(Block(stacks, at, width), own, lower, upper)
        waiting[count], count = front, count + 1


@formula
def _add_rows(rows: Rows, matrix: Block, count: int, shares: np.ndarray, out: np.ndarray) -> None:
    """Add to ``out`` the matrix's first ``count`` rows, each times its share."""
    width = unsigned(matrix.stride)
    for first in range(0, count, len(rows)):
        start = unsigned(matrix.start + first * matrix.stride)
        a, b, c = shares[first], shares[first + len(rows) // 2], shares[first + len(rows) - 1]
        for n in range(width):
            total = a * matrix.values[start + n]
            if len(rows) == 3:
                total += b * matrix.values[start + width + n]
                total += c * matrix.values[start + width + width + n]
            out[n] += total


@formula
def _add_products(matrix: Block, count: int, x: np.ndarray, out: np.ndarray) -> None:
    """Add to ``out`` the product of the matrix's first ``count`` rows with ``x``."""
    for row in range(count):
        start, total = unsigned(matrix.start + row * matrix.stride), np.float32(0)
        for n in range(unsigned(matrix.stride)):
            total += matrix.values[start + n] * x[n]
        out[row] += total


@formula
def _substitute(
    rows: Rows, plan: Dissection, store: np.ndarray, x: np.ndarray, t: np.ndarray
) -> None:
    """Up the tree and down again. ``t`` is room for the values of one front."""
    size, fronts = len(rows), len(plan.children)
    for front in range(fronts):
        own, rest = _sizes(plan, front, size)
        mine, border = x[size * plan.first[front] :], plan.border[plan.border_start[front] :]
        for n in range(own + rest):
            t[n] = 0
        _add_rows(rows, Block(store, size**2 * plan.lower[front], own + rest), own, mine, t)
        for n in range(own):
            mine[n] = t[n]
        for n in range(rest // size):
            for b in range(size):
                x[unsigned(size * border[n] + b)] += t[unsigned(own + size * n + b)]

    for front in range(fronts - 1, -1, -1):
        own, rest = _sizes(plan, front, size)
        mine, border = x[size * plan.first[front] :], plan.border[plan.border_start[front] :]
        for n in range(rest // size):
            for b in range(size):
                t[unsigned(size * n + b)] = x[unsigned(size * border[n] + b)]
        _add_products(Block(store, size**2 * plan.upper[front], rest), own, t, mine)


@kernel
def solve(values: np.ndarray, rows: Rows, plan: Dissection, store: np.ndarray) -> None:
    """Replace these rows of the right side ``values`` by the solution's, halos included."""
    size = len(rows)
    x = np.empty(size * len(plan.node), np.float32)
    for rank in range(len(plan.node)):
        for b in range(size):
            x[size * rank + b] = values[rows[b], plan.node[rank]]
    _substitute(rows, plan, store, x, np.empty(size * plan.widest, np.float32))
    for b in range(size):
        for node in range(len(plan.rank)):
            values[rows[b], node] = x[unsigned(size * plan.rank[node] + b)]


@kernel
def transposed_product(blocks: np.ndarray, columns: np.ndarray, x: np.ndarray) -> np.ndarray:
    """From a vector of (equation, node) to one of (unknown, node), which is zero in the halos."""
    colours, unknowns, equations, nodes = blocks.shape
    y, terms = np.zeros((unknowns, nodes), x.dtype), np.empty(nodes, x.dtype)
    for colour in range(colours):
        for unknown in range(unknowns):
            block = blocks[colour, unknown]
            for node in range(nodes):
                terms[node] = block[0, node] * x[0, node] + block[1, node] * x[1, node]
                terms[node] += block[2, node] * x[2, node] + block[3, node] * x[3, node]
                if equations > 4:
                    terms[node] += block[4, node] * x[4, node]
            for node in range(nodes):
                y[unknown, columns[colour, node]] += terms[node]
    return y
