"""A laminar layer on a predicted pressure, as the inputs from which a network learns its waves.

Thwaites's integral gives the layer's thickness and its pressure gradient in closed form. So there
is no march, and autograd follows it. The values lie between the stations of Cp, as (..., 2,
`LENGTH`): for the upper surface and the lower one, each from a little way round the nose.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from omsurrogate.arrays import Values, library_of
from omsurrogate.cfd.flow import GAMMA
from omsurrogate.cfd.variables import CP_STATIONS, CP_X
from omsurrogate.geometry.section import STATIONS
from omsurrogate.geometry.stations import surface_order

NOSE = len(CP_STATIONS)
ROUND_NOSE = 14  # stations: the stagnation point lies no further onto the other surface
LENGTH = NOSE + ROUND_NOSE
PLACES = (np.arange(LENGTH) + 0.5 - ROUND_NOSE) / NOSE
MEMORIES = (2.0, 7.0)  # stations, over which the gradient upstream is averaged
SEEN = 5 + len(MEMORIES)

_NODES = NOSE + np.outer([-1, 1], np.arange(-ROUND_NOSE, NOSE + 1))
_AT_CP = np.searchsorted(STATIONS, CP_STATIONS - 1e-9)
_ORDINATES = surface_order(_AT_CP, 0, _AT_CP + len(STATIONS))[_NODES]
_BEHIND = np.arange(LENGTH) - np.arange(LENGTH)[:, None]


class Layer(NamedTuple):
    """Of both surfaces.

    Attributes
    ----------
    seen
        With a last axis of `SEEN`: the pressure gradient here, ahead and behind, the Reynolds
        number on the thickness, the Mach number, and the place. All are of order 1.
    thicknesses
        The length of each step, in momentum thicknesses.
    friction
        Cf, but for a factor that depends on the pressure gradient.
    drag
        What each step would add to a turbulent layer's drag, but for a factor.
    """

    seen: Values
    thicknesses: Values
    friction: Values
    drag: Values


class Thwaites:
    """Takes the kind of `Values` that ``like`` is."""

    def __init__(self, like: Values) -> None:
        self._xp = library_of(like)

        def constant(values: np.ndarray) -> Values:
            return self._xp.asarray(values.astype(float), dtype=like.dtype)

        self._is_forward = constant(np.abs(_NODES - NOSE) <= ROUND_NOSE)
        self._off_nose, self._widths = constant(_NODES != NOSE), constant(np.diff(CP_X[_NODES]))
        self._places = constant(PLACES)
        fading = [(_BEHIND > 0) * np.exp(-np.abs(_BEHIND) / memory) / memory for memory in MEMORIES]
        self._filters = [constant(one) for one in (_BEHIND == -1, *fading)]

    def __call__(self, cp: Values, ordinates: Values, mach: Values, reynolds: Values) -> Layer:
        """``mach`` and ``reynolds`` have the axes that ``cp`` has before its last."""
        xp, cp = self._xp, cp[..., _NODES]
        mach2, reynolds = (mach * mach)[..., None, None], reynolds[..., None, None]
        heights = ordinates[..., _ORDINATES] * self._off_nose
        stagnating = xp.exp(20 * (cp.clip(-2, 2) - 1)) * self._is_forward
        downstream = (stagnating.cumsum(-1) / stagnating.sum(-1)[..., None])[..., :-1]
        lengths = xp.sqrt(self._widths**2 + xp.diff(heights) ** 2)

        pressure = xp.log1p((GAMMA / 2 * mach2 * cp).clip(min=-0.9))
        square = 1 - 2 / (GAMMA - 1) * xp.expm1((GAMMA - 1) / GAMMA * pressure) / mach2
        logarithm = xp.log((square + xp.sqrt(square * square + 0.01)) / 2) / 2
        speed = xp.exp((logarithm[..., 1:] + logarithm[..., :-1]) / 2)

        each = downstream * speed**5 * lengths
        run = 0.45 * ((each.cumsum(-1) - each / 2) / speed**5 + 1e-4)
        on_thickness = xp.sqrt(run * speed * reynolds)
        gradient = xp.tanh(8 * run * xp.diff(logarithm) / lengths)
        seen = [gradient, *(gradient @ one for one in self._filters)]
        seen += [
            xp.log(on_thickness / 700),
            mach2 * speed * speed,
            0 * speed + 2 * self._places - 1,
        ]
        return Layer(
            xp.stack(seen, -1),
            downstream * lengths * speed * reynolds / on_thickness,
            2 * speed * speed / (on_thickness + 20),
            downstream * speed**3.5 * lengths,
        )
