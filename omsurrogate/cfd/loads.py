"""The loads on the wall, and where the flow leaves it, as differentiable functions of a field."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from omsurrogate.cfd.dual import Dual
from omsurrogate.cfd.flow import GAMMA, SUTHERLAND
from omsurrogate.cfd.mesh import Mesh
from omsurrogate.cfd.variables import CP_STATIONS

MOMENT_CENTRE = (0.25, 0.0)
SEPARATION_WIDTH = 2e-5  # of Cf: how gradually a point comes to count as separated
STAGNATION_REACH = 0.4  # of the chord: the stagnation point is ahead of this


class Loads(NamedTuple):
    """The coefficients that `Solution` describes. ``cp`` and ``cf`` are at the wall's nodes.

    ``cf`` is positive where the flow runs in the order of the lines.
    """

    cl: Tensor
    cd: Tensor
    cm: Tensor
    cd_friction: Tensor
    cd_pressure: Tensor
    cp: Tensor
    cf: Tensor


class Wall:
    """The wall of a mesh. ``nodes`` stand in for the mesh's own, to take derivatives by."""

    def __init__(self, mesh: Mesh, nodes: Tensor | None = None) -> None:
        nodes = mesh.nodes.detach() if nodes is None else nodes
        dual = Dual.of(nodes[:2])
        self._sides = mesh.upper, mesh.lower
        self._points, self._faces = nodes[0], dual.wall
        self._arms = (nodes[0] - complex(*MOMENT_CENTRE)).conj()
        # With no slip, a velocity's Green-Gauss gradient is this times its value in the next layer.
        self._spread = dual.outward[0] / (2 * dual.volume[0])

    def loads(
        self, state: Tensor, mach: Tensor | float, alpha: Tensor, reynolds: Tensor | float
    ) -> Loads:
        """``state`` is (variable, layer, line), of two layers. ``alpha`` is from the chord."""
        density, faces, dynamic = state[0], self._faces, mach**2 / 2
        velocity = torch.complex(state[1], state[2]) / density
        pressure = (GAMMA - 1) * (state[3, 0] - density[0] * velocity[0].abs() ** 2 / 2)
        cp = (pressure - 1 / GAMMA) / dynamic
        shear = torch.zeros_like(faces)
        if len(state) > 4:
            temperature = GAMMA * pressure / density[0]
            mu = mach / reynolds * temperature**1.5 * (1 + SUTHERLAND) / (temperature + SUTHERLAND)
            u, g = velocity[1], self._spread
            strain = u * _dot(g, faces) + g * _dot(u, faces) - 2 / 3 * _dot(u, g) * faces
            shear = -mu / dynamic * strain
        force, to_wind = cp * faces + shear, torch.exp(-1j * math.radians(1) * alpha)
        total, friction = force.sum() * to_wind, (shear.sum() * to_wind).real
        cm = -(self._arms * force).imag.sum()
        cf = _dot(shear, -1j * faces) / _dot(faces, faces)
        return Loads(total.imag, total.real, cm, friction, total.real - friction, cp, cf)

    def at_stations(self, on_upper: Tensor, on_lower: Tensor) -> Tensor:
        """At `CP_X`, from values at all of the wall's nodes for each surface.

        The trailing edge is a corner, whose node has no meaningful value. It gets that of the
        station before it on each surface.
        """
        roots = torch.from_numpy(np.sqrt(CP_STATIONS.clip(max=CP_STATIONS[-2])))
        upper, lower = (
            interpolated(roots, self._points.real[side].clamp(min=1e-300).sqrt(), values[side])
            for side, values in zip(self._sides, (on_upper, on_lower), strict=True)
        )
        return torch.cat([upper.flip(0), on_upper[self._sides[0][:1]], lower])

    def separation(self, loads: Loads) -> Tensor:
        """The share of the chord under reversed flow, both surfaces added.

        It is the integral over x of a smooth step in Cf, which is linear between nodes. From the
        nose to the stagnation point attached flow runs forward too, so that part is left out.
        """
        x = self._points.real
        stagnation = int(torch.where(x < STAGNATION_REACH, loads.cp, -math.inf).argmax())
        share = x.new_zeros(())
        for side, toward_tail in zip(self._sides, (-1, 1), strict=True):
            lines = side[side.index(stagnation) + 1 if stagnation in side else 1 :]
            # The node at the trailing edge is a corner, so it takes its neighbour's friction.
            cf = toward_tail * loads.cf[[*lines[:-1], lines[-2]]]
            size = (cf**2 + SEPARATION_WIDTH**2).sqrt()
            reversed_part = (1 - (cf[1:] + cf[:-1]) / (size[1:] + size[:-1])) / 2
            share = share + reversed_part @ x[lines].diff()
        return share


def interpolated(at: Tensor, places: Tensor, values: Tensor) -> Tensor:
    """As `numpy.interp`."""
    after = torch.searchsorted(places.detach(), at.detach()).clamp(1, len(places) - 1)
    share = ((at - places[after - 1]) / (places[after] - places[after - 1])).clamp(0, 1)
    return torch.lerp(values[after - 1], values[after], share)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a.conj() * b).real
