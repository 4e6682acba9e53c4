"""A network's inputs: ``ordinates``, and each of a flow's `INPUTS`, with alpha from the chord.

Each input has an entry for each flow, or one for all of them. A lone flow may have plain numbers.
"""

from __future__ import annotations

from collections.abc import Mapping

from omsurrogate.arrays import Named, Values
from omsurrogate.geometry.section import Section


def network_inputs(section: Section, flow: Mapping[str, Values]) -> Named:
    """``flow`` has Mach, Reynolds, and alpha from the x axis of the section's points."""
    return {**flow, "ordinates": section.ordinates.ravel(), "alpha": flow["alpha"] + section.pitch}
