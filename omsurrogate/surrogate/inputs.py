"""A network's inputs: ``ordinates``, and each of a flow's `INPUTS`, with alpha from the chord.

Each input has an entry for each flow, or one for all of them. A lone flow may have plain numbers.
Unless all the flows are turbulent, those of `TRANSITION` are among them.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch

from omsurrogate.arrays import Named, Values
from omsurrogate.geometry.section import Section

FLOWS_AT_ONCE = 320  # so that a layer's values stay in the processor's cache


def network_inputs(section: Section, flow: Mapping[str, Values]) -> Named:
    """``flow`` has Mach, Reynolds, and alpha from the x axis of the section's points."""
    return {**flow, "ordinates": section.ordinates.ravel(), "alpha": flow["alpha"] + section.pitch}


def some_flows(inputs: Named, rows: slice | np.ndarray, dtype: torch.dtype | None = None) -> Named:
    """The inputs of these flows: as arrays, or as tensors of ``dtype`` if that is given."""
    some = {name: values[rows] if len(values) > 1 else values for name, values in inputs.items()}
    return {name: torch.tensor(v, dtype=dtype) for name, v in some.items()} if dtype else some
