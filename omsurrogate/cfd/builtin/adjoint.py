"""The discrete adjoint of one flow.

For an output F and the residual R, the adjoint a solves J'a = dF/dU, where J is dR/dU. Then the
derivative of F by anything else, x, is dF/dx - a'dR/dx. The derivatives of R are complex steps
through the residual, and those of F, the metrics and the mesh are by autograd.

With transition, R and F also depend on the two onsets, which are functions of U and x. That adds a
term of rank two to J.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.builtin.equations import Equations, Iterate, free_stream, metrics_of
from omsurrogate.cfd.builtin.gmres import gmres
from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.numbers import STEP, Planes
from omsurrogate.cfd.builtin.kernels.residual import residual
from omsurrogate.cfd.builtin.kernels.sparse import transposed_product
from omsurrogate.cfd.builtin.preconditioner import Preconditioner
from omsurrogate.cfd.builtin.run import Run
from omsurrogate.cfd.builtin.stencil import colouring
from omsurrogate.cfd.builtin.transition import TransitionalEquations
from omsurrogate.cfd.flow import UNSTEADY
from omsurrogate.cfd.loads import Wall
from omsurrogate.cfd.solver import Weights
from omsurrogate.cfd.transition import x_of
from omsurrogate.errors import Failure

TOLERANCE = 1e-6
# Rounds of GMRES, each on what the last has left: its precision, the most that it cuts the residual
# by, and its most iterations. Single precision is quicker, and is enough unless J is near singular.
ROUNDS: list[tuple[type, float, int]] = [(np.float32, 2e3, 40)] * 2 + [(float, np.inf, 80)] * 5
# The metrics, by how many steps away a node's residual feels them. Euler uses only the faces.
_FACES = {2: range(f.FACE_AROUND, f.FACE_OUTWARD + 2)}
_VISCOUS = _FACES | {1: (f.X, f.Y, f.VOLUME), 0: (f.WALL_DISTANCE,)}


class Slopes(NamedTuple):
    """By the mesh's nodes, as (layer, line, xy), and by the flow on that mesh."""

    nodes: Array
    mach: float
    alpha: float
    reynolds: float


class _Jacobian(NamedTuple):
    """Of the weighted residual by some fields, stored as `Colouring` describes."""

    blocks: np.ndarray
    columns: np.ndarray

    def pull_back(self, by_residual: np.ndarray) -> np.ndarray:
        """The vector-Jacobian product, as (field, place). It is zero in the halos."""
        by_field = transposed_product(self.blocks, self.columns, by_residual)
        by_field[:, 0] = 0
        return by_field


class Adjoint:
    """The Jacobians and the LU that all outputs share. Threads may `differentiate` side by side."""

    def __init__(self, equations: Equations, at: Iterate, run: Run) -> None:
        self._equations, self._at = equations, at
        self._flow = np.array([equations.mach, at.alpha, equations.reynolds])
        self._preconditioner = Preconditioner(equations, transposed=True)
        self._preconditioner.factor(at)

        layout, out = equations.layout, Planes(*np.zeros((2, *at.state.shape)))
        state, metrics = (Planes(a, np.zeros_like(a)) for a in (at.state, equations.metrics))
        work = f.Work.of(layout.size, stepped=True)

        def derivative(flow_step: Array | float = 0.0) -> Array:
            run.check()
            stream = free_stream(*self._flow + 1j * flow_step)
            residual(state, metrics, equations.weights, layout.width, stream, False, work, out)
            return out.imag

        def jacobian(steps: list[Array], reach: int) -> _Jacobian:
            colours = colouring(layout, reach)
            blocks = np.empty((len(colours.groups), len(steps), *at.state.shape))
            for n, step in enumerate(steps):
                for of_colour, group in zip(blocks, colours.groups, strict=True):
                    step[:] = STEP * group
                    np.multiply(derivative(), 1 / STEP, out=of_colour[n])
                step[:] = 0
            return _Jacobian(blocks, colours.columns)

        self._by_state = jacobian(list(state.imag), 2)
        self._by_state_roughly = self._by_state._replace(
            blocks=self._by_state.blocks.astype(np.float32)
        )
        self._by_metrics = [
            (list(rows), jacobian([metrics.imag[row] for row in rows], reach))
            for reach, rows in (_VISCOUS if equations.viscous else _FACES).items()
        ]
        self._by_flow = np.array([derivative(STEP * unit) / STEP for unit in np.eye(3)])

        self._onsets: Callable[..., Tensor] = lambda state, nodes, flow: 0 * flow[:2]
        self._by_onsets, self._onset_slopes = np.zeros((2, 0, *at.state.shape))
        if isinstance(equations, TransitionalEquations):
            self._onsets = equations.linearized_onsets(at)
            self._by_onsets, self._onset_slopes = np.zeros((2, 2, *at.state.shape))
            leaves = self._leaves()
            for side, onset in enumerate(onsets := self._onsets(*leaves)):
                stepped = onsets.detach().numpy() + 1j * STEP * np.eye(2)[side]
                equations.produce(metrics.imag, stepped, "imag")
                self._by_onsets[side] = derivative() / STEP
                (slope,) = torch.autograd.grad(onset, leaves[0], retain_graph=True)
                equations.near_wall(self._onset_slopes[side])[:] = slope.numpy()

    def differentiate(self, weights: Weights, run: Run) -> Slopes:
        """Of the sum of the named outputs with these weights."""
        equations = self._equations
        state, nodes, flow = leaves = self._leaves()
        wall, onsets = Wall(equations.mesh, nodes), self._onsets(*leaves)
        loads = wall.loads(state, *flow)
        outputs = loads._asdict() | {"separation": wall.separation(loads) * equations.viscous}
        outputs["cp"] = wall.at_stations(loads.cp, loads.cp)
        outputs["xtr_upper"], outputs["xtr_lower"] = x_of(onsets)
        terms = [state.new_tensor(weight) * outputs[name] for name, weight in weights.items()]
        output = torch.hstack(terms).sum()
        (by_state,) = torch.autograd.grad(output, state, retain_graph=True, materialize_grads=True)

        right = np.zeros_like(self._at.state)
        equations.near_wall(right)[:] = by_state.numpy()
        adjoint = self._solve(right, run)
        by_metrics = np.zeros_like(equations.metrics)
        for rows, jacobian in self._by_metrics:
            by_metrics[rows] = jacobian.pull_back(adjoint)
        seed = torch.from_numpy(equations.layout.unpadded(by_metrics))
        by_onsets = torch.from_numpy(np.tensordot(self._by_onsets, adjoint))
        output = output - (seed * metrics_of(nodes)).sum() - by_onsets @ onsets[: len(by_onsets)]
        by_nodes, by_flow = torch.autograd.grad(output, [nodes, flow], materialize_grads=True)
        conditions = by_flow.numpy() - np.tensordot(self._by_flow, adjoint)
        return Slopes(torch.view_as_real(by_nodes).numpy(), *conditions.tolist())

    def _leaves(self) -> tuple[Tensor, Tensor, Tensor]:
        """The state near the wall, the mesh's nodes and the flow, to take derivatives by."""
        equations = self._equations
        state = torch.tensor(equations.near_wall(self._at.state), requires_grad=True)
        nodes = equations.mesh.nodes.detach().clone().requires_grad_()
        return state, nodes, torch.tensor(self._flow, requires_grad=True)

    def _pull_back(self, jacobian: _Jacobian, by_residual: np.ndarray) -> np.ndarray:
        """J' times a vector, from the Jacobian by the state at fixed onsets."""
        by_state, near_wall = jacobian.pull_back(by_residual), self._equations.near_wall
        for by_onset, slopes in zip(self._by_onsets, self._onset_slopes, strict=True):
            share = np.vdot(by_onset[f.EDDY], by_residual[f.EDDY])
            near_wall(by_state)[:] += share * near_wall(slopes)
        return by_state

    def _solve(self, right: Array, run: Run) -> Array:
        def precondition(vector: np.ndarray) -> np.ndarray:
            run.check()
            solved = np.empty(vector.shape, np.float32)
            self._preconditioner.solve(vector.astype(np.float32, copy=False), solved)
            return solved.astype(vector.dtype, copy=False)

        adjoint, allowed = np.zeros_like(right), TOLERANCE * np.linalg.norm(right)
        for precision, most_gain, iterations in ROUNDS:
            left = right - self._pull_back(self._by_state, adjoint)
            if (size := np.linalg.norm(left)) <= allowed:
                return adjoint
            jacobian = self._by_state if precision is float else self._by_state_roughly
            share = max(0.8 * allowed / size, 1 / most_gain)
            left = left.astype(precision)
            adjoint += gmres(
                partial(self._pull_back, jacobian), precondition, left, share, iterations
            ).x
        raise run.failure(Failure.NOT_CONVERGED, f"The adjoint has no clear solution. {UNSTEADY}")
