"""Smooth bumps that are added to each surface: those of CST, and Hicks and Henne's."""

from __future__ import annotations

from typing import Literal

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.geometry.ffd import bernstein

Family = Literal["cst", "hicks-henne"]


def bump_basis(coords: Array, family: Family, count: int) -> Array:
    """The rise of each point for a unit of each bump: ``count`` upper ones, then as many lower.

    The bumps vanish at the foremost point and at the trailing edge.
    """
    nose = int(coords[:, 0].argmin())
    upper = np.arange(len(coords)) < nose
    from_nose = coords[:, 0] - coords[nose, 0]
    x = (from_nose / np.where(upper, from_nose[0], from_nose[-1])).clip(0, 1)
    if family == "cst":
        bumps = (np.sqrt(x) * (1 - x))[:, None] * bernstein(x, count)
    else:
        peaks = (1 - np.cos(np.linspace(0.1, 0.87, count) * np.pi)) / 2
        bumps = np.sin(np.pi * x[:, None] ** (np.log(0.5) / np.log(peaks))) ** 3
    return np.hstack([bumps * upper[:, None], bumps * ~upper[:, None]])
