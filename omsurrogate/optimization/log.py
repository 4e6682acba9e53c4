"""The record of a run's checks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from omsurrogate.cfd.ledger import Ledger
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.outcome import Check, Cost, Outcome, Reason, Verdict
from omsurrogate.optimization.verifier import Point


class Log:
    """Numbers the checks, adds their cost so far, and passes each to ``on_check``."""

    def __init__(self, ledger: Ledger, on_check: Callable[[Check], None]) -> None:
        self._ledger, self._on_check = ledger, on_check
        self._checks: list[Check] = []
        self._solved: dict[Point, Check] = {}

    def add(
        self, verdict: Verdict, predicted: float, step: float, point: Point, violated: list[str]
    ) -> None:
        found = point.objective, violated, step, Cost.of(self._ledger), point.solutions
        check = Check(len(self._checks), verdict, predicted, *found)
        if not point.is_complete:
            check = replace(check, verified=None, estimate=point.objective)
        self._solved[point] = self._append(check)

    def add_failure(self, predicted: float, step: float, failure: str) -> None:
        cost = Cost.of(self._ledger)
        self._append(
            Check(len(self._checks), "failed", predicted, None, [], step, cost, {}, failure)
        )

    def is_feasible(self, point: Point) -> bool:
        """As it was judged when it was checked. The tolerances shift a little between designs."""
        return not self._solved[point].violated

    def feasible(self, complete: bool) -> list[Point]:
        """The best first, of those at which every node was solved, or else of the others."""
        points = [p for p in self._solved if self.is_feasible(p) and p.is_complete == complete]
        return sorted(points, key=lambda point: point.responses[0])

    def outcome(self, reason: Reason, best: Point, conflict: list[str], design: Design) -> Outcome:
        ledger = self._ledger
        found = self._solved[best], self._checks, Cost.of(ledger), conflict
        stated = design.objective_name, design.constraint_values(best.responses)
        return Outcome(reason, *found, str(ledger.recipe), list(ledger.failures), *stated)

    def _append(self, check: Check) -> Check:
        self._checks.append(check)
        self._on_check(check)
        return check
