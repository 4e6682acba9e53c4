"""The ready-made problem: least drag at a given lift, with no loss of area."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import openmdao.api as om

from omsurrogate.cfd.flow import Flow, Solver
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.components.ffd import FFDGeometry
from omsurrogate.components.measures import AirfoilMeasures
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import InputError, OmsurrogateError
from omsurrogate.geometry import measures
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.analysis import Analysis, at_lift
from omsurrogate.optimization.driver import VerifiedDriver, slsqp
from omsurrogate.optimization.outcome import Check, Outcome
from omsurrogate.surrogate.model import Model

MAX_RISE = 0.08  # of a control point, in chords; the surface moves far less
MAX_TURN = 6.0  # of alpha from the baseline's, in degrees
STATIONS = (0.01, 0.05, 0.2, 0.5, 0.7, 0.85, 0.95, 0.99)
LEAST_MARGIN = 0.01  # to the edge of the domain, where no solver checks the result
KEPT_THICKNESS = 0.4  # of the baseline's at `STATIONS`, so that no part thins to a blade


@dataclass(frozen=True)
class DragProblem:
    """Minimize Cd at ``cl`` over alpha and an FFD cage of ``columns`` x 2 points.

    The area stays at least the baseline's, and Cm at least ``cm_min`` if that is given. The nose
    and the trailing edge stay where they are.
    """

    airfoil: Airfoil
    mach: float
    reynolds: float
    cl: float
    cm_min: float | None = None
    columns: int = 10

    def __post_init__(self) -> None:
        Flow(self.mach, 0, self.reynolds)
        if not math.isfinite(self.cl + (self.cm_min or 0)):
            raise InputError("The target Cl and the limit on Cm must be numbers.")
        if self.columns < 4:
            raise InputError(f"A cage of {self.columns} columns is too few. Give at least 4.")


@dataclass(frozen=True, eq=False)
class DragResult:
    """``outcome`` and ``recipe`` are None if no solver checked the result."""

    problem: DragProblem
    baseline: Analysis
    optimum: Analysis
    outcome: Outcome | None = field(default=None, repr=False)
    recipe: str | None = None

    @property
    def drag_reduction(self) -> float:
        """As a share of the baseline's drag at the same lift."""
        return 1 - self.optimum.cd / self.baseline.cd

    def summary(self) -> dict[str, object]:
        outcome = self.outcome
        return {
            "verified": outcome is not None,
            "airfoil": self.problem.airfoil.name,
            "problem": {k: v for k, v in vars(self.problem).items() if k != "airfoil"},
            "baseline": self.baseline.summary() | measures.summary(self.baseline.airfoil.section),
            "optimum": self.optimum.summary() | measures.summary(self.optimum.airfoil.section),
            "drag_reduction": self.drag_reduction,
            "recipe": self.recipe,
            "stopped": outcome.reason if outcome else "unverified",
            "flow_solves": outcome.flow_solves if outcome else 0,
            "adjoint_solves": outcome.adjoint_solves if outcome else 0,
            "cpu_seconds": outcome.cpu_seconds if outcome else 0.0,
            "checks": [
                {key: value for key, value in vars(check).items() if key != "solutions"}
                for check in (outcome.checks if outcome else [])
            ],
        }


def minimize_drag(
    problem: DragProblem,
    model: Model,
    solver: Solver | None,
    max_checks: int = 15,
    on_check: Callable[[Check], None] = lambda check: None,
) -> DragResult:
    """Solve ``problem``, on the surrogate alone if ``solver`` is None."""
    ledger = Ledger(solver) if solver else None
    baseline = at_lift(model, ledger, problem.airfoil, problem.mach, problem.cl, problem.reynolds)
    setup = _openmdao_problem(problem, model, baseline.flow.alpha, verified=ledger is not None)
    if ledger is None:
        setup.driver = slsqp()
        if not setup.run_driver().success:
            raise OmsurrogateError(
                "The optimizer found no optimum of the surrogate that meets the constraints. "
                "Relax them, or run with `--verify su2`."
            )
        flow = Flow(problem.mach, setup.get_val("alpha").item(), problem.reynolds)
        optimum = Analysis.predicted(model, Airfoil(setup.get_val("coords")), flow)
        return DragResult(problem, baseline, optimum)

    setup.driver = VerifiedDriver(solver=ledger, max_checks=max_checks, on_check=on_check)
    setup.run_driver()
    outcome = setup.driver.outcome
    optimum = Analysis.of(outcome.best.solutions["aero"])
    return DragResult(problem, baseline, optimum, outcome, ledger.recipe)


def _openmdao_problem(
    problem: DragProblem, model: Model, alpha: float, verified: bool
) -> om.Problem:
    airfoil, section = problem.airfoil, problem.airfoil.section
    setup = om.Problem(reports=False)
    group = setup.model
    cage = (problem.columns, 2)
    group.add_subsystem("geometry", FFDGeometry(airfoil=airfoil, cage=cage), promotes=["*"])
    group.add_subsystem("measures", AirfoilMeasures(stations=STATIONS), promotes=["*"])
    group.add_subsystem("aero", SurrogateAero(model=model, strict=False), promotes=["*"])

    chord = section.chord
    rise = MAX_RISE * chord
    # The last column is fixed, so the trailing edge keeps its place and its thickness.
    free = [index for index in range(2 * problem.columns) if (index + 1) % problem.columns]
    group.add_design_var("shape", indices=free, lower=-rise, upper=rise, ref=rise / 4)
    group.add_design_var("alpha", lower=alpha - MAX_TURN, upper=alpha + MAX_TURN)
    group.add_objective("cd", ref=0.01)
    group.add_constraint("cl", equals=problem.cl)
    if problem.cm_min is not None:
        group.add_constraint("cm", lower=problem.cm_min, ref=0.1)
    group.add_constraint("area", lower=measures.area(section), ref=0.1)
    thickness = measures.thickness(section, STATIONS)
    group.add_constraint("thickness", lower=KEPT_THICKNESS * thickness, ref=0.1)
    if not verified:
        group.add_constraint("domain_margin", lower=LEAST_MARGIN)
    nose = int(np.argmin(airfoil.coords[:, 0]))
    height = airfoil.coords[nose, 1]
    group.add_constraint(
        "coords", indices=[2 * nose + 1], flat_indices=True, equals=height, ref=chord, alias="nose"
    )

    setup.setup(mode="rev")
    for name, value in (("mach", problem.mach), ("reynolds", problem.reynolds), ("alpha", alpha)):
        setup.set_val(name, value)
    return setup
