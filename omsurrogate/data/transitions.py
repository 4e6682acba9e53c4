"""The transitions that a campaign samples."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.transition import FREE, check_ncrit
from omsurrogate.data.hypercube import Range, check_ranges
from omsurrogate.errors import InputError

FIRST_TRIP = 0.01  # x/c


@dataclass(frozen=True)
class Transitions:
    """Its fields are keys of a plan.

    Parameters
    ----------
    ncrit
        The range of the critical N. One case in twenty lies at each end.
    tripped_share
        The share of the cases with a trip: on one surface, at one x/c on both, or at two. Trips
        are densest near the nose.
    """

    ncrit: Range = (4.0, 12.0)
    tripped_share: float = 0.3

    def __post_init__(self) -> None:
        check_ranges(self, "ncrit")
        for end in self.ncrit:
            check_ncrit(end)
        if not 0 <= self.tripped_share <= 1:
            raise InputError("`tripped_share` is a share of the cases. Give 0 to 1.")

    def given_to(self, flow: Flow, seed: int, index: int) -> Flow:
        """The flow of case number ``index``, with its transition."""
        random = np.random.default_rng([seed, index, 7])
        ncrit = np.interp(random.random(), (0.05, 0.95), self.ncrit).round(2)
        one, other = (FIRST_TRIP + 0.8 * random.random(2) ** 2.5).round(3)
        trips = [(one, one), (one, one), (one, other), (one, other), (one, 1), (1, one)]
        is_tripped = random.random() < self.tripped_share
        transition = trips[random.integers(len(trips))] if is_tripped else FREE
        return replace(flow, transition=transition, ncrit=float(ncrit))
