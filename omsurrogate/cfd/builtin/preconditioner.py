"""An approximate inverse of the Jacobian: the exact LU of the compact residual's, in three parts.

Total enthalpy and turbulence are each carried along by the flow, and act on it only weakly. So
density and the momenta are factored as one system, and those two as a system each. That takes a
quarter of the operations of one LU for all five, and GMRES needs hardly any more iterations.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.builtin.dissection import dissect
from omsurrogate.cfd.builtin.equations import Cells, Iterate
from omsurrogate.cfd.builtin.kernels import sparse
from omsurrogate.cfd.builtin.kernels.differences import displaced, shifted_change, transform
from omsurrogate.cfd.builtin.stencil import colouring
from omsurrogate.cfd.flow import GAMMA

STEP = 1e-8  # of the differences that give the matrix
# The unknowns of each system, and the most nodes that are eliminated as one dense matrix.
_SYSTEMS = (((0, 1, 2), 8), ((3,), 24), ((4,), 24))


class Preconditioner:
    """Of the weighted equations of ``cells``, or of their adjoint if ``transposed``.

    Once it is factored, any number of threads may solve with it.
    """

    def __init__(self, cells: Cells, transposed: bool = False) -> None:
        self._cells, self._transposed = cells, transposed
        self._systems = []
        for rows, leaf in _SYSTEMS[: 2 + cells.viscous]:
            plan = dissect(cells.layout, leaf)
            store = np.empty(len(rows) ** 2 * plan.stored, np.float32)
            self._systems.append((rows, plan, store))

    def factor(self, at: Iterate, time_step: float = np.inf) -> None:
        cells, groups = self._cells, STEP * colouring(self._cells.layout, 1).groups
        modes, mixes = _separating(at.state)
        if self._transposed:
            self._before, self._after = modes, np.ascontiguousarray(mixes.swapaxes(0, 1))
        else:
            self._before, self._after = mixes, np.ascontiguousarray(modes.swapaxes(0, 1))
        cells.residual(at)
        unmoved, timing = cells.residual(at, compact=True), (cells.inertia, time_step)
        for rows, plan, store in self._systems:
            blocks = np.empty((len(groups), len(rows), len(rows), cells.layout.size), np.float32)
            for column, mode in enumerate(modes[rows[0] : rows[-1] + 1]):
                for of_colour, shares in zip(blocks, groups, strict=True):
                    moved = Iterate(displaced(at.state, mode, shares), at.alpha)
                    after = cells.residual(moved, compact=True)
                    change = shifted_change(unmoved, after, *timing, mode, shares, STEP)
                    transform(mixes[rows[0] : rows[-1] + 1], change, of_colour[column])
            sparse.factor(blocks, rows, self._transposed, plan, store)

    def solve(self, right: np.ndarray, out: np.ndarray) -> None:
        """Both are (row, place), in single precision."""
        x = np.empty_like(right)
        transform(self._before, right, x)
        for rows, plan, store in self._systems:
            sparse.solve(x, rows, plan, store)
        transform(self._after, x, out)
        if not self._cells.layout.closed:
            out *= self._cells.weights > 0


def _separating(state: Array) -> tuple[np.ndarray, np.ndarray]:
    """The unknowns and the equations in which total enthalpy H stands apart, at each place.

    The first result is (unknown, variable): the first three unknowns leave H as it is, and the
    fourth leaves pressure and Mach number. The second is (new equation, equation): continuity
    becomes that of density times the root of H, and energy the transport of H. In inviscid flow the
    first three then do not depend on the fourth at all, by Munk and Prim's substitution principle.
    """
    density, momentum, energy = state[0], state[1:3], state[3]
    velocity = momentum / density
    kinetic = (velocity**2).sum(axis=0) / 2
    enthalpy = GAMMA * energy / density - (GAMMA - 1) * kinetic
    modes, mixes = np.zeros((2, len(state), *state.shape), np.float32)
    modes[range(len(state)), range(len(state))] = mixes[range(len(state)), range(len(state))] = 1
    modes[0, 3] = (enthalpy - (GAMMA - 1) * kinetic) / GAMMA
    modes[1:3, 3] = (GAMMA - 1) / GAMMA * velocity
    modes[3, 0], modes[3, 1:3], modes[3, 3] = 2 * density, momentum, 0
    mixes[0, 0], mixes[0, 3], mixes[3, 0] = 1 / 2, 1 / (2 * enthalpy), -enthalpy
    return modes, mixes
