"""One operating point, at a given alpha or lift, from the surrogate or from a solver."""

from __future__ import annotations

from dataclasses import dataclass, field

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import COEFFICIENTS, Coefficient, Flow, Solution, Solver
from omsurrogate.cfd.trim import trim
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model


@dataclass(frozen=True, eq=False)
class Analysis:
    """``verified`` is True if a solver gave the values, and False if the network did.

    A prediction has an ``uncertainty`` for each coefficient: the half-width of a 90% interval.
    """

    airfoil: Airfoil
    flow: Flow
    cl: float
    cd: float
    cm: float
    cp: Array = field(repr=False)
    verified: bool
    uncertainty: dict[Coefficient, float] = field(default_factory=dict)

    @classmethod
    def of(cls, solution: Solution) -> Analysis:
        values = solution.cl, solution.cd, solution.cm, solution.cp
        return cls(solution.airfoil, solution.flow, *values, verified=True)

    @classmethod
    def predicted(cls, model: Model, airfoil: Airfoil, flow: Flow) -> Analysis:
        found = model.predict(airfoil, flow.mach, flow.alpha, flow.reynolds)
        values = float(found.cl), float(found.cd), float(found.cm), found.cp
        doubts = {name: float(getattr(found, f"{name}_uncertainty")) for name in COEFFICIENTS}
        return cls(airfoil, flow, *values, verified=False, uncertainty=doubts)

    def summary(self) -> dict[str, float | bool]:
        coefficients = {"cl": self.cl, "cd": self.cd, "cm": self.cm}
        doubts = {f"{name}_uncertainty": value for name, value in self.uncertainty.items()}
        return vars(self.flow) | coefficients | doubts | {"verified": self.verified}


def at_alpha(model: Model, solver: Solver | None, airfoil: Airfoil, flow: Flow) -> Analysis:
    """From ``solver``, or from the model if that is None."""
    if solver is None:
        return Analysis.predicted(model, airfoil, flow)
    return Analysis.of(solver.solve(airfoil, flow))


def at_lift(
    model: Model, solver: Solver | None, airfoil: Airfoil, mach: float, cl: float, reynolds: float
) -> Analysis:
    """As `at_alpha`. For a solver, the model only gives the first alpha and the lift slope."""
    guess, slope = Flow(mach, -airfoil.section.pitch, reynolds), None
    try:
        guess = Flow(mach, model.alpha_for(airfoil, mach, cl, reynolds), reynolds)
        if solver is None:
            return Analysis.predicted(model, airfoil, guess)
        slope = model.derivatives(airfoil, guess)[1]["cl"].alpha
    except OutsideDomainError:
        if solver is None:
            raise
    return Analysis.of(trim(solver, airfoil, guess, cl, slope))
