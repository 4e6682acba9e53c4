"""Optimizers on the solver's own adjoints, with warm starts and no surrogate."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from openmdao.core.driver import Driver

from omsurrogate.arrays import Array
from omsurrogate.benchmark.methods.drive import Program, drive
from omsurrogate.benchmark.task import FEASIBLE, Task
from omsurrogate.optimization import optimizers

STALL_DESIGNS, STALL_COUNTS = 10, 0.05


class Scaling(NamedTuple):
    """The counts that the optimizer sees as 1, and the most that a variable may move in a step."""

    unit: float
    step_limit: float = 1.0


# Each unit is among the quickest for SLSQP on the surrogate: see benchmarks/references.py. The step
# limit keeps the first steps from flows that fail to converge, which cost many solves' time.
SCALINGS = {"adodg2": Scaling(10), "naca0012": Scaling(10), "range": Scaling(30)}
SCALINGS |= {"landing": Scaling(1), "turbine": Scaling(1), "subsonic": Scaling(1, 10)}
USUAL_SCALING = Scaling(3)


def slsqp(task: Task) -> Array:
    """SLSQP on the adjoint."""
    return _direct(task, optimizers.slsqp())


def ipopt(task: Task) -> Array:
    """IPOPT on the adjoint."""
    return _direct(task, optimizers.ipopt())


def _direct(task: Task, driver: Driver) -> Array:
    scaling = SCALINGS.get(task.name, USUAL_SCALING)
    drive(Program.of(task, task.rans), driver, *scaling, partial(_has_stalled, task))
    return task.best()


def _has_stalled(task: Task) -> bool:
    """Whether the best feasible design has stopped improving, and no recent one is much lower."""
    solved = [values for _, values, _ in task.history if values is not None]
    before, recent = solved[:-STALL_DESIGNS], solved[-STALL_DESIGNS:]
    feasible = [values[0] for values in before if task.violation(values) <= FEASIBLE]
    best = min(feasible, default=np.inf)
    return bool(min(values[0] for values in recent) > best - STALL_COUNTS)
