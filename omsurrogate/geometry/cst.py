"""Kulfan's class-shape transformation (CST) of a round-nosed section.

In the frame of the chord, each surface is y = root(x) (1 - x) S(x) + x e, where S is a sum of
Bernstein polynomials times the surface's coefficients, and e is plus or minus half of the trailing
edge's thickness. A usual lower surface has negative coefficients.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.ffd import bernstein
from omsurrogate.geometry.section import STATIONS, Section

MAX_COEFFICIENTS = 30  # of each surface; a fit of more is ill-conditioned


class CST(NamedTuple):
    """The coefficients of each surface, nose first, and the trailing edge's thickness per chord.

    ``max_error`` is the greatest distance, in chords, from the section that they were fitted to.
    """

    upper: Array
    lower: Array
    te_thickness: float
    max_error: float

    @classmethod
    def fitted_to(cls, section: Section, count: int) -> CST:
        """The ``count`` coefficients a surface that fit best, in the sense of least squares."""
        check_count(count)
        shapes = class_shapes(STATIONS, count)
        closed = section.ordinates - np.outer([0.5, -0.5], section.te_gap * STATIONS)
        upper, lower = weights = np.linalg.lstsq(shapes, closed.T, rcond=None)[0].T
        return cls(upper, lower, section.te_gap, float(np.abs(weights @ shapes.T - closed).max()))


def class_shapes(x: Array, count: int) -> Array:
    """The height at each x/c for a unit of each coefficient: (x, count)."""
    return np.asarray((np.sqrt(x) * (1 - x))[:, None] * bernstein(x, count))


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_COEFFICIENTS:
        raise InputError(f"Give 1 to {MAX_COEFFICIENTS} CST coefficients a surface, not {count}.")
