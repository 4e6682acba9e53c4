"""Run one method on one problem, and check what it returns."""

from __future__ import annotations

import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.benchmark.meter import OutOfBudgetError, Spent
from omsurrogate.benchmark.methods import Method
from omsurrogate.benchmark.problems import reference
from omsurrogate.benchmark.task import FEASIBLE, Setting, Task
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.errors import InputError, OmsurrogateError, SolveError

NEAR = 0.01
"""A design that misses no constraint by more counts toward arrival, with its ``charge``."""
_ROUNDING = 1e-6  # of a variable, past its bound


@dataclass(frozen=True)
class Solved:
    """A design as the solver has it.

    Attributes
    ----------
    objective
        In the problem's own units.
    violation
        The most that it misses a constraint by, in the task's scaling.
    charge
        The counts that it has gained by missing them, from the reference's multipliers.
    spent
        By the method, up to this design.
    """

    objective: float
    violation: float
    charge: float
    spent: Spent

    @property
    def is_feasible(self) -> bool:
        return self.violation <= FEASIBLE


@dataclass(frozen=True)
class Trial:
    """What came of one method on one problem.

    Attributes
    ----------
    count
        The change of the objective that is one count worse.
    ended
        ``returned``, ``budget``, or ``failed`` with a ``failure`` and no ``result``.
    x, result
        The method's design, and the suite's own solve of it from the free stream.
    history
        Each design that the method solved at the ``rans`` fidelity, or noted.
    """

    problem: str
    method: str
    count: float
    ended: Literal["returned", "budget", "failed"]
    failure: str | None
    spent: Spent
    x: list[float] | None
    result: Solved | None
    history: list[Solved]

    def gap(self, design: Solved) -> float:
        """In counts above the reference, with the design's charge."""
        return (design.objective - reference(self.problem).objective) / self.count + design.charge

    def way(self) -> list[Solved]:
        """The history and then the result, as far as they are `NEAR` the constraints."""
        designs = [*self.history, *filter(None, [self.result])]
        return [design for design in designs if design.violation <= NEAR]

    def arrival(self) -> Spent | None:
        """What it had spent when it first came within a count of the reference, if it did."""
        return next((design.spent for design in self.way() if self.gap(design) <= 1), None)


def run_trial(setting: Setting, name: str, method: Method, budget: int) -> Trial:
    """``budget`` is the number of solves for each of the problem's flows.

    A method that raises an error, or returns no design that can be solved, gives a failed trial.
    """
    task = Task(setting, budget)
    ended: Literal["returned", "budget", "failed"] = "returned"
    x = result = failure = None
    try:
        returned = method(task)
    except OutOfBudgetError:
        returned, ended = task.best(), "budget"
    except Exception as error:  # a user's method may raise anything, and the others still run
        failure = _in_words(error)
    spent, judge = task.meter.spent(), _Judge(setting)
    if failure is None:
        try:
            x = judge.within_bounds(returned)
            result = judge.solved(x, None, spent)
        except (InputError, SolveError) as error:
            failure = f"What it returned is no result. {error}"
    history = []
    for visit in task.history:
        with suppress(SolveError):
            history.append(judge.solved(*visit))
    facts = "failed" if failure else ended, failure, spent, None if x is None else x.tolist()
    return Trial(setting.name, name, setting.count, *facts, result, history)


class _Judge:
    """Has a solver and functions of its own, so that it takes nothing from the method."""

    def __init__(self, setting: Setting) -> None:
        self._count = setting.count
        self._functions = setting.solved_by(Ledger(setting.solvers["rans"]), lambda x, values: None)
        self._multipliers = np.array(reference(setting.name).multipliers)

    def within_bounds(self, returned: object) -> Array:
        x, design = self._functions.as_design(returned), self._functions.design
        if (outside := np.abs(x - x.clip(design.x_lower, design.x_upper)) > _ROUNDING).any():
            raise InputError(f"Variable {outside.argmax()} is outside its bounds.")
        return x

    def solved(self, x: Array, values: Array | None, spent: Spent) -> Solved:
        values = self._functions.values(x) if values is None else values
        excess = self._functions.design.excess(values)
        charge = (self._multipliers * excess).clip(min=0).sum()
        violation = np.abs(excess).max(initial=0)
        return Solved(float(values[0] * self._count), float(violation), float(charge), spent)


def _in_words(error: Exception) -> str:
    if isinstance(error, OmsurrogateError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno})"
