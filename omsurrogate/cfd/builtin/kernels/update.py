"""Add a Newton step to a state, and keep the state physical."""

from __future__ import annotations

import math

import numpy as np

from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.compiling import kernel


@kernel
def limited_update(
    state: np.ndarray, step: np.ndarray, limit: float, mach: float
) -> tuple[np.ndarray, float, int]:
    """The new state, the greatest relative change asked for, and how many nodes were held back.

    At each node the step is shortened, so that density, pressure and speed change by no more than
    ``limit``. Nu tilde stays positive.
    """
    new, greatest, held = np.empty_like(state), 0.0, 0
    for k in range(state.shape[1]):
        density, more = state[f.DENSITY, k], step[f.DENSITY, k]
        vx, vy = state[f.MOMENTUM_X, k] / density, state[f.MOMENTUM_Y, k] / density
        mx, my, kinetic = step[f.MOMENTUM_X, k], step[f.MOMENTUM_Y, k], (vx * vx + vy * vy) / 2
        heating = kinetic * more - vx * mx - vy * my + step[f.ENERGY, k]
        change = max(
            abs(more) / density,
            abs(heating) / (state[f.ENERGY, k] - density * kinetic),
            math.sqrt((mx - vx * more) ** 2 + (my - vy * more) ** 2) / (density * mach),
        )
        greatest, held = max(greatest, change), held + (change > limit)
        for row in range(f.EDDY):
            new[row, k] = state[row, k] + limit / max(change, limit) * step[row, k]
        if len(state) > f.EDDY:
            eddy = state[f.EDDY, k]
            new[f.EDDY, k] = min(max(eddy + step[f.EDDY, k], 0.1 * eddy), 3 * eddy + 0.05)
    return new, greatest, held
