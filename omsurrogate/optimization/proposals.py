"""Steps that the corrected model proposes. Finding one takes no solve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import openmdao.api as om
from openmdao.core.driver import Driver

from omsurrogate.arrays import Array
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.local_model import LocalModel
from omsurrogate.optimization.subproblem import Region, best_step
from omsurrogate.optimization.verifier import Point, Verifier

WHOLE_RANGE = 30.0  # degrees of position: a radius that limits no real design
NEAR_MISS = 0.5  # degrees: a constraint on the flow that is missed by less may yet be met


@dataclass(frozen=True, eq=False)
class Proposal:
    """A design, with what the corrected model says of it.

    Attributes
    ----------
    x, responses, jacobian
        In the driver's scaling.
    objective
        In the user's units.
    margin
        The least of the nodes' margins to the edges of their models' domains.
    length
        Of the step from the ``centre``, in degrees of position.
    multipliers
        The weight of each response in the Lagrangian; the objective's is 1.
    penalties
        What the merit adds for a unit of each constraint's excess.
    """

    x: Array
    responses: Array
    jacobian: Array
    objective: float
    margin: float
    length: float
    multipliers: Array
    penalties: Array
    centre: Point
    local: LocalModel

    @property
    def gain(self) -> float:
        """The fall in merit from the centre that the corrected model predicts."""
        return self._gain_to(self.responses)

    def ratio_at(self, point: Point) -> float:
        """The gain that the solver found at this design, over the predicted one."""
        return self._gain_to(point.responses) / self.gain

    def _gain_to(self, responses: Array) -> float:
        merit = self.local.merit
        return merit(self.centre.responses, self.penalties) - merit(responses, self.penalties)


class Proposer:
    """Runs ``optimizer`` on the corrected model, for at most ``iterations`` if that is given."""

    def __init__(
        self, design: Design, verifier: Verifier, optimizer: Driver, iterations: int | None
    ) -> None:
        self._design, self._verifier = design, verifier
        self._optimizer, self._iterations = optimizer, iterations
        self.cuts_short = iterations is not None

    def best(
        self, centre: Point, local: LocalModel, region: Region, least_gain: float
    ) -> Proposal | None:
        """None if the optimizer lost its way. A search is cut short only while it still gains."""
        found = self._propose(centre, local, region, None, self._iterations)
        if self.cuts_short and found is not None and abs(found.gain) <= least_gain:
            found = self._propose(centre, local, region, None, None)
        return found if found is not None and found.gain >= -least_gain else None

    def nearest(
        self, centre: Point, local: LocalModel, radius: float, to: Array
    ) -> Proposal | None:
        """The design nearest ``to`` that meets the constraints, or comes closest to them."""
        return self._propose(centre, local, Region(radius), to, None)

    def conflict(self, centre: Point, local: LocalModel) -> list[str]:
        """The constraints and bounds that no design can meet together; empty if one may.

        The network's word is taken only where it starts in its domain, and for a wide miss.
        """
        if not local.violated(centre.responses):
            return []
        found = self.nearest(centre, local, WHOLE_RANGE, centre.x)
        if found is None or not local.violated(found.responses):
            return []
        involved, names = local.conflict(found.x, found.responses, found.jacobian)
        on_flow = self._verifier.depends_on_flow(centre)[1:][involved].any()
        if on_flow and (centre.margin < 0 or local.distance(found.responses) < NEAR_MISS):
            return []
        return names

    def _propose(
        self,
        centre: Point,
        local: LocalModel,
        region: Region,
        near: Array | None,
        iterations: int | None,
    ) -> Proposal | None:
        design = self._design
        self._verifier.return_to(centre)
        try:
            x = best_step(self._optimizer, design, local, centre, region, near, iterations)
            responses = design.evaluate(x)
        except om.AnalysisError:
            return None
        if not np.isfinite(responses).all():
            return None
        jacobian = design.jacobian()
        multipliers = local.multipliers(x, responses, jacobian)
        penalties = local.penalties(centre.responses, responses, multipliers)
        facts = design.objective(), self._verifier.margin(), local.length(x - centre.x)
        return Proposal(x, responses, jacobian, *facts, multipliers, penalties, centre, local)
