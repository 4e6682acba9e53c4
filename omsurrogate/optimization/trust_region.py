"""The search: step on the corrected surrogate, check with the solver, accept or reject.

Inside the model's domain, the first step is a leap to the model's own optimum, with no adjoint. If
that falls well short of its promise it may have passed a jump, so a shorter one is tried once.
Before each further step, one adjoint for each flow gives the slope of the Lagrangian at the best
design. The search ends when no step promises the tolerance on those slopes. Inside the domain, the
slopes from before the last step will do if that step promised under `LAST_STEP` tolerances.

A step is accepted if the solver finds at least `ACCEPT_RATIO` of the gain in merit that the
corrected model predicted. The radius grows after a long step with a ratio above `GROW_RATIO`. It
shrinks after a ratio below `SHRINK_RATIO`, and after a failed solve. Rejected solves still improve
the correction, unless their ratio is below `CLIFF_RATIO`: beside a shock-free design the flow can
jump to a second solution, and a smooth correction fitted across that jump is wrong on both sides.
"""

from __future__ import annotations

import numpy as np
import openmdao.api as om

from omsurrogate.errors import SolveError
from omsurrogate.optimization.budget import Budget
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.local_model import LocalModel
from omsurrogate.optimization.log import Log
from omsurrogate.optimization.outcome import Outcome, Reason, Verdict
from omsurrogate.optimization.proposals import Proposal, Proposer
from omsurrogate.optimization.verifier import Point, Verifier

ACCEPT_RATIO = 0.02
SHRINK_RATIO = 0.25
GROW_RATIO = 0.7
CLIFF_RATIO = -1.0
JUMP = 0.05  # of the drag: the least that a leap loses by passing one
NEGLIGIBLE_DRAG = 1e-4  # of the objective's change over one degree of position
LAST_STEP = 4.0
SHRINK, GROW, SECOND_LEAP = 0.4, 1.6, 0.75
LEAP_RADIUS, FIRST_RADIUS, MAX_RADIUS, MIN_RADIUS = 8.0, 1.0, 4.0, 5e-3  # degrees of position
MAX_FAILURES_IN_A_ROW = 4
MAX_RESTORATIONS, FIRST_RETREAT = 6, 0.03
KEPT_FOR_RESTORATION = 2  # checks of the budget


class TrustRegion:
    """One run of the search. Raises `SolveError` if the starting design cannot be solved."""

    _centre: Point
    _local: LocalModel

    def __init__(
        self, design: Design, verifier: Verifier, proposer: Proposer, budget: Budget, log: Log
    ) -> None:
        self._design, self._verifier, self._proposer = design, verifier, proposer
        self._budget, self._log = budget, log
        self._sloped: set[Point] = set()
        self._leapt = False

        self._start = x = design.start.clip(design.x_lower, design.x_upper)
        design.evaluate(x)
        predicted = design.objective()
        self._move_to(verifier.verify(x))
        log.add("start", predicted, 0.0, self._centre, self._local.violated(self._centre.responses))
        self._leaping = self._centre.margin >= 0
        self._radius = LEAP_RADIUS if self._leaping else FIRST_RADIUS

    def run(self, tolerance: float) -> Outcome:
        """Search, restore the constraints, and leave the model at the best verified design."""
        conflict = self._proposer.conflict(self._centre, self._local)
        reason: Reason = "infeasible"
        if not conflict:
            reason = self._search(tolerance)
            # An earlier feasible design is still the answer, but is not where the search ended.
            if not self._restore() and reason == "converged":
                reason = "solves_failing" if self._affords(1) else "budget"
        best = self._log.best_feasible()
        self._verifier.finish_at(best or self._centre)
        reason = reason if best else "infeasible"
        return self._log.outcome(reason, best or self._centre, conflict, self._design)

    def _search(self, tolerance: float) -> Reason:
        failures, settling = 0, False
        if not self._leaping:
            self._learn(None)
        while self._affords(1 + KEPT_FOR_RESTORATION * (not self._leaping)):
            least_gain = tolerance * self._size
            proposal = self._proposer.best(self._centre, self._local, self._radius, least_gain)
            if proposal is None or (self._leaping and proposal.margin < 0):
                if self._radius < MIN_RADIUS:
                    return "search_failing"
                # The optimizer lost its way, or left the domain. A smaller region is easier.
                self._radius = SHRINK * self._radius
                self._leaping &= self._radius > FIRST_RADIUS
                continue
            if proposal.gain <= least_gain or self._radius < MIN_RADIUS:
                if self._centre in self._sloped or (settling and self._centre.margin >= 0):
                    return "solves_failing" if failures else "converged"
                self._end_leap()
                if not self._learn(proposal):
                    break
                continue
            if not self._leaping and self._centre not in self._sloped and self._learn(proposal):
                continue

            point = self._check(proposal)
            if self._leaping and point and self._leap_again(proposal, point):
                continue
            slight = proposal.gain < LAST_STEP * least_gain and not self._proposer.cuts_short
            settling = slight and self._centre in self._sloped
            self._judge(proposal, point)
            failures = 0 if point else failures + 1
            if failures == MAX_FAILURES_IN_A_ROW:
                return "solves_failing"
            self._end_leap()
        return "budget"

    def _leap_again(self, proposal: Proposal, point: Point) -> bool:
        """Reject the first leap, and shorten the next, if it missed its promise as by a jump."""
        missed = proposal.gain - proposal.gain_to(point.responses)
        if self._leapt or _ratio(proposal, point) >= GROW_RATIO or missed < JUMP * self._size:
            return False
        self._record("rejected", proposal, point)
        self._verifier.forget(point)
        self._leapt, self._radius = True, SECOND_LEAP * proposal.length
        return True

    def _judge(self, proposal: Proposal, point: Point | None) -> None:
        """Move and resize the region by a step's ratio."""
        ratio = _ratio(proposal, point)
        if ratio < SHRINK_RATIO:
            self._radius = SHRINK * min(self._radius, proposal.length)
        elif ratio > GROW_RATIO:
            self._radius = min(max(self._radius, GROW * proposal.length), MAX_RADIUS)
        if point is None:
            return
        self._record("accepted" if ratio >= ACCEPT_RATIO else "rejected", proposal, point)
        if ratio >= ACCEPT_RATIO:
            self._move_to(point)
        elif ratio < CLIFF_RATIO:
            self._verifier.forget(point)

    def _restore(self) -> bool:
        """Step onto the constraints, without adjoints. True if that ends near the search's end.

        A step that fails, or leads farther from them, has met a jump. The next one then starts
        from a little way back toward the first design, and from farther back each time.
        """
        retreat = farthest = 0.0
        for _ in range(MAX_RESTORATIONS):
            centre, local = self._centre, self._local
            if self._log.is_feasible(centre) or not self._affords(1):
                break
            back = self._start - centre.x
            origin = centre.x + back * min(retreat / max(local.length(back), MIN_RADIUS), 1)
            proposal = self._proposer.nearest(centre, local, FIRST_RADIUS + retreat, origin)
            if proposal is None or local.violated(proposal.responses):
                break
            point = self._check(proposal)
            if (
                point
                and local.distance(point.responses)
                < local.distance(centre.responses) + retreat / 10
            ):
                self._record("restored", proposal, point)
                self._centre, retreat = point, 0.0
                continue
            if point:
                self._record("rejected", proposal, point)
                self._verifier.forget(point)
            retreat = farthest = max(FIRST_RETREAT, 4 * farthest)
        return farthest <= FIRST_RETREAT and self._log.is_feasible(self._centre)

    def _move_to(self, point: Point) -> None:
        self._centre = point
        self._verifier.learn_moves(point)
        self._rescale()

    def _learn(self, last: Proposal | None) -> bool:
        """Solve the centre's adjoints if they are new. False if the budget has no room for them."""
        if self._centre not in self._sloped:
            wanted = self._verifier.adjoints_for(self._centre, last.multipliers if last else None)
            if not self._budget.allows(
                len(wanted) + (1 + KEPT_FOR_RESTORATION) * self._verifier.flows
            ):
                return False
            self._verifier.learn_slopes(self._centre, wanted)
            self._sloped.add(self._centre)
            self._rescale()
        return True

    def _rescale(self) -> None:
        centre = self._centre
        self._verifier.return_to(centre)
        self._local = LocalModel(self._design, centre.x, centre.shifts, self._design.jacobian())

    def _end_leap(self) -> None:
        if self._leaping:
            self._leaping, self._radius = False, min(self._radius, FIRST_RADIUS)

    @property
    def _size(self) -> float:
        """What gains in the objective are measured against. No offset changes it.

        It is what the sections' drag adds to the objective at the centre. For an objective that
        does not depend on drag, it is the objective's change over one degree of position.
        """
        worth, slope = self._verifier.worth_of_drag(self._centre), float(self._local.scales[0])
        return worth if worth > NEGLIGIBLE_DRAG * slope else slope

    def _affords(self, checks: int) -> bool:
        return self._budget.allows(checks * self._verifier.flows)

    def _record(self, verdict: Verdict, proposal: Proposal, point: Point) -> None:
        violated = self._local.violated(point.responses)
        self._log.add(verdict, proposal.objective, proposal.length, point, violated)

    def _check(self, proposal: Proposal) -> Point | None:
        try:
            return self._verifier.verify(proposal.x, self._centre)
        except (SolveError, om.AnalysisError) as error:
            self._log.add_failure(proposal.objective, proposal.length, str(error))
            return None


def _ratio(proposal: Proposal, point: Point | None) -> float:
    """The gain that the solver found, over the gain that was predicted."""
    return -np.inf if point is None else proposal.gain_to(point.responses) / proposal.gain
