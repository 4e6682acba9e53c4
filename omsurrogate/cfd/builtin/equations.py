"""The discrete equations of one flow: on a whole mesh, or on a strip of it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.builtin.kernels import fields
from omsurrogate.cfd.builtin.kernels.distance import nearest_segments
from omsurrogate.cfd.builtin.kernels.fields import Stream, Work
from omsurrogate.cfd.builtin.kernels.numbers import Number
from omsurrogate.cfd.builtin.kernels.residual import residual
from omsurrogate.cfd.builtin.stencil import Layout
from omsurrogate.cfd.dual import Dual
from omsurrogate.cfd.flow import EIGENVALUE_FLOOR, Flow
from omsurrogate.cfd.loads import Loads, Wall
from omsurrogate.cfd.mesh import Mesh
from omsurrogate.cfd.recipe import Physics

EDDY_WEIGHT = 0.1  # of the turbulence equation, beside those of the mean flow


@dataclass(frozen=True, eq=False)
class Iterate:
    """A state, as (variable, place), and its angle of attack from the chord, in degrees."""

    state: Array
    alpha: float


@dataclass(frozen=True, eq=False)
class Evaluated(Iterate):
    """An iterate with its weighted residual, and that residual's norm."""

    residual: Array
    norm: float


@dataclass(eq=False)
class Cells:
    """The equations of some cells. It holds work arrays, so one thread at a time may use it.

    Attributes
    ----------
    weights
        Of each equation at each place, and 0 for a halo. They divide a cell's imbalance by its
        perimeter and by the speed of the flow, so that cells of all sizes count alike.
    inertia
        The weighted mass of each unknown. With it, a pseudo time step of 1 is the time that the
        free stream takes to pass a square cell of the same area.
    """

    layout: Layout
    metrics: Array
    weights: Array
    mach: float
    reynolds: float
    inertia: Array = field(init=False)

    def __post_init__(self) -> None:
        self.inertia = self.weights * self.mach * np.sqrt(self.metrics[fields.VOLUME])
        self._work = Work.of(self.layout.size)

    @property
    def viscous(self) -> bool:
        return len(self.weights) > fields.EDDY

    def residual(self, at: Iterate, compact: bool = False) -> Array:
        """Weighted. ``compact`` leans on the last full call, as `kernels.residual` says."""
        out, stream = np.zeros(at.state.shape), free_stream(self.mach, at.alpha, self.reynolds)
        grid = self.metrics, self.weights, self.layout.width
        residual(at.state, *grid, stream, compact, self._work, out)
        return out

    def evaluate(self, at: Iterate) -> Evaluated:
        found = self.residual(at)
        norm = np.sqrt(np.vdot(found, found) / self.layout.layers)
        return Evaluated(at.state, at.alpha, found, np.inf if np.isnan(norm) else float(norm))


class Equations(Cells):
    """Those of a whole mesh, with the loads on its wall."""

    def __init__(self, mesh: Mesh, physics: Physics, mach: float, reynolds: float) -> None:
        layout, metrics = Layout(*mesh.nodes.shape), metrics_of(mesh.nodes.detach()).numpy()
        around, outward = np.hypot(metrics[:4:2], metrics[1:4:2])
        perimeter = around + np.roll(around, 1, axis=1) + outward + np.roll(outward, 1, axis=0)
        weights = np.zeros((5 if physics == "rans" else 4, layout.size))
        layout.unpadded(weights)[:] = 1 / (perimeter * mach)
        weights[fields.EDDY :] *= EDDY_WEIGHT
        metrics = layout.padded(metrics)
        metrics[fields.FACE_OUTWARD : fields.FACE_OUTWARD + 2, : layout.width] = 0
        super().__init__(layout, metrics, weights, mach, reynolds)
        self.mesh, self.wall = mesh, Wall(mesh)
        self.field_shape = (layout.layers, layout.lines, len(weights))

    def near_wall(self, state: np.ndarray) -> np.ndarray:
        """A view of the part of a state that the loads depend on."""
        return self.layout.unpadded(state)[:, :2]

    def loads(self, at: Iterate) -> Loads:
        state = torch.from_numpy(self.near_wall(at.state))
        return self.wall.loads(state, self.mach, state.new_tensor(at.alpha), self.reynolds)

    def separation(self, at: Iterate) -> float:
        return float(self.wall.separation(self.loads(at))) if self.viscous else 0.0

    def field_of(self, state: Array) -> Array:
        """As `Solution.state` has it, which is also how SU2 does."""
        field = np.moveaxis(self.layout.unpadded(state), 0, -1).copy()
        field[..., fields.EDDY :] *= fields.EDDY_UNIT * self.mach / self.reynolds
        return field

    def state_of(self, field: Array, flow: Flow) -> Array:
        """From the field of a solution at ``flow``."""
        state = self.layout.padded(np.moveaxis(field, -1, 0))
        state[fields.EDDY :] /= fields.EDDY_UNIT * flow.mach / flow.reynolds
        return state


def free_stream(mach: Number, alpha: Number, reynolds: Number) -> Stream:
    angle = alpha * np.pi / 180
    values = mach * np.cos(angle), mach * np.sin(angle), mach / reynolds, EIGENVALUE_FLOOR * mach
    return Stream(*np.array(values).tolist())


def metrics_of(nodes: Tensor) -> Tensor:
    """The rows that `kernels.fields` lists, each as (layer, line)."""
    dual = Dual.of(nodes)
    x, y = torch.view_as_real(nodes.detach()).permute(2, 0, 1).contiguous().numpy()
    ends = torch.from_numpy(nearest_segments(x, y)[1:])
    start, along = nodes[0, ends - 1], nodes[0, ends] - nodes[0, ends - 1]
    share = ((nodes[1:] - start) / along).real.clamp(0, 1)
    # The wall's own nodes have no turbulence equation, so any distance will do for them.
    interior = torch.ones_like(dual.volume)
    distance = torch.cat([interior[:1], (nodes[1:] - start - share * along).abs()])
    interior[[0, -1]] = 0
    pairs = [part for z in (dual.around, dual.outward, nodes) for part in (z.real, z.imag)]
    return torch.stack([*pairs, dual.volume, distance, interior, torch.ones_like(interior)])
