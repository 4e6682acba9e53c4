"""One problem, as a method is given it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import openmdao.api as om
from numpy.typing import ArrayLike

from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.benchmark.functions import AdjointAero, Functions
from omsurrogate.benchmark.meter import Meter, Spent
from omsurrogate.benchmark.problems import PROBLEMS
from omsurrogate.cfd.builtin.stall import forget_flows
from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.recipe import Level, Physics
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.variables import COUNT
from omsurrogate.components.aero import AeroComponent
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.assembly import SHAPE_UNIT, assemble
from omsurrogate.optimization.case.case_file import read_case
from omsurrogate.optimization.case.flows import analyses
from omsurrogate.optimization.case.objectives import CL_MAX, TARGET_CP
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.response import Response

FIDELITIES: dict[str, tuple[Physics, Level]] = {
    "euler": ("euler", "standard"),
    "coarse": ("rans", "coarse"),
    "rans": ("rans", "standard"),
}
"""The physics and the mesh of each."""
FEASIBLE = 5e-4
"""The most that a feasible design may miss a constraint by, in the scaling of `Task.lower`."""
_COUNTS = {CL_MAX: 0.01, TARGET_CP: 0.002}  # of the objectives that no drag enters


@dataclass(frozen=True, eq=False)
class Setting:
    """What all methods share on one problem. Solving its ``baseline`` is charged to none."""

    name: str
    problem: DesignProblem
    baseline: list[Analysis]
    model: Model
    solvers: Mapping[str, Solver]

    @classmethod
    def of(cls, name: str, model: Model, solvers: Mapping[str, Solver]) -> Setting:
        """``solvers`` has one for each of the `FIDELITIES`."""
        problem = read_case(PROBLEMS[name])
        baseline = analyses(problem, problem.airfoil, model, solvers["rans"])
        # The first derivatives in a process load code, which no method should be timed for.
        solvers["rans"].gradient(cast(Solution, baseline[0].solution), {"cl": 1.0})
        flows = {name: np.array([value]) for name, value in baseline[0].flow.inputs.items()}
        Response(model, [problem.airfoil.section], flows).derivatives(["cd"])
        return cls(name, problem, baseline, model, solvers)

    @property
    def count(self) -> float:
        """The change in the objective that one more count of the baseline's drag makes."""
        problem = self.problem
        if problem.objective in _COUNTS:
            return float(np.copysign(_COUNTS[problem.objective], problem.objective.usual))
        worse = [replace(one, cd=one.cd + COUNT) for one in self.baseline]
        return problem.figure(worse) - problem.figure(self.baseline)

    def assemble(self, new_aero: Callable[..., AeroComponent]) -> om.Problem:
        """With its objective in counts."""
        setup = assemble(self.problem, self.baseline, new_aero)
        setup.model.set_objective_options(self.problem.objective.name, ref=self.count, ref0=0.0)
        return setup

    def solved_by(self, solver: Solver, on_values: Callable[[Array, Array], None]) -> Functions:
        return Functions(partial(self.assemble, partial(AdjointAero, solver=solver)), on_values)


class Visit(NamedTuple):
    """A design on a method's way. Its ``values`` are None if the method only `Task.note`d it."""

    x: Array
    values: Array | None
    spent: Spent


class Task:
    """Find the ``x`` within its bounds whose objective is least and whose constraints hold.

    Attributes
    ----------
    name, problem, setting
        The problem's name, its `DesignProblem`, and its solved baseline.
    start, x_lower, x_upper
        The baseline's variables, and their bounds: the shape's in fiftieths of the chord, and then
        the alphas that may change, in degrees.
    lower, upper, names
        Of each constraint. A limit may be infinite, and the two are equal for an equality.
    surrogate, euler, coarse, rans : Functions
        At each fidelity. The result is judged by ``rans``. The objective is in counts.
    meter : Meter
    history : list of Visit
    """

    def __init__(self, setting: Setting, budget: int) -> None:
        self.setting, self.name, self.problem = setting, setting.name, setting.problem
        self.history: list[Visit] = []
        predicting = partial(SurrogateAero, model=setting.model, strict=False)
        self.surrogate = Functions(partial(setting.assemble, predicting), self._predicted)
        design = self.surrogate.design
        self.start, self.x_lower, self.x_upper = design.start, design.x_lower, design.x_upper
        self.lower, self.upper, self.names = design.lower, design.upper, design.names
        forget_flows()  # so that no method gains from the one before it
        self.meter = Meter(setting.solvers, budget * len(self.problem.nodes))
        ledgers = self.meter.solvers
        self.rans = setting.solved_by(ledgers["rans"], self._solved)
        self.euler, self.coarse = (
            setting.solved_by(ledgers[name], lambda x, values: None) for name in ("euler", "coarse")
        )

    def excess(self, values: Array) -> Array:
        """How far each constraint is past its limits, with its sign."""
        return self.surrogate.design.excess(values)

    def violation(self, values: Array) -> float:
        return float(np.abs(self.excess(values)).max(initial=0))

    def best(self) -> Array:
        """Of the designs solved by ``rans``: the best feasible one, or the nearest to feasible."""
        solved = [(x, values) for x, values, _ in self.history if values is not None]

        def rank(pair: tuple[Array, Array]) -> tuple[float, float]:
            return max(self.violation(pair[1]), FEASIBLE), pair[1][0]

        return min(solved, key=rank)[0] if solved else self.start

    def note(self, x: ArrayLike) -> None:
        """Add a design to the history. The suite solves it after the run, at no charge."""
        self.history.append(Visit(self.surrogate.as_design(x), None, self.meter.spent()))

    def trimmed(self, x: ArrayLike) -> Array:
        """The same shape, with the alphas at which ``rans`` gives each lift that is held."""
        airfoil, nodes = self.surrogate.airfoil(x), self.problem.nodes
        x, turning = self.surrogate.as_design(x), self.problem.turning
        alphas = dict(zip(turning, x[len(x) - len(turning) :].tolist(), strict=True))
        at = {n: alpha for n, alpha in alphas.items() if nodes[n].is_free}
        found = analyses(self.problem, airfoil, self.setting.model, self.meter.solvers["rans"], at)
        x[len(x) - len(turning) :] = [found[n].flow.alpha for n in turning]
        return x

    def variables(self, airfoil: Airfoil, alphas: Sequence[float]) -> Array:
        """The ``x`` of a section that the problem's variables can make, with each node's alpha."""
        start, cage = self.problem.start, self.problem.cage
        rises = (airfoil.coords - start.coords)[:, 1] / (SHAPE_UNIT * start.section.chord)
        shape = np.linalg.lstsq(cage.basis(start.coords)[:, cage.free], rises, rcond=None)[0]
        x = np.append(shape, np.take(alphas, self.problem.turning))
        return np.asarray(x.clip(self.x_lower, self.x_upper))

    def _predicted(self, x: Array, values: Array) -> None:
        self.meter.predictions += 1

    def _solved(self, x: Array, values: Array) -> None:
        self.history.append(Visit(x, values, self.meter.spent()))
