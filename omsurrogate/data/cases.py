"""A case: one shape in one flow, and what the solver made of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import COEFFICIENTS, WALL_OUTPUTS, Flow, Physics, Solution, Solver
from omsurrogate.errors import PASSING, SolveError
from omsurrogate.geometry.airfoil import Airfoil

Split = Literal["train", "validation", "test"]
LOG_LINES = 40  # of a failure's log, from its end


@dataclass(frozen=True, eq=False)
class Case:
    """One row of a data set. A case with a ``failure`` has no coefficients.

    ``recipe`` names the program that solved it. Cases of format 1 have no ``cf`` or parts of drag.
    """

    campaign: str
    index: int
    split: Split
    physics: Physics
    recipe: str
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
    failure: str | None = None
    log: str | None = field(default=None, repr=False)

    @property
    def settled(self) -> bool:
        """False if the machine, not the flow, ended the solve: such a case is run again."""
        return self.failure not in PASSING


def run_case(
    solver: Solver, airfoil: Airfoil, flow: Flow, campaign: str, index: int, split: Split
) -> Case:
    """Solve one case. A failure is returned as a case too."""
    labels = campaign, index, split, solver.physics, solver.recipe
    try:
        return case_from(solver.solve(airfoil, flow), *labels)
    except SolveError as error:
        log = "\n".join([*error.log.splitlines()[-LOG_LINES:], error.detail])
        case = unsolved(airfoil, flow, *labels)
        return replace(case, cpu_seconds=error.cpu_seconds, failure=error.reason, log=log)


def case_from(
    solution: Solution, campaign: str, index: int, split: Split, physics: Physics, recipe: str
) -> Case:
    case = unsolved(solution.airfoil, solution.flow, campaign, index, split, physics, recipe)
    names = ("cpu_seconds", *COEFFICIENTS, *WALL_OUTPUTS, "cp", "cf")
    return replace(case, **{name: getattr(solution, name) for name in names})


def unsolved(
    airfoil: Airfoil,
    flow: Flow,
    campaign: str,
    index: int,
    split: Split,
    physics: Physics,
    recipe: str,
) -> Case:
    """A case that has as yet neither coefficients nor a failure."""
    x, y = airfoil.coords.T
    conditions = flow.mach, flow.alpha, flow.reynolds
    return Case(campaign, index, split, physics, recipe, airfoil.name, x, y, *conditions)
