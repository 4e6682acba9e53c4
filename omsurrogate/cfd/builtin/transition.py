"""The equations of a flow that is laminar ahead of an onset on each surface.

The turbulence model produces nothing on the lines of the mesh between the two onsets. They are
functions of the pressure on the wall, so Newton's method converges them along with the flow.

The wall's nodes are about evenly spread in their `place_of`, which is negative on the lower side.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from omsurrogate.arrays import Array, Values
from omsurrogate.cfd.builtin.equations import Equations, Iterate
from omsurrogate.cfd.builtin.kernels import fields
from omsurrogate.cfd.builtin.kernels.laminar import RAMP, onset
from omsurrogate.cfd.builtin.kernels.numbers import STEP
from omsurrogate.cfd.flow import GAMMA, Flow
from omsurrogate.cfd.loads import STAGNATION_REACH
from omsurrogate.cfd.mesh import Mesh
from omsurrogate.cfd.transition import LAST_PLACE, place_of

SMOOTHING = 0.007
"""Of the wall's nodes: the width of the filter on the pressure. Without it, the onset follows the
ripple that it makes itself."""
BLEND = 0.005  # of place, within which a free onset and a trip give way to each other
_WAYS = np.array([1, -1])  # in which place runs downstream, on the upper and the lower surface


class TransitionalEquations(Equations):
    """Those of RANS, with the transition of ``flow``."""

    def __init__(self, mesh: Mesh, flow: Flow) -> None:
        super().__init__(mesh, "rans", flow.mach, flow.reynolds)
        self._ncrit, self._lines = flow.ncrit, np.arange(mesh.lower[-2] + 1)
        points = mesh.nodes.detach()[0].numpy()
        self._places = place_of(points.real.clip(0, 1))
        self._places[mesh.upper[0] :] *= -1
        self._trips = np.minimum(place_of(np.array(flow.trips)), LAST_PLACE)
        self._lengths = np.abs(np.diff(points[self._lines]))
        self._is_forward = points.real[self._lines] < STAGNATION_REACH
        width = SMOOTHING * len(self._lines)
        self._filter = gaussian_filter1d(np.eye(len(self._lines)), width, 0, mode="nearest")
        self._line_at = self.layout.copied[: self.layout.width]

    def residual(self, at: Iterate, compact: bool = False) -> Array:
        if not compact:
            self.produce(self.metrics, self.onsets(at))
        return super().residual(at, compact)

    def onsets(self, at: Iterate) -> Array:
        """Their places: the upper one, and the lower one with its sign turned."""
        pressures = self._pressures(self.near_wall(at.state))
        return self._onsets(pressures, self._lengths, self.mach, self.reynolds)

    def produce(self, metrics: Array, onsets: Array, part: str = "real") -> None:
        """Set the share of production at each node: this ``part`` of it, for complex onsets."""
        x = (_WAYS[:, None] * self._places - onsets[:, None]) / RAMP + 1
        x = np.where(x.real < 0, 0, np.where(x.real > 1, 1, x))
        laminar = (1 - x * x * (3 - 2 * x)).prod(axis=0)
        rows = metrics[fields.PRODUCTION].reshape(-1, self.layout.width)
        rows[:] = getattr(1 - laminar, part)[self._line_at]

    def linearized_onsets(self, at: Iterate) -> Callable[[Tensor, Tensor, Tensor], Tensor]:
        """`onsets` for autograd at ``at``: of the `near_wall` state, the nodes and the flow.

        The flow is Mach, alpha and Reynolds.
        """
        count, flow = len(self._lines), (self.mach, self.reynolds)
        given = np.hstack([self._pressures(self.near_wall(at.state)), self._lengths, *flow])
        stepped = given + 1j * STEP * np.eye(len(given))
        each = np.array([self._onsets(v[:count], v[count:-2], v[-2], v[-1]) for v in stepped])
        values, slopes = torch.tensor(each[0].real), torch.tensor(each.imag / STEP)

        def onsets(state: Tensor, nodes: Tensor, flow: Tensor) -> Tensor:
            lengths = nodes[0, self._lines].diff().abs()
            inputs = torch.hstack([self._pressures(state), lengths, flow[0], flow[2]])
            return values + (inputs - inputs.detach()) @ slopes

        return onsets

    def _pressures(self, near_wall: Values) -> Values:
        return (GAMMA - 1) * near_wall[fields.ENERGY, 0, : len(self._lines)]

    def _onsets(self, pressures: Array, lengths: Array, mach: Values, reynolds: Values) -> Array:
        pressures = self._filter @ pressures
        stagnation = int(np.where(self._is_forward, pressures.real, 0).argmax())
        places, flow = self._places[self._lines], (mach, reynolds, self._ncrit)
        upper = pressures[stagnation::-1], lengths[stagnation - 1 :: -1], places[stagnation::-1]
        lower = pressures[stagnation:], lengths[stagnation:], -places[stagnation:]
        sides: list[Any] = [[*map(np.ascontiguousarray, side), *flow] for side in (upper, lower)]
        free = np.array([onset(*side) for side in sides])
        # The lesser of the two, with the corner rounded by a cubic.
        apart = (free - self._trips) / BLEND
        apart = np.where(apart.real < 0, -apart, apart)
        earlier = np.where(free.real < self._trips, free, self._trips)
        return np.asarray(earlier - BLEND / 6 * np.where(apart.real < 1, 1 - apart, 0) ** 3)
