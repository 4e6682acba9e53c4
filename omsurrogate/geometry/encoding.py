"""The surrogate's view of a shape: `Section.ordinates`, of one surface and then of the other.

They do not depend on how many points describe the section, on its size or position, or on the
parameterization that made it. Stored models rely on their stations and on `SLOPES`.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.geometry.section import STATIONS

SIZE = 2 * len(STATIONS)
TAIL_REACH = 0.02  # of the chord: within this of the trailing edge, a slope's weight stops growing


def _slopes() -> Array:
    widths = np.diff(STATIONS, prepend=0)
    # As in thin-airfoil theory, a slope tells on the lift more strongly near the trailing edge.
    weights = (1 - (STATIONS - widths / 2) + TAIL_REACH) ** -0.5
    steps = np.diff(np.eye(len(STATIONS)), prepend=0) * weights
    one_degree = np.radians(1) * np.sqrt(2) * np.linalg.norm(widths * weights)
    return np.kron(np.eye(2), steps / one_degree)


SLOPES = _slopes()
"""``ordinates @ SLOPES`` are weighted steps, which a turn of one degree moves by 1.

Pressure follows surface slope, so distance between these measures how unlike two flows are.
"""

SLOPE_BANDS = SLOPES.diagonal().copy(), SLOPES.diagonal(1).copy()
"""All of `SLOPES` that is not zero: the weight of a step's own ordinate, and of the one before."""


def _zero_lift_weights() -> Array:
    angles = np.arccos(1 - 2 * np.append(0, STATIONS))
    by_slope = (1 - np.cos((angles[1:] + angles[:-1]) / 2)) * np.diff(angles) / np.pi
    by_rise = by_slope / np.diff(STATIONS, prepend=0)
    by_camber = -np.diff(by_rise, append=0)
    return np.degrees(np.tile(by_camber / 2, 2))


ZERO_LIFT_ANGLE = _zero_lift_weights()
"""``ordinates @ ZERO_LIFT_ANGLE`` is thin-airfoil theory's, in degrees from the chord."""
