"""The scales on which the network learns: logarithmic for drag and exponential for moment.

A row of outputs is Cl, Cd, Cm and then Cp at each station.
"""

from __future__ import annotations

import math

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COUNT, CP_X
from omsurrogate.surrogate.layers import Values, library_of, side_by_side

FORCES = 3
OUTPUTS = FORCES + len(CP_X)
_DRAG_FACTOR = 0.4 / math.log(10)  # takes 1 to 300 counts onto 0 to 1
_MOMENT_SHIFT, _MOMENT_SCALE = 0.965, 0.04


def to_learned(outputs: Values, drag_offset: Values) -> Values:
    """``drag_offset``, in counts, keeps Euler drag positive: it is near zero without a shock."""
    xp = library_of(outputs)
    cl, cd, cm = outputs[..., :FORCES].T
    drag = _DRAG_FACTOR * xp.log(cd / COUNT + drag_offset)
    moment = (xp.exp(cm) - _MOMENT_SHIFT) / _MOMENT_SCALE
    return xp.concatenate([side_by_side(cl, drag, moment), outputs[..., FORCES:]], axis=-1)


def from_learned(learned: Values, drag_offset: Values) -> Values:
    xp = library_of(learned)
    cl, drag, moment = learned[..., :FORCES].T
    cd = (xp.exp(drag / _DRAG_FACTOR) - drag_offset) * COUNT
    cm = xp.log(abs(moment * _MOMENT_SCALE + _MOMENT_SHIFT))
    return xp.concatenate([side_by_side(cl, cd, cm), learned[..., FORCES:]], axis=-1)


def force_slopes(outputs: Array, drag_offset: float) -> Array:
    """The derivatives of Cl, Cd and Cm by their learned values, for one row."""
    drag = (outputs[1] + drag_offset * COUNT) / _DRAG_FACTOR
    return np.array([1, drag, _MOMENT_SCALE / math.exp(outputs[2])])
