"""What came of a drag problem."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field

import numpy as np

from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.source import Source
from omsurrogate.geometry import measures
from omsurrogate.optimization.drag.problem import DragProblem
from omsurrogate.optimization.outcome import Cost, Outcome


@dataclass(frozen=True, eq=False)
class Recheck:
    """The optimum as solved again, on a finer mesh or by another program; or why that failed."""

    recipe: str
    points: list[Analysis]
    cost: Cost
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class DragResult:
    """An `Analysis` for each point. ``outcome`` is None if no solver checked it."""

    problem: DragProblem
    baseline: list[Analysis]
    optimum: list[Analysis]
    source: Source
    outcome: Outcome | None = field(default=None, repr=False)
    fine: Recheck | None = None
    confirmation: Recheck | None = None

    @property
    def feasible(self) -> bool:
        return self.outcome is None or self.outcome.reason != "infeasible"

    @property
    def drag_reduction(self) -> float:
        """As a share of the baseline's weighted drag."""
        return 1 - self.mean(self.optimum, "cd") / self.mean(self.baseline, "cd")

    def mean(self, points: list[Analysis], name: str) -> float:
        """The weighted mean of one of the entries of `Analysis.numbers`; NaN if it is missing."""
        values = [point.numbers()[name] for point in points]
        return float(self.problem.weights @ np.array(values, dtype=float))

    def summary(self) -> dict[str, object]:
        outcome, problem = self.outcome, self.problem
        stated = {"points": [asdict(point) for point in problem.points]}
        return {
            "verified": outcome is not None,
            **self.source.summary(),
            "airfoil": problem.airfoil.name,
            "problem": stated
            | {name: asdict(getattr(problem, name)) for name in ("constraints", "cage")},
            "baseline": self._design(self.baseline),
            "optimum": self._design(self.optimum),
            "drag_reduction": self.drag_reduction,
            "recipe": outcome and outcome.recipe,
            "stopped": outcome.reason if outcome else "unverified",
            **asdict(outcome.cost if outcome else Cost()),
            "failures": outcome.failures if outcome else [],
            "fine": self.fine and self._recheck(self.fine),
            "confirmation": self.confirmation and self._recheck(self.confirmation),
            "checks": [
                {
                    key: value
                    for key, value in vars(check).items()
                    if key not in ("solutions", "cost")
                }
                | asdict(check.cost)
                for check in (outcome.checks if outcome else [])
            ],
        }

    def _design(self, points: list[Analysis]) -> dict[str, object]:
        means = {name: self.mean(points, name) for name in points[0].numbers()}
        return {
            **{name: None if np.isnan(mean) else mean for name, mean in means.items()},
            "verified": points[0].verified,
            "largely_separated": any(point.largely_separated for point in points),
            **measures.summary(points[0].airfoil.section),
            "points": [point.summary() for point in points],
        }

    def _recheck(self, again: Recheck) -> dict[str, object]:
        found = self._design(again.points) if again.points else {}
        return {"recipe": again.recipe, "failure": again.failure, **asdict(again.cost), **found}
