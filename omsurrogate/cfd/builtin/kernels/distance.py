"""The search for the nearest part of the wall."""

from __future__ import annotations

import numpy as np

from omsurrogate.cfd.builtin.kernels.compiling import kernel


@kernel
def nearest_segments(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each node, as (layer, line), the line at which the wall's nearest segment ends."""
    layers, lines = x.shape
    nearest, least = np.zeros((layers, lines), np.int64), np.empty(lines)
    for layer in range(layers):
        for line in range(lines):
            least[line] = 1e300
        for end in range(lines):
            x0, y0 = x[0, end - 1], y[0, end - 1]
            along_x, along_y = x[0, end] - x0, y[0, end] - y0
            per_square = 1 / (along_x**2 + along_y**2)
            for line in range(lines):
                dx, dy = x[layer, line] - x0, y[layer, line] - y0
                share = min(max((dx * along_x + dy * along_y) * per_square, 0.0), 1.0)
                square = (dx - share * along_x) ** 2 + (dy - share * along_y) ** 2
                nearest[layer, line] = end if square < least[line] else nearest[layer, line]
                least[line] = min(square, least[line])
    return nearest
