"""The state of a verified search, and the moves that its phases are made of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Array
from omsurrogate.errors import SolveError
from omsurrogate.optimization.budget import Budget
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.local_model import LocalModel
from omsurrogate.optimization.log import Log
from omsurrogate.optimization.outcome import Verdict
from omsurrogate.optimization.proposals import Proposal, Proposer
from omsurrogate.optimization.rule import decide
from omsurrogate.optimization.subproblem import Region
from omsurrogate.optimization.tuning import PHASES, STEPS
from omsurrogate.optimization.verifier import Point, Verifier

_NEGLIGIBLE_DRAG = 1e-4  # of the objective's change over one degree of position


class Slopes(Enum):
    """Which of the solver's gradients the correction has for the centre."""

    NONE = auto()
    NEARBY = auto()
    """Those of the centre before, from which a step of slight gain led here."""
    OWN = auto()


class Tolerance(NamedTuple):
    """The least gain that is worth a check, as a share of the drag.

    Without a shock, the optimum lies in a long, flat valley. The network makes that too short, and
    so promises about half of what is left, and checks there are quick and seldom rejected.
    """

    transonic: float
    subsonic: float


@dataclass(frozen=True)
class State:
    """All that passes from one step to the next, besides the solves in the corrections.

    Attributes
    ----------
    centre
        The last design that was accepted.
    local
        The problem's scales and tolerances there.
    radius
        Of the trust region, in degrees of position.
    failures
        How many checks in a row have failed.
    walls
        Of the `Region`: one for each rejected step whose cause was found.
    """

    centre: Point
    local: LocalModel
    radius: float
    slopes: Slopes = Slopes.NONE
    failures: int = 0
    walls: tuple[Array, ...] = ()


@dataclass(frozen=True)
class Search:
    """What one run works with. Its methods take a `State` and give the next."""

    design: Design
    verifier: Verifier
    proposer: Proposer
    budget: Budget
    log: Log
    tolerance: Tolerance

    def start(self) -> State:
        """Solve the first design. Raises `SolveError` if that fails."""
        self.design.evaluate(self.design.start)
        predicted = self.design.objective()
        state = self._centred_at(self.verifier.verify(self.design.start), STEPS.first_radius)
        violated = state.local.violated(state.centre.responses)
        self.log.add("start", predicted, 0.0, state.centre, violated)
        return state

    def propose(self, state: State) -> Proposal | None:
        """The best step on the corrected model; None if the optimizer lost its way."""
        region = Region(state.radius, state.walls)
        return self.proposer.best(state.centre, state.local, region, self.least_gain(state))

    def check(self, state: State, proposal: Proposal) -> Point | None:
        """Put a proposal to the solver. A failure is logged, and gives None."""
        try:
            near = state.centre if proposal.length <= STEPS.first_radius else None
            return self.verifier.verify(proposal.x, near)
        except (SolveError, om.AnalysisError) as error:
            self.log.add_failure(proposal.objective, proposal.length, str(error))
            return None

    def completed(self, state: State, point: Point) -> State:
        """Solve the nodes that representatives stood for. Raises `SolveError` if one fails."""
        with self.verifier.all_nodes_from(point):
            whole = self.verifier.verify(point.x, point)
        self.log.add(
            "completed", point.objective, 0.0, whole, state.local.violated(whole.responses)
        )
        return replace(state, centre=whole)

    def judge(self, state: State, proposal: Proposal, point: Point | None) -> State:
        """Move and resize the region as `decide` says of a checked step."""
        ratio = -np.inf if point is None else proposal.ratio_at(point)
        accepted, usable, radius = decide(ratio, proposal.length, state.radius)
        if point is None:
            return replace(state, radius=radius, failures=state.failures + 1)
        self.record("accepted" if accepted else "rejected", proposal, point)
        if accepted:
            return replace(self._centred_at(point, radius), walls=state.walls)
        may_wall = self.verifier.has_cheap_adjoints and state.slopes is Slopes.OWN
        wall = self._wall_before(point, proposal) if may_wall else None
        if wall is not None:
            radius, state = (
                STEPS.at_wall * proposal.length,
                replace(state, walls=(*state.walls, wall)),
            )
        # Where slopes are cheap, they say more of the centre than a poor step's values do.
        if not usable or self.verifier.has_cheap_adjoints:
            self.verifier.forget(point)
        return replace(state, radius=radius, failures=0)

    def with_slopes(self, state: State, multipliers: Array | None) -> State | None:
        """Solve the centre's adjoints. None if the budget has no room for them and a next step."""
        if not self._learn_slopes(state.centre, multipliers):
            return None
        return replace(state, local=self._local_model(state.centre), slopes=Slopes.OWN)

    def record(self, verdict: Verdict, proposal: Proposal, point: Point) -> None:
        violated = proposal.local.violated(point.responses)
        self.log.add(verdict, proposal.objective, proposal.length, point, violated)

    def affords(self, checks: int, adjoints: int = 0) -> bool:
        """It keeps room to solve every node at the end."""
        return self.budget.allows(checks * self.verifier.flows + adjoints + self.verifier.unsolved)

    def objective_size(self, state: State) -> float:
        """What gains in the objective are measured against. No offset changes it.

        It is what the sections' drag adds to the objective at the centre. For an objective that
        does not depend on drag, it is the objective's change over one degree of position.
        """
        of_drag, slope = self.verifier.drag_share(state.centre), float(state.local.scales[0])
        return of_drag if of_drag > _NEGLIGIBLE_DRAG * slope else slope

    def least_gain(self, state: State) -> float:
        """A step that promises less is not worth a check."""
        share = self.tolerance.subsonic if state.centre.is_subsonic else self.tolerance.transonic
        return share * self.objective_size(state)

    def _learn_slopes(self, point: Point, multipliers: Array | None) -> bool:
        for fewest in (False, True):
            wanted = self.verifier.adjoints_for(point, multipliers, fewest)
            if self.affords(1 + PHASES.spare_checks, adjoints=len(wanted)):
                self.verifier.learn_slopes(point, wanted)
                return True
        return False

    def _wall_before(self, point: Point, proposal: Proposal) -> Array | None:
        """A plane through the centre, which keeps later steps from what spoiled this one.

        A step is most often rejected because it formed a shock, and only one direction among many
        does that. The solver's slope of the Lagrangian at the ``point``, less the predicted one,
        is that direction. Closing it spares the others a smaller radius.
        """
        self.verifier.learn_moves(point)
        if not self._learn_slopes(point, proposal.multipliers):
            return None
        self.verifier.return_to(point)
        normal = proposal.multipliers @ (self.design.jacobian() - proposal.jacobian)
        is_ahead = normal @ (point.x - proposal.centre.x) > 0
        return np.append(normal, normal @ proposal.centre.x) if is_ahead else None

    def _centred_at(self, point: Point, radius: float) -> State:
        self.verifier.learn_moves(point)
        return State(point, self._local_model(point), radius)

    def _local_model(self, point: Point) -> LocalModel:
        self.verifier.return_to(point)
        slopes = self.design.jacobian()
        return LocalModel(self.design, point.x, point.shifts, slopes, len(point.observations))
