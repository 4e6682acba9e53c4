"""The discrete adjoint of one flow.

For an output F and the residual R, the adjoint a solves J'a = dF/dU, where J is dR/dU. Then the
derivative of F by anything else, x, is dF/dx - a'dR/dx. The derivatives of R are complex steps
through the residual, and those of F, the metrics and the mesh are by autograd.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch

from omsurrogate.arrays import Array
from omsurrogate.cfd.builtin.equations import Equations, Iterate, free_stream, metrics_of
from omsurrogate.cfd.builtin.gmres import gmres
from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.numbers import Planes
from omsurrogate.cfd.builtin.kernels.residual import residual
from omsurrogate.cfd.builtin.kernels.sparse import transposed_product
from omsurrogate.cfd.builtin.preconditioner import Preconditioner
from omsurrogate.cfd.builtin.run import Run
from omsurrogate.cfd.builtin.stencil import colouring
from omsurrogate.cfd.flow import UNSTEADY
from omsurrogate.cfd.loads import Wall
from omsurrogate.cfd.solver import Weights
from omsurrogate.errors import Failure

STEP = 1e-100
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

    def differentiate(self, weights: Weights, run: Run) -> Slopes:
        """Of the sum of the named outputs with these weights."""
        equations = self._equations
        nodes = equations.mesh.nodes.detach().clone().requires_grad_()
        flow = torch.tensor(self._flow, requires_grad=True)
        state = torch.tensor(equations.near_wall(self._at.state), requires_grad=True)
        wall = Wall(equations.mesh, nodes)
        loads = wall.loads(state, *flow)
        outputs = loads._asdict() | {"separation": wall.separation(loads) * equations.viscous}
        outputs["cp"] = wall.at_stations(loads.cp, loads.cp)
        terms = [state.new_tensor(weight) * outputs[name] for name, weight in weights.items()]
        output = torch.hstack(terms).sum()
        by_nodes, by_flow, by_state = torch.autograd.grad(
            output, [nodes, flow, state], materialize_grads=True
        )

        right = np.zeros_like(self._at.state)
        equations.near_wall(right)[:] = by_state.numpy()
        adjoint = self._solve(right, run)
        by_metrics = np.zeros_like(equations.metrics)
        for rows, jacobian in self._by_metrics:
            by_metrics[rows] = jacobian.pull_back(adjoint)
        seed = torch.from_numpy(equations.layout.unpadded(by_metrics))
        by_nodes = by_nodes - torch.autograd.grad(metrics_of(nodes), nodes, seed)[0]
        conditions = by_flow.numpy() - np.tensordot(self._by_flow, adjoint)
        return Slopes(torch.view_as_real(by_nodes).numpy(), *conditions.tolist())

    def _solve(self, right: Array, run: Run) -> Array:
        def precondition(vector: np.ndarray) -> np.ndarray:
            run.check()
            solved = np.empty(vector.shape, np.float32)
            self._preconditioner.solve(vector.astype(np.float32, copy=False), solved)
            return solved.astype(vector.dtype, copy=False)

        adjoint, allowed = np.zeros_like(right), TOLERANCE * np.linalg.norm(right)
        for precision, most_gain, iterations in ROUNDS:
            left = right - self._by_state.pull_back(adjoint)
            if (size := np.linalg.norm(left)) <= allowed:
                return adjoint
            jacobian = self._by_state if precision is float else self._by_state_roughly
            share = max(0.8 * allowed / size, 1 / most_gain)
            left = left.astype(precision)
            adjoint += gmres(jacobian.pull_back, precondition, left, share, iterations).x
        raise run.failure(Failure.NOT_CONVERGED, f"The adjoint has no clear solution. {UNSTEADY}")
