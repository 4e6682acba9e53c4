"""What a verified optimization did, and why it stopped."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.ledger import Ledger

Verdict = Literal["start", "accepted", "rejected", "failed", "restored", "completed"]
Reason = Literal["converged", "budget", "solves_failing", "search_failing", "infeasible"]


class ConstraintValue(NamedTuple):
    """A constraint's value at a result, between its limits. None stands for no limit."""

    name: str
    lower: float | None
    value: float
    upper: float | None


@dataclass(frozen=True)
class Cost:
    """What a run has spent on CFD. Failed solves count too.

    Attributes
    ----------
    flow_solves, adjoint_solves, cpu_seconds
        The number of each kind of solve, and the processor time of all of them.
    reused
        How many of those solves an earlier run had stored, so that they were not run again.
    """

    flow_solves: int = 0
    adjoint_solves: int = 0
    cpu_seconds: float = 0.0
    reused: int = 0

    @classmethod
    def of(cls, ledger: Ledger) -> Cost:
        return cls(ledger.flow_solves, ledger.adjoint_solves, ledger.cpu_seconds, ledger.reused)

    @property
    def solves(self) -> int:
        return self.flow_solves + self.adjoint_solves


@dataclass(frozen=True)
class Check:
    """One design that was put to the solver. Objectives are in the user's units.

    Attributes
    ----------
    number
        From 0, which is the starting design.
    verdict
        ``start``, ``accepted``, ``rejected``, ``failed``, ``restored`` for a last step onto the
        constraints, or ``completed`` for solving the nodes that representatives stood for.
    predicted, verified
        The objective by the corrected surrogate and by the solver. The second is None if the solve
        failed, and ``failure`` then says why.
    estimate
        Takes the place of ``verified`` where only the representatives of some nodes were solved.
    violated
        The constraints that the solver's values do not meet.
    step
        Its distance from the design before, in degrees of position.
    solutions
        By the path of each `SurrogateAero`. One with ``num_nodes`` has ``path[0]``, ``path[1]``...
    cost
        Of the run up to here.
    """

    number: int
    verdict: Verdict
    predicted: float
    verified: float | None
    violated: list[str]
    step: float
    cost: Cost
    solutions: dict[str, Solution] = field(repr=False)
    failure: str | None = None
    estimate: float | None = None

    @property
    def objective(self) -> float | None:
        """As it was verified, or else estimated."""
        return self.estimate if self.verified is None else self.verified

    @property
    def largely_separated(self) -> bool:
        """Whether any of its flows is."""
        return any(solution.largely_separated for solution in self.solutions.values())

    def __str__(self) -> str:
        how = "estimated" if self.verified is None else "verified"
        found = self.failure if self.objective is None else f"{how} {self.objective:.6g}"
        verdict = self.verdict + ", largely separated" * self.largely_separated
        return f"check {self.number}: predicted {self.predicted:.6g}, {found}, {verdict}"


@dataclass(frozen=True)
class Outcome:
    """How a run of `VerifiedDriver` ended.

    Attributes
    ----------
    reason
        ``converged``, ``budget``, ``solves_failing``, ``search_failing`` or ``infeasible``.
        `message` explains it.
    best, checks
        The check whose design the model was left at, and all of them in order.
    cost
        Of the whole run.
    conflict
        The names of constraints and bounds that were found to rule each other out.
    recipe, failures
        The solver's recipe, and a line of text for each of its solves that failed.
    objective, constraints
        The objective's name, and each constraint's value at the best design.
    """

    reason: Reason
    best: Check
    checks: list[Check] = field(repr=False)
    cost: Cost
    conflict: list[str]
    recipe: str
    failures: list[str]
    objective: str
    constraints: list[ConstraintValue] = field(repr=False)

    @property
    def message(self) -> str:
        if self.conflict:
            return (
                f"No design can meet {' together with '.join(self.conflict)}. Relax one of these."
            )
        return {
            "converged": "The corrected model sees no further gain above the tolerance.",
            "budget": "The budget ran out; a larger one may gain more.",
            "solves_failing": "The solver failed on the steps tried from the best design.",
            "search_failing": "The optimizer found no usable step, even in a very small region. "
            "Check that the model runs, and that its derivatives are right, near this design.",
            "infeasible": f"No design was found that meets {', '.join(self.best.violated)}. "
            "Relax the constraints, widen the bounds, or raise the budget.",
        }[self.reason]
