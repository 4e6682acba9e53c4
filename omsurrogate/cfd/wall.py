"""What a flow field says about the wall: pressure, friction and separation.

A field holds density, two momenta and energy at each node or in each cell, in units that make the
free stream's density and speed of sound 1.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import GAMMA, Flow
from omsurrogate.cfd.loads import Wall
from omsurrogate.cfd.mesh import Mesh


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


def wall_values(mesh: Mesh, state: Array, flow: Flow) -> dict[str, Any]:
    """``cp``, ``cf``, ``cd_friction`` and ``separation``, as `Solution` has them."""
    near_wall = at_nodes(mesh, state)[:2].copy()
    if len(state) < len(mesh.nodes):
        # The first cells' centres are halfway to the next layer, where the speed is twice theirs.
        near_wall[1] = near_wall[0] * [1, 2, 2, 1, 1][: state.shape[-1]]
    wall, values = Wall(mesh), torch.from_numpy(near_wall).permute(2, 0, 1)
    alpha = values.new_tensor(flow.alpha + mesh.section.pitch)
    loads = wall.loads(values, flow.mach, alpha, flow.reynolds)
    cp, cf, is_viscous = loads.cp, loads.cf, len(values) > 4
    return {
        "cp": wall.at_stations(cp, cp).numpy(),
        "cf": wall.at_stations(-cf, cf).numpy() + 0.0,
        "cd_friction": loads.cd_friction.item(),
        "separation": wall.separation(loads).item() if is_viscous else 0.0,
    }
