"""The scales on which the network learns: logarithmic for drag and exponential for moment.

A row of outputs is Cl, Cd, Cm and then Cp at each station.
"""

from __future__ import annotations

import torch
from torch import Tensor

from omsurrogate.cfd.flow import COUNT

FORCES = 3
_DRAG_FACTOR = 0.4  # with base 10, takes 1 to 300 counts onto 0 to 1
_MOMENT_SHIFT, _MOMENT_SCALE = 0.965, 0.04


def to_learned(outputs: Tensor, drag_offset: float) -> Tensor:
    """``drag_offset``, in counts, keeps Euler drag positive: it is near zero without a shock."""
    cl, cd, cm, cp = outputs.tensor_split([1, 2, FORCES], dim=-1)
    drag = _DRAG_FACTOR * torch.log10(cd / COUNT + drag_offset)
    return torch.cat([cl, drag, (cm.exp() - _MOMENT_SHIFT) / _MOMENT_SCALE, cp], dim=-1)


def from_learned(learned: Tensor, drag_offset: float) -> Tensor:
    cl, drag, moment, cp = learned.tensor_split([1, 2, FORCES], dim=-1)
    cd = (10 ** (drag / _DRAG_FACTOR) - drag_offset) * COUNT
    cm = (moment * _MOMENT_SCALE + _MOMENT_SHIFT).clamp(min=1e-3).log()
    return torch.cat([cl, cd, cm, cp], dim=-1)
