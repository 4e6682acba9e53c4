"""SMT's efficient global optimization, which learns the problem from its own solves alone.

It takes bounds and no constraints. So each design that it asks for is moved onto the constraints of
shape and trimmed to its lifts, and a penalty is added for what it then misses.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.benchmark.methods.drive import Program, drive
from omsurrogate.benchmark.task import Task
from omsurrogate.errors import InputError, SolveError
from omsurrogate.optimization.optimizers import slsqp

SAMPLES, STEPS = 12, 20  # designs in the first Latin hypercube, and after it
REACH = 0.5  # of each variable from the start; most shapes farther off are no airfoils
PENALTY = 100.0  # counts for each unit of a constraint's excess
CEILING = 100.0  # counts above the start: what worse designs and failures count as


def ego(task: Task) -> Array:
    """SMT's EGO, with kriging by partial least squares."""
    from smt.applications import EGO
    from smt.design_space import DesignSpace
    from smt.surrogate_models import KPLS

    nodes, turning = task.problem.nodes, task.problem.turning
    searched = np.ones(len(task.start), bool)
    searched[len(searched) - len(turning) :] = [nodes[n].is_free for n in turning]
    box = (task.start + np.array([[-REACH], [REACH]])).clip(task.x_lower, task.x_upper)

    def merit(values: Array) -> float:
        return float(values[0] + PENALTY * np.abs(task.excess(values)).sum())

    worst = merit(task.rans.values(task.start)) + CEILING

    def merit_at(point: Array) -> float:
        x = task.start.copy()
        x[searched] = point
        with suppress(SolveError, InputError):
            return min(merit(task.rans.values(task.trimmed(_nearest_shape(task, x)))), worst)
        return worst

    space = DesignSpace(box.T[searched], seed=0)
    kriging = KPLS(design_space=space, n_comp=2, n_start=2, print_global=False, seed=0)
    first = np.vstack([task.start[searched], space.sample_valid_x(SAMPLES - 1)[0]])
    search = EGO(surrogate=kriging, xdoe=first, n_iter=STEPS, n_start=2, criterion="EI", seed=0)
    search.optimize(lambda points: np.array([[merit_at(point)] for point in points]))
    return task.best()


def _nearest_shape(task: Task, x: Array) -> Array:
    """Those constraints are the same at each fidelity, so this learns nothing of the flow."""
    on_flow = np.array([name.startswith(("point", "lift_spread")) for name in task.names])
    shapes = task.surrogate
    program = replace(
        Program.of(task, shapes),
        values=lambda y: np.append((y - x) @ (y - x) / 2, shapes.values(y)[1:]),
        jacobian=lambda y: np.vstack([y - x, shapes.jacobian(y)[1:]]),
        start=x,
        lower=np.where(on_flow, -np.inf, task.lower),
        upper=np.where(on_flow, np.inf, task.upper),
    )
    return drive(program, slsqp())
