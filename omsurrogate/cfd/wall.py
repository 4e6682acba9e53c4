"""What a flow field says about the wall: pressure, and separation.

A field holds density, two momenta and energy at each node or in each cell, in units that make the
free stream's density and speed of sound 1.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import CP_STATIONS, GAMMA
from omsurrogate.cfd.mesh import Mesh
from omsurrogate.geometry.stations import surface_order


def at_nodes(mesh: Mesh, state: Array) -> Array:
    """A field that is given in the cells, as the mean of those around each node."""
    if len(state) == len(mesh.nodes):
        return state
    beside = np.pad(state + np.roll(state, 1, axis=1), ((1, 1), (0, 0), (0, 0)), mode="edge")
    return np.asarray(beside[1:] + beside[:-1]) / 4


def pressure(state: Array) -> Array:
    density, momentum, energy = state[..., 0], state[..., 1:3], state[..., 3]
    return np.asarray((GAMMA - 1) * (energy - (momentum**2).sum(axis=-1) / (2 * density)))


def pressure_coefficient(state: Array, mach: float) -> Array:
    return (pressure(state) - 1 / GAMMA) / (mach**2 / 2)


def sonic_cp(mach: float) -> float:
    """The pressure coefficient at which an isentropic flow reaches the speed of sound."""
    ratio = ((2 + (GAMMA - 1) * mach**2) / (GAMMA + 1)) ** (GAMMA / (GAMMA - 1))
    return float((ratio - 1) / (GAMMA * mach**2 / 2))


def wall_cp(mesh: Mesh, state: Array, mach: float) -> Array:
    """The pressure coefficient at `CP_X`.

    The trailing edge is a corner, whose node has no meaningful pressure. It gets the value of the
    station before it on each surface.
    """
    cp = pressure_coefficient(state[0], mach)
    x = mesh.points[0, :, 0].clip(0)
    roots = np.sqrt(CP_STATIONS.clip(max=CP_STATIONS[-2]))
    upper, lower = (
        np.interp(roots, np.sqrt(x[side]), cp[side]) for side in (mesh.upper, mesh.lower)
    )
    return surface_order(upper, cp[mesh.upper[0]], lower)


def separated_share(mesh: Mesh, state: Array) -> float:
    """The share of the chord where the flow beside the wall runs forward.

    The nose is left out: between it and the stagnation point, attached flow runs forward too.
    """
    share = 0.0
    for side in (mesh.upper, mesh.lower):
        wall = mesh.points[0, side]
        steps = np.diff(wall, axis=0)
        backward = (state[1, side[:-1], 1:3] * steps).sum(axis=1) < 0
        share += steps[backward & (wall[:-1, 0] > 0.05), 0].sum()
    return float(share)
