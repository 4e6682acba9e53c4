"""What a method has spent, and when it has spent too much."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from omsurrogate.cfd.archive import Request
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.solver import Solver
from omsurrogate.errors import OmsurrogateError


class OutOfBudgetError(OmsurrogateError):
    """Ends a method. The suite catches it, and takes the best design that was solved."""


@dataclass(frozen=True)
class Spent:
    """Failed solves count too.

    Attributes
    ----------
    seconds
        On the clock, with all of the method's own work.
    cfd_seconds, flow_solves, adjoint_solves
        The processor time and the number of the solves, at all fidelities together.
    predictions
        The designs that were put to the task's ``surrogate``.
    """

    seconds: float
    cfd_seconds: float
    flow_solves: int
    adjoint_solves: int
    predictions: int


class Meter:
    """Counts what goes through its ``solvers``, from when it is made.

    Attributes
    ----------
    solvers : dict of Ledger
        By fidelity. Each raises `OutOfBudgetError` in place of a solve past the ``budget``.
    budget : int
        The flow and adjoint solves that each fidelity allows.
    """

    def __init__(self, solvers: Mapping[str, Solver], budget: int) -> None:
        self.solvers = {name: _Limited(solver, budget) for name, solver in solvers.items()}
        self.budget, self.predictions = budget, 0
        self._start = time.perf_counter()

    def spent(self) -> Spent:
        ledgers = self.solvers.values()
        return Spent(
            time.perf_counter() - self._start,
            sum(ledger.cpu_seconds for ledger in ledgers),
            sum(ledger.flow_solves for ledger in ledgers),
            sum(ledger.adjoint_solves for ledger in ledgers),
            self.predictions,
        )


class _Limited(Ledger):
    def __init__(self, solver: Solver, budget: int) -> None:
        super().__init__(solver, warm=True)
        self._budget = budget

    def _run(self, request: Request, solve: Callable[[], Any]) -> Any:
        if self.flow_solves + self.adjoint_solves >= self._budget:
            raise OutOfBudgetError(f"The {self._budget} solves of {self.recipe} are spent.")
        return super()._run(request, solve)
