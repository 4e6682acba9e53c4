"""Solve a random problem on the model alone, in a fraction of a second."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import torch
from scipy.linalg import block_diag
from scipy.optimize import minimize

from omsurrogate.arrays import Array
from omsurrogate.geometry import encoding
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.layers import Values, side_by_side
from omsurrogate.surrogate.loop.problems import Problem
from omsurrogate.surrogate.model import Model

MAX_ITERATIONS = 60
TOLERANCE = 2e-4  # about 0.02 count
FEASIBLE = 5e-3  # about 0.0005 in Cl
BOX_COST = 0.1  # degrees charged for a move to a bound, so that no direction is free
_SCALES = np.array([0.1, 0.01, 0.02, 0.2])  # of Cl, Cd, Cm and the domain's margin


def search(
    problem: Problem, model: Model, least_margin: float = 0.0, caution: float = 0.0
) -> Array | None:
    """The optimum as a row of inputs for each flow, or None if SLSQP ended infeasible.

    ``caution`` times the drag's uncertainty is added to the drag.
    """
    scaled = _Scaled(problem, model, least_margin, caution)
    points = len(problem.flows)
    kinds = {"eq": slice(1, 1 + points), "ineq": slice(1 + points, None)}
    found = minimize(
        lambda z: scaled.values(z.tobytes())[0],
        np.zeros(scaled.size),
        jac=lambda z: scaled.slopes(z.tobytes())[0],
        method="SLSQP",
        constraints=[
            {
                "type": kind,
                "fun": lambda z, part=part: scaled.values(z.tobytes())[part],
                "jac": lambda z, part=part: scaled.slopes(z.tobytes())[part],
            }
            for kind, part in kinds.items()
        ],
        options={"maxiter": MAX_ITERATIONS, "ftol": TOLERANCE},
    )
    values = scaled.values(found.x.tobytes())
    feasible = (abs(values[kinds["eq"]]) < FEASIBLE).all() and (
        values[kinds["ineq"]] > -FEASIBLE
    ).all()
    return scaled.rows(found.x) if feasible else None


class _Scaled:
    """The objective, the equalities and the inequalities, of variables that are all in degrees."""

    def __init__(self, problem: Problem, model: Model, least_margin: float, caution: float) -> None:
        self._problem, self._model, self._caution = problem, model, caution
        self._domain = model.domain.however_uncertain()
        variables, points = len(problem.basis), len(problem.flows)
        costs = np.hstack(
            [problem.basis @ encoding.SLOPES, BOX_COST / problem.box * np.eye(variables)]
        )
        directions, gains, _ = np.linalg.svd(costs, full_matrices=False)
        self._to_x, self._to_alphas = np.split(
            block_diag(directions / gains, np.eye(points)), [variables]
        )
        self.size = variables + points
        self._alphas = np.array([flow.alpha for flow in problem.flows])
        self._limits = np.column_stack(
            np.broadcast_arrays(problem.cl, 0, problem.cm_min, least_margin)
        )

        self._to_shape = problem.basis.T @ self._to_x
        sizes = problem.start @ problem.measures
        box = self._to_x / problem.box
        self._linear = np.vstack([(problem.measures / sizes).T @ self._to_shape, box, -box]) * 10
        self._room = np.append(1 - problem.least / sizes, np.ones(2 * variables)) * 10
        # SLSQP asks for the objective and for each kind of constraint in turn.
        self.values, self.slopes = lru_cache(1)(self._values), lru_cache(1)(self._slopes)

    def rows(self, z: Array) -> Array:
        return self._problem.rows(self._to_x @ z, self._alphas + self._to_alphas @ z)

    def _values(self, key: bytes) -> Array:
        z = np.frombuffer(key)
        with np.errstate(all="ignore"):  # a trial step may be far out
            cl, cd, cm, margin = ((self._responses(self.rows(z)) - self._limits) / _SCALES).T
        return np.hstack(
            [self._problem.weights @ cd, cl, cm, margin, self._room + self._linear @ z]
        )

    def _slopes(self, key: bytes) -> Array:
        rows, kinds = self.rows(np.frombuffer(key)), len(_SCALES)
        copies = torch.from_numpy(np.tile(rows, (kinds, 1))).requires_grad_()
        seeds = torch.from_numpy(np.diag(1 / _SCALES).repeat(len(rows), axis=0))
        (by_row,) = torch.autograd.grad(self._responses(copies), copies, seeds)
        by_ordinate, by_flow = split_inputs(by_row.numpy().reshape(kinds, len(rows), -1))
        cl, cd, cm, margin = by_ordinate @ self._to_shape + by_flow[..., 1:2] * self._to_alphas
        return np.vstack([self._problem.weights @ cd, cl, cm, margin, self._linear])

    def _responses(self, rows: Values) -> Values:
        outputs, doubts, values = self._model.assess(*split_inputs(rows))
        drag = outputs[:, 1] + self._caution * doubts[:, 1]
        return side_by_side(outputs[:, 0], drag, outputs[:, 2], self._domain.margin(values))
