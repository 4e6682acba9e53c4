"""A shock on each surface, as a term of Cp that has a position of its own.

A network makes a moving step only as a blur of many fixed ones. So it may give a few numbers for
each surface instead: where the shock stands, how sharp it is, and the pressure ahead of it. Nothing
labels them. They are learned because they lower the error in Cp.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Values, library_of
from omsurrogate.cfd.variables import CP_X

SIZE = 10  # five numbers for each of the two surfaces
USUAL_PLACE, PLACE_SCALE = 0.45, 0.15  # as shares of the stations from nose to tail
SHARPEST = 200.0
_NOSE = len(CP_X) // 2
_FROM_NOSE = np.arange(len(CP_X)) - _NOSE


class Shocks:
    """Takes the kind of `Values` that ``like`` is."""

    def __init__(self, like: Values) -> None:
        self._xp = xp = library_of(like)
        self._along = xp.asarray(np.abs(_FROM_NOSE) / _NOSE, dtype=like.dtype)
        self._sides = xp.asarray(np.array([_FROM_NOSE < 0, _FROM_NOSE > 0]), dtype=like.dtype)

    def __call__(self, numbers: Values) -> Values:
        """What a row of `SIZE` numbers adds to Cp at each station, on the scale that is learned."""
        tanh = self._xp.tanh
        place, sharpness, jump, slope, overshoot = (
            numbers[..., first : first + 2] for first in range(0, SIZE, 2)
        )
        behind = self._along - (USUAL_PLACE + PLACE_SCALE * place) @ self._sides
        steepness = SHARPEST / 2 * (1 + tanh(sharpness / 2 - 1.1)) @ self._sides
        ahead = 1 - tanh(steepness * behind)  # 2 ahead of the shock, and 0 behind it
        height = jump @ self._sides + (4 * slope) @ self._sides * behind
        return (height + (overshoot / 2) @ self._sides * ahead) * ahead * self._along
