"""A case: one shape in one flow, and what the solver made of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Solution
from omsurrogate.cfd.recipe import Physics, Recipe
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.transition import TURBULENT, USUAL_NCRIT
from omsurrogate.cfd.variables import INPUTS, OUTPUTS
from omsurrogate.errors import Failure, SolveError
from omsurrogate.geometry.airfoil import Airfoil

Split = Literal["train", "validation", "test"]
LOG_LINES = 40  # of a failure's log, from its end


@dataclass(frozen=True, eq=False)
class Case:
    """One row of a data set. An output that the case lacks is None, as all are for a failure.

    Attributes
    ----------
    campaign, index
        The campaign's name, and the case's number in it.
    split, physics, recipe
        What the case is kept for, and the equations and the CFD recipe that solved it.
    name, x, y
        The names of the parent sections, and the points exactly as they were solved.
    mach, alpha, reynolds
        The flow. Alpha is in degrees from the x axis, and the Reynolds number is on the chord.
    cpu_seconds
        What the solve cost.
    cl, cd, cm, cp, separation, cd_friction, cd_pressure, cf
        As in `Solution`. Cases of format 1 lack the last three.
    failure, log
        Why the solve failed, and the end of the solver's output. Both are None if it converged.
    transition, ncrit, xtr_upper, xtr_lower
        As in `Flow` and `Solution`. Cases before format 3 are turbulent, and lack the onsets.
    """

    campaign: str
    index: int
    split: Split
    physics: Physics
    recipe: Recipe
    name: str
    x: Array = field(repr=False)
    y: Array = field(repr=False)
    mach: float
    alpha: float
    reynolds: float
    cpu_seconds: float = 0.0
    cl: float | None = None
    cd: float | None = None
    cm: float | None = None
    cp: Array | None = field(default=None, repr=False)
    separation: float | None = None
    cd_friction: float | None = None
    cd_pressure: float | None = None
    cf: Array | None = field(default=None, repr=False)
    failure: Failure | None = None
    log: str | None = field(default=None, repr=False)
    transition: str = TURBULENT
    ncrit: float = USUAL_NCRIT
    xtr_upper: float | None = None
    xtr_lower: float | None = None

    @property
    def airfoil(self) -> Airfoil:
        """The points, as an `Airfoil`."""
        return Airfoil(np.column_stack([self.x, self.y]), self.name)

    @property
    def flow(self) -> Flow:
        """The conditions, as a `Flow`."""
        return Flow(
            **{name: getattr(self, name) for name in INPUTS},
            transition=self.transition,
            ncrit=self.ncrit,
        )

    @property
    def settled(self) -> bool:
        """False if the machine, not the flow, ended the solve: such a case is run again."""
        return self.failure is None or not self.failure.is_transient


def run_case(
    solver: Solver, airfoil: Airfoil, flow: Flow, campaign: str, index: int, split: Split
) -> Case:
    """Solve one case. A failure is returned as a case too."""
    labels = campaign, index, split, solver.physics, Recipe(solver.recipe)
    try:
        return case_from(solver.solve(airfoil, flow), *labels)
    except SolveError as error:
        log = "\n".join([*error.log.splitlines()[-LOG_LINES:], error.detail])
        case = unsolved(airfoil, flow, *labels)
        return replace(case, cpu_seconds=error.cpu_seconds, failure=error.reason, log=log)


def case_from(
    solution: Solution, campaign: str, index: int, split: Split, physics: Physics, recipe: Recipe
) -> Case:
    """The case that holds a converged solution, with these labels."""
    case = unsolved(solution.airfoil, solution.flow, campaign, index, split, physics, recipe)
    names = ("cpu_seconds", *OUTPUTS)
    return replace(case, **{name: getattr(solution, name) for name in names})


def unsolved(
    airfoil: Airfoil,
    flow: Flow,
    campaign: str,
    index: int,
    split: Split,
    physics: Physics,
    recipe: Recipe,
) -> Case:
    """A case that has as yet neither coefficients nor a failure."""
    x, y = airfoil.coords.T
    return Case(campaign, index, split, physics, recipe, airfoil.name, x, y, **vars(flow))
