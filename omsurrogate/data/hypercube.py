"""Numbered points of Latin hypercubes, and the ranges that they are spread over."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.stats import qmc

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError

Range = tuple[float, float]

BLOCK = 100  # points in one hypercube, so that a campaign can grow by whole blocks
MAX_DRAWS = 100


def hypercube_point(dimensions: int, seed: int, index: int) -> Array:
    """Point number ``index`` in the unit cube. Each `BLOCK` of points is one Latin hypercube."""
    return np.array(_block(dimensions, seed, index // BLOCK)[index % BLOCK])


def redrawn(point: Array, kept: int, seed: int, index: int) -> Iterator[Array]:
    """``point``, and then others to try in its place, which share its first ``kept`` entries."""
    random = np.random.default_rng([seed, index, 1])
    for _ in range(MAX_DRAWS):
        yield point
        point = np.append(point[:kept], random.random(len(point) - kept))


def check_ranges(space: object, *names: str) -> None:
    """Raise `InputError` if one of the named ranges of ``space`` has its ends swapped."""
    for name in names:
        low, high = getattr(space, name)
        if not low <= high:
            raise InputError(f"`{name}` runs from {low:g} down to {high:g}. Swap the two.")


@lru_cache(maxsize=16)
def _block(dimensions: int, seed: int, block: int) -> Array:
    sampler = qmc.LatinHypercube(dimensions, seed=np.random.default_rng([seed, block]))
    return np.asarray(sampler.random(BLOCK))
