"""One operating point, at a given alpha or lift, from the surrogate or from a solver."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from omsurrogate.arrays import Array, Named, Values
from omsurrogate.cfd.atmosphere import Length, reynolds_number
from omsurrogate.cfd.flow import LARGELY_SEPARATED, Flow, Solution
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.solvers import solver_named
from omsurrogate.cfd.transition import TURBULENT, USUAL_NCRIT
from omsurrogate.cfd.trim import trim
from omsurrogate.cfd.variables import BASIC_OUTPUTS, COEFFICIENTS, CP_X, INPUTS, scalars
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.inputs import network_inputs
from omsurrogate.surrogate.model import Model


@dataclass(frozen=True)
class Condition:
    """Has a ``cl`` or an ``alpha``, and a Reynolds number or an ``altitude`` and a ``chord``.

    ``transition`` and ``ncrit`` are as in `Flow`.
    """

    mach: float
    reynolds: float | None = None
    cl: float | None = None
    alpha: float | None = None
    altitude: Length | None = None
    chord: Length | None = None
    transition: str | float | tuple[float, ...] = field(default=TURBULENT, kw_only=True)
    ncrit: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if (self.cl is None) == (self.alpha is None):
            raise InputError("Give either cl or alpha.")
        if not math.isfinite(self.cl or 0):
            raise InputError(f"Cl is {self.cl}. Give a number.")
        if self.flow(self.alpha or 0).is_turbulent and self.ncrit is not None:
            raise InputError(
                "`ncrit` has no effect on a turbulent flow. Give `transition` as free."
            )

    @classmethod
    def at_lift(cls, flow: Flow, cl: float) -> Self:
        """That flow, with a lift in place of its alpha."""
        ncrit = None if flow.is_turbulent else flow.ncrit
        return cls(flow.mach, flow.reynolds, cl, transition=flow.transition, ncrit=ncrit)

    @property
    def reynolds_number(self) -> float:
        if self.reynolds is not None and self.altitude is None and self.chord is None:
            return self.reynolds
        if self.reynolds is not None or self.altitude is None or self.chord is None:
            raise InputError("Give either reynolds, or both altitude and chord.")
        return reynolds_number(self.mach, self.altitude, self.chord)

    def flow(self, alpha: float) -> Flow:
        ncrit = USUAL_NCRIT if self.ncrit is None else self.ncrit
        return Flow(self.mach, alpha, self.reynolds_number, self.transition, ncrit)

    def describe(self, but: str = "", nor: str = "") -> str:
        """All that it states, less the quantities named in ``but`` and ``nor``."""
        labels = {"mach": "Mach", "reynolds": "Re", "cl": "Cl"}
        return ", ".join(
            f"{labels.get(name, name)} {value if isinstance(value, str) else format(value, 'g')}"
            for name in ("mach", "reynolds", "altitude", "chord", "cl", "alpha")
            if name not in (but, nor) and (value := getattr(self, name)) is not None
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    """The values of a solver's ``solution``, or with none, those that the network predicts.

    A prediction has an ``uncertainty`` for each coefficient: the half-width of a 90% interval.
    ``further`` has a model's other outputs.
    ``cd_mesh_error`` is None unless `with_mesh_error` has estimated it.
    """

    airfoil: Airfoil
    flow: Flow
    cl: float
    cd: float
    cm: float
    cp: Array = field(repr=False)
    solution: Solution | None = field(default=None, repr=False)
    uncertainty: dict[str, float] = field(default_factory=dict)
    cd_mesh_error: float | None = None
    further: Named = field(default_factory=dict, repr=False)

    @property
    def verified(self) -> bool:
        return self.solution is not None

    @property
    def largely_separated(self) -> bool:
        return (self.output("separation") or 0) > LARGELY_SEPARATED

    @property
    def lift_to_drag(self) -> float | None:
        """None if the drag is not positive, as an inviscid one may not be."""
        return self.cl / self.cd if self.cd > 0 else None

    def output(self, name: str) -> Values:
        """An output beyond the basic ones, such as ``cf``; None if the source does not give it."""
        return self.further.get(name) if self.solution is None else getattr(self.solution, name)

    @classmethod
    def of(cls, solution: Solution) -> Analysis:
        values = solution.cl, solution.cd, solution.cm, solution.cp
        return cls(solution.airfoil, solution.flow, *values, solution)

    @classmethod
    def predicted(
        cls, model: Model, airfoil: Airfoil, flow: Flow, anywhere: bool = False
    ) -> Analysis:
        """Raises `OutsideDomainError` outside the model's domain, unless ``anywhere``."""
        inputs = network_inputs(airfoil.section, {k: np.float64(v) for k, v in flow.inputs.items()})
        found = model.assess(inputs).values if anywhere else model.checked(inputs)
        return cls.of_prediction(model, airfoil, flow, found)

    @classmethod
    def of_prediction(
        cls, model: Model, airfoil: Airfoil, flow: Flow, found: Mapping[str, Values]
    ) -> Analysis:
        """From the model's outputs for one flow, and their uncertainties."""
        values = float(found["cl"]), float(found["cd"]), float(found["cm"]), found["cp"]
        uncertainty = {name: float(found[f"{name}_uncertainty"]) for name in COEFFICIENTS}
        further = {name: found[name] for name in model.outputs if name not in BASIC_OUTPUTS}
        further |= {name: float(further[name]) for name in scalars(further)}
        return cls(airfoil, flow, *values, uncertainty=uncertainty, further=further)

    def with_mesh_error(self, recipe: str) -> Analysis:
        """Estimate that, if the built-in solver has the equations of the solution's ``recipe``."""
        if self.solution is None or self.solution.mesh is None:
            return self
        solver: Any = solver_named("builtin", "rans", self.solution.mesh)
        if solver.recipe.discretization != Recipe(recipe).discretization:
            return self
        return replace(self, cd_mesh_error=solver.drag_error(self.solution))

    def numbers(self) -> dict[str, float | None]:
        """The flow and the outputs by name. One that the solver did not give is None."""
        numbers = {name: getattr(self.flow, name) for name in INPUTS}
        numbers |= {"cl": self.cl, "cd": self.cd, "cm": self.cm}
        if self.solution is None:
            numbers |= {name: self.further[name] for name in scalars(self.further)}
            return numbers | {
                f"{name}_uncertainty": size for name, size in self.uncertainty.items()
            }
        further = {name: getattr(self.solution, name) for name in scalars()}
        return numbers | further | {"cd_mesh_error": self.cd_mesh_error}

    def distributions(self) -> dict[str, list[float] | None]:
        """Cp, and Cf if it is known, at the stations ``x``."""
        along = {"x": CP_X, "cp": self.cp, "cf": self.output("cf")}
        return {name: None if values is None else values.tolist() for name, values in along.items()}

    def summary(self) -> dict[str, object]:
        facts: Named = {"verified": self.verified, "largely_separated": self.largely_separated}
        if not self.flow.is_turbulent:
            facts |= {"transition": self.flow.transition, "ncrit": self.flow.ncrit}
        return {**self.numbers(), **facts, **self.distributions()}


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
        held = guess.reynolds, guess.transition, guess.ncrit
        guess = condition.flow(model.alpha_for(airfoil, guess.mach, condition.cl, *held))
        if solver is None:
            return Analysis.predicted(model, airfoil, guess)
        if not getattr(solver, "solve_at_lift", None):
            slope = model.derivatives(airfoil, guess)[1]["cl"].alpha
    except OutsideDomainError:
        if solver is None:
            raise
    return Analysis.of(trim(solver, airfoil, guess, condition.cl, slope))
