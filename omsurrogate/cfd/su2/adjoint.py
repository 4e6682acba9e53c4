"""SU2's discrete adjoint: the derivatives of a sum of forces by the mesh and by the Mach number."""

from __future__ import annotations

from functools import partial

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.solver import Weights
from omsurrogate.cfd.su2 import formats, recipe
from omsurrogate.cfd.su2.install import ADJOINT_PROGRAM, FLOW_PROGRAM
from omsurrogate.cfd.su2.run import WORTH_RETRYING, Run
from omsurrogate.errors import SolveError

FLOOR_STEP = 0.1  # relative


def solve_adjoint(
    run: Run, physics: Physics, flow: Flow, of: Weights, shape: tuple[int, ...]
) -> tuple[Array, float]:
    """The derivatives by each node, and by Mach at constant density and viscosity.

    The run's folder holds the mesh, of ``shape`` nodes, and the converged flow.
    """
    for iteration in recipe.adjoint_iterations():
        settings = recipe.discretization(physics, flow) | iteration
        try:
            history = run.attempt(
                ADJOINT_PROGRAM, settings | recipe.adjoint_problem(of), recipe.adjoint_converged
            )
        except SolveError as error:
            if error.reason not in WORTH_RETRYING:
                raise
            failure = error
            continue
        adjoint, by_node = run.read(partial(formats.read_adjoint, shape=shape))
        # The recipe's eigenvalue floor is proportional to Mach, which SU2 does not know.
        by_floor = np.sum(adjoint * _step_by_log_floor(run, settings, shape))
        return by_node, float(history["Sens_Mach"][-1] + by_floor / flow.mach)
    raise failure


def _step_by_log_floor(run: Run, settings: recipe.Settings, shape: tuple[int, ...]) -> Array:
    """How one flow iteration depends on the floor. SU2's adjoint is that of this iteration."""
    states = []
    for factor in (1 + FLOOR_STEP, 1 - FLOOR_STEP):
        floor = factor * float(settings["ENTROPY_FIX_COEFF"])
        one_step: recipe.Settings = {"ENTROPY_FIX_COEFF": floor, "ITER": 1, "RESTART_SOL": "YES"}
        run.attempt(FLOW_PROGRAM, settings | one_step, converged=lambda history: True)
        states.append(run.read_state(shape))
    return (states[0] - states[1]) / (2 * FLOOR_STEP)
