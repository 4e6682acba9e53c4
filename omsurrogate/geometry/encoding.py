"""The surrogate's view of a shape: its ordinates at fixed stations of the chord.

They do not depend on how many points describe the section, on its size or position, or on the
parameterization that made it. Stored models rely on these stations.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from omsurrogate.geometry.section import Section
from omsurrogate.geometry.stations import cosine_stations

STATIONS = cosine_stations(32)
SIZE = 2 * len(STATIONS)


def encode(section: Section) -> Tensor:
    """y/c of the upper surface and then of the lower one, each from nose to tail."""
    return torch.cat(section.sample(STATIONS)).imag


def thickness_of(ordinates: Tensor) -> Tensor:
    """Thickness at `STATIONS`; the last is the trailing-edge gap."""
    upper, lower = ordinates.chunk(2, dim=-1)
    return upper - lower


def slopes_of(ordinates: Tensor) -> Tensor:
    """Steps between ordinates, scaled so that turning a shape by one degree moves them by 1.

    Pressure follows surface slope, so distance between these measures how unlike two flows are.
    """
    steps = ordinates.unflatten(-1, (2, -1))
    steps = steps.diff(prepend=torch.zeros_like(steps[..., :1])).flatten(-2)
    one_degree = np.radians(1) * np.sqrt(2) * np.linalg.norm(np.diff(STATIONS, prepend=0))
    return steps / float(one_degree)
