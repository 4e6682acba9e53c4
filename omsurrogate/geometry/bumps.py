"""Smooth bumps that are added to each surface: those of CST, and Hicks and Henne's."""

from __future__ import annotations

from typing import Literal

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.geometry.cst import class_shapes
from omsurrogate.geometry.section import Section

Family = Literal["cst", "hicks-henne"]


def bump_basis(coords: Array, family: Family, count: int) -> Array:
    """The rise of each point for a unit of each bump: ``count`` upper ones, then as many lower.

    The bumps vanish at both ends of the chord.
    """
    x, upper = Section(coords).stations_of_points()
    if family == "cst":
        bumps = class_shapes(x, count)
    else:
        peaks = (1 - np.cos(np.linspace(0.1, 0.87, count) * np.pi)) / 2
        bumps = np.sin(np.pi * x[:, None] ** (np.log(0.5) / np.log(peaks))) ** 3
    return np.hstack([bumps * upper[:, None], bumps * ~upper[:, None]])
