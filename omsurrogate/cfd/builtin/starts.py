"""States to start Newton's method from: a plain guess, or a flow on another mesh."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.builtin.equations import Equations, Iterate, free_stream
from omsurrogate.cfd.builtin.kernels import fields
from omsurrogate.cfd.builtin.kernels.viscous import FREE_STREAM_EDDY
from omsurrogate.cfd.flow import GAMMA
from omsurrogate.cfd.mesh import Mesh


def first_guess(equations: Equations, alpha: float) -> Iterate:
    """The free stream; for RANS, with a rough boundary layer that is turbulent from the start."""
    points = equations.mesh.points
    height = equations.layout.padded(np.linalg.norm(points - points[0], axis=-1))
    stream = free_stream(equations.mach, alpha, equations.reynolds)
    share = np.tanh(height / 2e-3) ** 0.5 if equations.viscous else np.ones_like(height)
    energy = 1 / (GAMMA * (GAMMA - 1)) + (share * equations.mach) ** 2 / 2
    in_layer = equations.reynolds * 5.5e-3 * height * np.exp(1 - height / 3e-3) / fields.EDDY_UNIT
    eddy = FREE_STREAM_EDDY * np.tanh(height / 1e-5) + in_layer
    rows = [np.ones_like(height), share * stream.vx, share * stream.vy, energy, eddy]
    return Iterate(np.array(rows[: len(equations.weights)]), alpha)


def carried_over(at: Iterate, source: Equations, target: Equations) -> Iterate:
    """A state on another level of the mesh. All levels space their nodes along the same curves."""
    state = source.layout.unpadded(at.state)
    state = np.concatenate([state, state[..., :1]], axis=-1)
    layers = np.linspace(0, source.layout.layers - 1, target.layout.layers)
    lines = np.interp(np.arange(target.layout.lines), _corners(target.mesh), _corners(source.mesh))
    state = _interpolated(_interpolated(state, layers, 1), lines, 2)
    return Iterate(target.layout.padded(state), at.alpha)


def _corners(mesh: Mesh) -> list[int]:
    """The lines at the upper trailing edge, the nose, the lower edge, and the upper one again."""
    return [0, mesh.upper[0], mesh.lower[-2] + 1, mesh.nodes.shape[1]]


def _interpolated(values: Array, places: Array, axis: int) -> Array:
    """Linearly, at fractional indices along an axis."""
    before = np.minimum(places.astype(int), values.shape[axis] - 2)
    share = (places - before).reshape(-1, *[1] * (values.ndim - 1 - axis))
    return np.asarray(
        values.take(before, axis) * (1 - share) + values.take(before + 1, axis) * share
    )
