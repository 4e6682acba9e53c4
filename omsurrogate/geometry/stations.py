"""Chordwise stations, and the order in which surface values are listed."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array


def cosine_stations(count: int, nose: float = 1.0, tail: float = 1.0) -> Array:
    """``count`` values of x/c in (0, 1], close together at both ends.

    ``nose`` and ``tail`` scale the step in the cosine's angle at each end; below 1 is finer.
    """
    s = np.linspace(0, 1, count + 1)[1:]
    angle = s + (nose - 1) * s * (1 - s) ** 2 - (tail - 1) * s**2 * (1 - s)
    return (1 - np.cos(np.pi * angle)) / 2


def surface_order(upper: np.ndarray, nose: float, lower: np.ndarray) -> np.ndarray:
    """Join values that run from nose to tail on each surface into one loop, upper surface first."""
    return np.concatenate([upper[::-1], [nose], lower])
