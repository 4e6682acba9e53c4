"""What came of a design problem."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace

import numpy as np

from omsurrogate.analysis.off_design import OffDesign
from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.source import Source
from omsurrogate.cfd.solver import Solver
from omsurrogate.geometry import measures
from omsurrogate.geometry.cst import CST
from omsurrogate.optimization.case.constraints import without_reversals
from omsurrogate.optimization.case.limits import limits_of
from omsurrogate.optimization.case.objectives import CL_MAX
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.shapes import Bumps
from omsurrogate.optimization.outcome import ConstraintValue, Cost, Outcome
from omsurrogate.surrogate.model import Model

CST_COUNT = 12  # coefficients of each surface in a result, unless the problem itself has more


@dataclass(frozen=True, eq=False)
class Recheck:
    """The optimum as solved again, on a finer mesh or by another program; or why that failed."""

    recipe: str
    points: list[Analysis]
    cost: Cost
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class DesignResult:
    """An `Analysis` for each of the problem's nodes. With no solver, ``outcome`` is None."""

    problem: DesignProblem
    baseline: list[Analysis]
    optimum: list[Analysis]
    source: Source
    outcome: Outcome | None = field(default=None, repr=False)
    fine: Recheck | None = None
    confirmation: Recheck | None = None
    off_design: OffDesign | None = field(default=None, repr=False)

    @property
    def feasible(self) -> bool:
        return self.outcome is None or self.outcome.reason != "infeasible"

    @property
    def drag_reduction(self) -> float:
        """As a share of the baseline's weighted drag."""
        return 1 - self.mean(self.optimum, "cd") / self.mean(self.baseline, "cd")

    @property
    def design_node(self) -> int:
        """The number of the first node of the operating point that has the greatest weight.

        Points that are clean come before all others, since they have the most to lose.
        """
        problem = self.problem
        weighted = [point for point in problem.points if point.weight]
        heaviest = max(weighted, key=lambda p: (p.flow(0.0).is_clean, p.weight)).describe()
        return [node.point.describe() for node in problem.nodes].index(heaviest)

    def with_off_design(self, model: Model, solver: Solver | None = None) -> DesignResult:
        """Compare the two sections around the `design_node`, by ``solver`` or else the model."""
        at_design, ends = self.optimum[self.design_node], (self.baseline[-1], self.optimum[-1])
        low_speed, stalls = at_design.flow if self.problem.objective is CL_MAX else None, None
        if self.problem.nodes[-1].for_cl_max:
            low_speed, stalls = ends[1].flow, ends if self.outcome else None
        found = OffDesign.of(model, solver, self.baseline[0].airfoil, at_design, low_speed, stalls)
        return replace(self, off_design=found)

    def is_largely_separated(self, points: list[Analysis]) -> bool:
        """Whether any of these flows is, other than one that is there to find Clmax."""
        pairs = zip(points, self.problem.nodes, strict=True)
        return any(point.largely_separated and not node.for_cl_max for point, node in pairs)

    def constraint_values(self) -> list[ConstraintValue]:
        """Each limit of the problem, with the optimum's value."""
        problem, section, rows = self.problem, self.optimum[0].airfoil.section, []
        for number, node in enumerate(problem.nodes):
            found = self.optimum[number]
            values = found.numbers() | {"cp": found.cp.min()}
            at = f", point {number + 1}" if len(problem.nodes) > 1 else ""
            for output, lower, upper in limits_of(problem, node, self.baseline[number]):
                label = "Clmax" if node.for_cl_max else output.capitalize() + at
                rows.append(ConstraintValue(label, lower, float(values[output] or 0), upper))
        for bound in problem.bounds:
            label = bound.name.replace("_", " ").capitalize()
            rows.append(ConstraintValue(label, bound.lower, bound.value(section), bound.upper))
        if problem.constraints.no_reversals:
            least = (
                without_reversals(problem.start.section) @ measures.curvature(section).ravel()
            ).min()
            rows.append(ConstraintValue("Least margin to a reversal of curvature", 0, least, None))
        return rows

    def mean(self, points: list[Analysis], name: str) -> float:
        """The weighted mean of one of the entries of `Analysis.numbers`; NaN if it is missing."""
        values = np.array([point.numbers()[name] for point in points], dtype=float)
        weights = self.problem.weights
        return float(weights[weights > 0] @ values[weights > 0])

    def summary(self) -> dict[str, object]:
        outcome, problem = self.outcome, self.problem
        stated = {"objective": problem.objective.name, "points": list(map(asdict, problem.points))}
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
            "off_design": self.off_design and self.off_design.summary(),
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
        section, shape = points[0].airfoil.section, self.problem.cage
        cst = CST.fitted_to(section, max(shape.count if isinstance(shape, Bumps) else 0, CST_COUNT))
        means = {name: self.mean(points, name) for name in points[0].numbers()}
        return {
            **{name: None if np.isnan(mean) else mean for name, mean in means.items()},
            "objective": self.problem.figure(points),
            "cl_max": points[-1].cl if self.problem.nodes[-1].for_cl_max else None,
            "verified": points[0].verified,
            "largely_separated": self.is_largely_separated(points),
            **measures.summary(section),
            "cst": {name: np.asarray(value).tolist() for name, value in cst._asdict().items()},
            "points": [point.summary() for point in points],
        }

    def _recheck(self, again: Recheck) -> dict[str, object]:
        found = self._design(again.points) if again.points else {}
        return {"recipe": again.recipe, "failure": again.failure, **asdict(again.cost), **found}
