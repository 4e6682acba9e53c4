"""The search: step on the corrected surrogate, check with the solver, accept or reject.

A step is accepted if the solver finds at least `ACCEPT_RATIO` of the gain in merit that the
corrected model predicted. The radius grows after a long step with a ratio above `GROW_RATIO`. It
shrinks after a ratio below `SHRINK_RATIO`, and after a failed solve. Rejected solves still improve
the correction, unless their ratio is below `CLIFF_RATIO`: beside a shock-free design the flow can
jump to a second solution, and a smooth correction fitted across that jump is wrong on both sides.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import openmdao.api as om
from openmdao.core.driver import Driver

from omsurrogate.arrays import Array
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.errors import SolveError
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.local_model import LocalModel
from omsurrogate.optimization.outcome import Check, Outcome, Reason, Verdict
from omsurrogate.optimization.subproblem import best_step
from omsurrogate.optimization.verifier import Point, Verifier

ACCEPT_RATIO = 0.02
SHRINK_RATIO = 0.25
GROW_RATIO = 0.7
CLIFF_RATIO = -1.0
SHRINK, GROW = 0.4, 1.6
FIRST_RADIUS, MAX_RADIUS, MIN_RADIUS = 1.0, 4.0, 5e-3  # degrees of position
MAX_FAILURES_IN_A_ROW = 4
MAX_RESTORATIONS = 6


@dataclass(frozen=True, eq=False)
class _Proposal:
    x: Array
    responses: Array
    objective: float
    length: float
    weights: Array


class TrustRegion:
    """One run of the search. Raises `SolveError` if the starting design cannot be solved."""

    _centre: Point
    _local: LocalModel

    def __init__(
        self, design: Design, ledger: Ledger, optimizer: Driver, on_check: Callable[[Check], None]
    ) -> None:
        self._design, self._ledger = design, ledger
        self._optimizer, self._on_check = optimizer, on_check
        self._verifier = Verifier(design, ledger)
        self._radius = FIRST_RADIUS
        self._checks: list[Check] = []
        self._points: dict[int, Point] = {}
        self._earlier: list[tuple[Point, LocalModel]] = []

        x = design.start.clip(design.x_lower, design.x_upper)
        design.evaluate(x)
        predicted = design.objective()
        self._move_to(self._verifier.verify(x))
        self._log("start", predicted, 0.0, self._centre)

    def run(self, max_checks: int, tolerance: float) -> Outcome:
        """Search, restore the constraints, and leave the model at the best verified design."""
        reason = self._search(max_checks, tolerance)
        restored = self._restore()
        solved = [check for check in self._checks if check.number in self._points]
        feasible = [check for check in solved if not check.violated]
        if feasible:
            best = min(feasible, key=lambda check: self._points[check.number].responses[0])
            # An earlier feasible design is still the answer, but is not where the search ended.
            reason = reason if restored or reason != "converged" else "solves_failing"
        else:
            best = next(check for check in solved if self._points[check.number] is self._centre)
            reason = "infeasible"
        with self._design.recorded():
            self._verifier.return_to(self._points[best.number])
        ledger = self._ledger
        return Outcome(
            reason,
            best,
            self._checks,
            ledger.flow_solves,
            ledger.adjoint_solves,
            ledger.cpu_seconds,
        )

    def _search(self, max_checks: int, tolerance: float) -> Reason:
        failures = 0
        while len(self._checks) <= max_checks:
            proposal = self._propose()
            least_gain = tolerance * self._objective_size()
            gain = -np.inf if proposal is None else self._gain(proposal.responses, proposal)
            if proposal is None or gain < -least_gain:
                if self._radius < MIN_RADIUS:
                    return "search_failing"
                self._radius *= SHRINK  # the optimizer lost its way; a smaller region is easier
                continue
            if gain <= least_gain or self._radius < MIN_RADIUS:
                return "solves_failing" if failures else "converged"

            point = self._check(proposal)
            failures = failures + 1 if point is None else 0
            if failures == MAX_FAILURES_IN_A_ROW:
                return "solves_failing"
            ratio = -np.inf if point is None else self._gain(point.responses, proposal) / gain
            if ratio < SHRINK_RATIO:
                self._radius = SHRINK * min(self._radius, proposal.length)
            elif ratio > GROW_RATIO:
                self._radius = min(max(self._radius, GROW * proposal.length), MAX_RADIUS)
            if point is not None:
                accepted = ratio >= ACCEPT_RATIO
                verdict: Verdict = "accepted" if accepted else "rejected"
                self._log(verdict, proposal.objective, proposal.length, point)
                if accepted:
                    self._move_to(point, adjoints=len(self._checks) <= max_checks)
                elif ratio < CLIFF_RATIO:
                    self._verifier.forget(point)
        return "max_checks"

    def _restore(self) -> bool:
        """Take the shortest steps to the constraints, without adjoints. True if they then hold.

        If a step fails or leads farther from them, the design accepted before is tried instead.
        """
        self._radius = max(self._radius, FIRST_RADIUS / 4)
        for _ in range(MAX_RESTORATIONS):
            if not self._local.violated(self._centre.responses):
                break
            proposal = self._propose(shortest=True)
            if proposal is None or self._local.violated(proposal.responses):
                break
            point = self._check(proposal)
            if point is not None:
                closer = self._local.distance(point.responses) < self._local.distance(
                    self._centre.responses
                )
                verdict: Verdict = "restored" if closer else "rejected"
                self._log(verdict, proposal.objective, proposal.length, point)
                if closer:
                    self._move_to(point, adjoints=False)
                    continue
                self._verifier.forget(point)
            self._earlier = [pair for pair in self._earlier if pair[0] is not self._centre]
            if not self._earlier:
                break
            self._centre, self._local = self._earlier.pop()
        return not self._local.violated(self._centre.responses)

    def _move_to(self, point: Point, adjoints: bool = True) -> None:
        self._centre = point
        if adjoints:
            shifts = self._verifier.learn_slopes(point)
            self._verifier.return_to(point)
            self._local = LocalModel(self._design, point.x, shifts, self._design.jacobian())
            self._earlier.append((point, self._local))

    def _propose(self, shortest: bool = False) -> _Proposal | None:
        """None if the optimizer went where the model cannot be run."""
        design, local, centre = self._design, self._local, self._centre
        self._verifier.return_to(centre)
        try:
            x = best_step(self._optimizer, design, local, centre, self._radius, shortest)
            responses = design.evaluate(x)
        except om.AnalysisError:
            return None
        if not np.isfinite(responses).all():
            return None
        weights = local.merit_weights(centre.responses, responses, design.jacobian())
        return _Proposal(x, responses, design.objective(), local.length(x - centre.x), weights)

    def _gain(self, responses: Array, proposal: _Proposal) -> float:
        before = self._local.merit(self._centre.responses, proposal.weights)
        return before - self._local.merit(responses, proposal.weights)

    def _objective_size(self) -> float:
        """The objective's magnitude in the driver's scaling, without any offset of that scaling."""
        return abs(self._centre.objective * self._design.objective_scaler)

    def _check(self, proposal: _Proposal) -> Point | None:
        try:
            return self._verifier.verify(proposal.x)
        except (SolveError, om.AnalysisError) as error:
            self._log("failed", proposal.objective, proposal.length, None, str(error))
            return None

    def _log(
        self,
        verdict: Verdict,
        predicted: float,
        step: float,
        point: Point | None,
        failure: str | None = None,
    ) -> None:
        check = Check(
            number=len(self._checks),
            verdict=verdict,
            predicted=predicted,
            verified=point.objective if point else None,
            violated=self._local.violated(point.responses) if point else [],
            step=step,
            flow_solves=self._ledger.flow_solves,
            adjoint_solves=self._ledger.adjoint_solves,
            solutions=self._verifier.solutions(point) if point else {},
            failure=failure,
        )
        if point:
            self._points[check.number] = point
        self._checks.append(check)
        self._on_check(check)
