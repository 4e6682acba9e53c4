"""The arithmetic around a difference of the residual, in one pass over memory each.

All arrays have the places last. With numpy's own operations this took as long as the residual.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.cfd.builtin.kernels.compiling import kernel


@kernel
def displaced(state: np.ndarray, step: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The state, with a share of the step added at each place."""
    moved = np.empty_like(state)
    for row in range(len(state)):
        for k in range(state.shape[1]):
            moved[row, k] = state[row, k] + shares[k] * step[row, k]
    return moved


@kernel
def shifted_change(
    before: np.ndarray,
    after: np.ndarray,
    inertia: np.ndarray,
    time_step: float,
    step: np.ndarray,
    shares: np.ndarray,
    size: float,
) -> np.ndarray:
    """(J + inertia / time_step) times the shares of a step, over ``size``, in single precision.

    ``before`` and ``after`` are the residuals of a state and of that state `displaced`.
    """
    change, per_size, rate = np.empty(before.shape, np.float32), 1 / size, 1 / time_step
    for row in range(len(before)):
        for k in range(before.shape[1]):
            inert = rate * inertia[row, k] * shares[k] * step[row, k]
            change[row, k] = per_size * (after[row, k] - before[row, k] + inert)
    return change


@kernel
def transform(matrices: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    """Multiply ``x`` at each place by its own matrix, given as (row, column, place)."""
    for row in range(len(matrices)):
        for k in range(x.shape[1]):
            out[row, k] = 0
        for column in range(len(x)):
            for k in range(x.shape[1]):
                out[row, k] += matrices[row, column, k] * x[column, k]
