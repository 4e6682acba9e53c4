"""The network's inputs: a row of ordinates, then Mach, alpha of the chord and Reynolds number."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Gradient
from omsurrogate.geometry import encoding
from omsurrogate.geometry.section import STATIONS, Section
from omsurrogate.surrogate.layers import Values


def input_row(section: Section, mach: float, alpha: float, reynolds: float) -> Array:
    """``alpha`` is from the x axis of the section's points."""
    return np.concatenate([section.ordinates.ravel(), [mach, alpha + section.pitch, reynolds]])


def split_inputs(rows: Values) -> tuple[Values, Values]:
    """The ordinates, and the flow."""
    return rows[..., : encoding.SIZE], rows[..., encoding.SIZE :]


def pull_back(section: Section, by_row: Array) -> list[Gradient]:
    """From some functions' derivatives by an `input_row`, to those by its arguments."""
    by_ordinate, by_flow = split_inputs(by_row)
    by_sample = 1j * by_ordinate.reshape(len(by_row), 2, -1)
    by_coords = section.pull_back(STATIONS, by_sample, by_pitch=by_flow[:, 1])
    return [
        Gradient(coords, *flow) for coords, flow in zip(by_coords, by_flow.tolist(), strict=True)
    ]
