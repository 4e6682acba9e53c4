"""Rough estimates, from shape alone, of the flows that a section has before stall and buffet.

They only place samples, and stored campaigns depend on their constants. A section is given by
``sides``: y/c of its upper and lower surface at `sampling.STATIONS`, in the frame of its chord.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.data.hypercube import Range
from omsurrogate.data.library import upside_down
from omsurrogate.data.sampling import STATIONS, alpha_for

NOSE = 0.0125  # x/c where the upper surface's height tells how late the nose stalls
LEAST_WIDTH = 2.0  # degrees, of a range of alpha
_MACH, _SHARE_OF_STALL_ANGLE = np.transpose(
    [(0.15, 1.0), (0.3, 0.88), (0.4, 0.72), (0.5, 0.57), (0.6, 0.44), (0.7, 0.31), (0.9, 0.13)]
)


def highest_mach(sides: Array) -> float:
    """A Mach number a little past that at which the section buffets at any lift."""
    thickness, camber = (sides[0] - sides[1]).max(), np.abs(sides.mean(axis=0)).max()
    return float(0.985 - 1.25 * thickness - 2.6 * camber)


def alpha_range(sides: Array, mach: float, reynolds: float) -> Range:
    """The angles of attack in degrees between which the section neither stalls nor buffets."""
    lowest = -_highest_alpha(upside_down(sides), mach, reynolds)
    highest = _highest_alpha(sides, mach, reynolds)
    middle, width = (lowest + highest) / 2, max(highest - lowest, LEAST_WIDTH)
    return middle - width / 2, middle + width / 2


def _highest_alpha(sides: Array, mach: float, reynolds: float) -> float:
    """The first of stall at the nose, stall from the tail, and buffet by a rule like Korn's."""
    thickness, camber = (sides[0] - sides[1]).max(), sides.mean(axis=0)
    of_nose = 2.5 + 800 * np.interp(NOSE, STATIONS, sides[0])
    of_tail = 17.0 - 40 * max(thickness - 0.18, 0)
    share = np.interp(mach, _MACH, _SHARE_OF_STALL_ANGLE)
    stall = share * min(of_nose, of_tail) * (reynolds / 6e6) ** 0.07
    stall += (1 - share) * min(alpha_for(0, mach, camber, "rans"), 0) / 2
    buffet_cl = 10 * (0.96 - 1.15 * thickness - camber.max() - mach)
    return float(min(stall, alpha_for(buffet_cl, mach, camber, "rans")))
