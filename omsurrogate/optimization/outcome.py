"""What a verified optimization did, and why it stopped."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from omsurrogate.cfd.flow import Solution

Verdict = Literal["start", "accepted", "rejected", "failed", "restored"]
Reason = Literal["converged", "max_checks", "solves_failing", "search_failing", "infeasible"]


@dataclass(frozen=True)
class Check:
    """One design that was put to the solver. Objectives are in the user's units.

    Attributes
    ----------
    verified
        None if the solve failed; ``failure`` then says why.
    violated
        The constraints that the solver's values do not meet.
    step
        Its distance from the design before, in degrees of position.
    solutions
        By the path of each `SurrogateAero`.
    flow_solves, adjoint_solves
        Running totals.
    """

    number: int
    verdict: Verdict
    predicted: float
    verified: float | None
    violated: list[str]
    step: float
    flow_solves: int
    adjoint_solves: int
    solutions: dict[str, Solution] = field(repr=False)
    failure: str | None = None

    def __str__(self) -> str:
        found = self.failure if self.verified is None else f"verified {self.verified:.6g}"
        return f"check {self.number}: predicted {self.predicted:.6g}, {found}, {self.verdict}"


@dataclass(frozen=True)
class Outcome:
    """``best`` is the check whose design the model was left at."""

    reason: Reason
    best: Check
    checks: list[Check] = field(repr=False)
    flow_solves: int
    adjoint_solves: int
    cpu_seconds: float

    @property
    def message(self) -> str:
        return {
            "converged": "The corrected model sees no further gain above the tolerance.",
            "max_checks": "The limit on checks was reached; more of them may gain more.",
            "solves_failing": "The solver failed on the steps tried from the best design.",
            "search_failing": "The optimizer found no usable step, even in a very small region. "
            "Check that the model runs, and that its derivatives are right, near this design.",
            "infeasible": f"No design was found that meets {', '.join(self.best.violated)}. "
            "Relax the constraints, or widen the bounds.",
        }[self.reason]
