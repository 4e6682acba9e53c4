"""One operating point, at a given alpha or lift, from the surrogate or from a solver."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from omsurrogate.arrays import Array
from omsurrogate.cfd.atmosphere import Length, reynolds_number
from omsurrogate.cfd.flow import COEFFICIENTS, Coefficient, Flow, Solution, Solver
from omsurrogate.cfd.trim import trim
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model


@dataclass(frozen=True)
class Condition:
    """Has a ``cl`` or an ``alpha``, and a Reynolds number or an ``altitude`` and a ``chord``."""

    mach: float
    reynolds: float | None = None
    cl: float | None = None
    alpha: float | None = None
    altitude: Length | None = None
    chord: Length | None = None

    def __post_init__(self) -> None:
        if (self.cl is None) == (self.alpha is None):
            raise InputError("Give either cl or alpha.")
        if not math.isfinite(self.cl or 0):
            raise InputError(f"Cl is {self.cl}. Give a number.")
        self.flow(self.alpha or 0)

    @property
    def reynolds_number(self) -> float:
        if self.reynolds is not None and self.altitude is None and self.chord is None:
            return self.reynolds
        if self.reynolds is not None or self.altitude is None or self.chord is None:
            raise InputError("Give either reynolds, or both altitude and chord.")
        return reynolds_number(self.mach, self.altitude, self.chord)

    def flow(self, alpha: float) -> Flow:
        return Flow(self.mach, alpha, self.reynolds_number)

    def describe(self, but: str = "") -> str:
        """All that it states, less the quantity named in ``but``."""
        labels = {"mach": "Mach", "reynolds": "Re", "cl": "Cl"}
        return ", ".join(
            f"{labels.get(name, name)} {value if isinstance(value, str) else format(value, 'g')}"
            for name in ("mach", "reynolds", "altitude", "chord", "cl", "alpha")
            if name != but and (value := getattr(self, name)) is not None
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    """The values of a solver's ``solution``, or with none, those that the network predicts.

    A prediction has an ``uncertainty`` for each coefficient: the half-width of a 90% interval.
    """

    airfoil: Airfoil
    flow: Flow
    cl: float
    cd: float
    cm: float
    cp: Array = field(repr=False)
    solution: Solution | None = field(default=None, repr=False)
    uncertainty: dict[Coefficient, float] = field(default_factory=dict)

    @property
    def verified(self) -> bool:
        return self.solution is not None

    @classmethod
    def of(cls, solution: Solution) -> Analysis:
        values = solution.cl, solution.cd, solution.cm, solution.cp
        return cls(solution.airfoil, solution.flow, *values, solution)

    @classmethod
    def predicted(cls, model: Model, airfoil: Airfoil, flow: Flow) -> Analysis:
        found = model.predict(airfoil, flow.mach, flow.alpha, flow.reynolds)
        values = float(found.cl), float(found.cd), float(found.cm), found.cp
        doubts = {name: float(getattr(found, f"{name}_uncertainty")) for name in COEFFICIENTS}
        return cls(airfoil, flow, *values, uncertainty=doubts)

    def summary(self) -> dict[str, float | bool]:
        coefficients = {"cl": self.cl, "cd": self.cd, "cm": self.cm}
        doubts = {f"{name}_uncertainty": value for name, value in self.uncertainty.items()}
        return vars(self.flow) | coefficients | doubts | {"verified": self.verified}


def analyze_at(
    model: Model, solver: Solver | None, airfoil: Airfoil, condition: Condition
) -> Analysis:
    """From ``solver``, or from the model if that is None.

    To trim a solver to a lift, the model only gives the first alpha and the lift slope.
    """
    if condition.cl is None:
        flow = condition.flow(condition.alpha or 0.0)
        if solver is None:
            return Analysis.predicted(model, airfoil, flow)
        return Analysis.of(solver.solve(airfoil, flow))
    guess, slope = condition.flow(-airfoil.section.pitch), None
    try:
        guess = condition.flow(model.alpha_for(airfoil, guess.mach, condition.cl, guess.reynolds))
        if solver is None:
            return Analysis.predicted(model, airfoil, guess)
        slope = model.derivatives(airfoil, guess)[1]["cl"].alpha
    except OutsideDomainError:
        if solver is None:
            raise
    return Analysis.of(trim(solver, airfoil, guess, condition.cl, slope))
