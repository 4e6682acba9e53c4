"""The trust region's rule: whether a step is accepted, and what the next radius is."""

from __future__ import annotations

from typing import NamedTuple

from omsurrogate.optimization.tuning import STEPS, Steps


class Decision(NamedTuple):
    """``usable`` says whether the step's solves should go into the correction."""

    accepted: bool
    usable: bool
    radius: float


def decide(ratio: float, length: float, radius: float, steps: Steps = STEPS) -> Decision:
    """Judge a step of this ``length``, taken in a region of this ``radius``.

    ``ratio`` is the gain in merit that the solver found, over the gain that the corrected model
    predicted. It is minus infinity if the solve failed. With the default ``steps``:

    ================  ========  ======  ==================================
    ratio             accepted  usable  next radius
    ================  ========  ======  ==================================
    under -1          no        no      0.4 min(radius, length)
    -1 to 0.02        no        yes     the same as above
    0.02 to 0.25      yes       yes     the same as above
    0.25 to 0.7       yes       yes     radius
    over 0.7          yes       yes     max(radius, 1.6 length), at most 4
    ================  ========  ======  ==================================
    """
    if not ratio >= steps.poor:
        radius = steps.shrink * min(radius, length)
    elif ratio > steps.good:
        radius = min(max(radius, steps.grow * length), steps.greatest_radius)
    return Decision(ratio >= steps.accept, ratio >= steps.cliff, radius)
