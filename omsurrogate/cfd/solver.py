"""What a flow solver must offer, and what it may."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

import numpy as np

from omsurrogate.arrays import Values
from omsurrogate.cfd.flow import Flow, Gradient, Solution
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.variables import BASIC_OUTPUTS, COEFFICIENTS, CP_X, distributions
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil

Weights = dict[str, Values]
"""A weighted sum of outputs, whose gradient takes one adjoint solve. No weight is zero.

The weight of an output along the surface is a tuple, with a number for each of `CP_X`."""
Sum = str | Mapping[str, Values] | Sequence[float]
"""An output's name, weights by name, or three weights: those of Cl, Cd and Cm."""


class Solver(Protocol):
    """A flow solver. Its methods are thread-safe, and raise `SolveError` unless they converge.

    Only ``physics``, ``recipe`` and `solve` are required. A solver may also have:

    outputs : tuple of str
        The fields of `Solution` that it fills. By default ``cl``, ``cd``, ``cm`` and ``cp``.
    gradient(solution, of)
        The adjoint.
    differentiable : tuple of str
        The outputs that `gradient` takes. By default ``cl``, ``cd`` and ``cm``.
    solve_at_lift(airfoil, guess, cl)
        Finds alpha along with the flow. Without it, `trim` takes several solves.
    has_cheap_adjoints : bool
        Whether each adjoint of a flow, after the first, costs much less than the flow.
        `VerifiedDriver` then solves more of them, and goes closer to the optimum.
    has_transition : bool
        Whether it follows a flow's ``transition``. Without it, only turbulent flows are put to it.
    """

    @property
    def physics(self) -> Physics:
        """The equations that it solves."""

    @property
    def recipe(self) -> str:
        """Names the mesh and the discretization. Stored solves of the same name are reused."""

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow. ``start`` is an earlier solution of this solver, which it may ignore."""

    def gradient(self, solution: Solution, of: Weights) -> Gradient:
        """The derivatives of the sum of the named outputs, each times its weight."""


def outputs_of(solver: Solver) -> tuple[str, ...]:
    """The outputs that a solver gives."""
    return getattr(solver, "outputs", BASIC_OUTPUTS)


def differentiable(solver: Solver) -> tuple[str, ...]:
    """The outputs that a solver has an adjoint of; none if it has no ``gradient``."""
    # A subclass of the protocol that leaves the method out inherits its empty one.
    inherited = getattr(type(solver), "gradient", None) is Solver.gradient
    if inherited or not hasattr(solver, "gradient"):
        return ()
    return getattr(solver, "differentiable", COEFFICIENTS)


def check_transition(solver: Solver, flow: Flow) -> None:
    """Raise `InputError` for a flow that the solver would take for a turbulent one."""
    if not (flow.is_turbulent or getattr(solver, "has_transition", False)):
        raise InputError(
            f"{solver.recipe} cannot solve a flow with transition ({flow.transition}). "
            "Use the built-in RANS solver, or a turbulent flow."
        )


def weights_of(of: Sum, known: Collection[str]) -> Weights:
    """A sum in its one form. Raises `InputError` unless all its outputs are ``known``."""
    if isinstance(of, str):
        of = {of: 1.0}
    elif not isinstance(of, Mapping):
        if len(of) != len(COEFFICIENTS):
            raise InputError("Give three weights, of Cl, Cd and Cm, or give weights by name.")
        of = dict(zip(COEFFICIENTS, of, strict=True))
    weights = {name: weight for name, weight in of.items() if np.any(weight)}
    for name in weights.keys() - set(known):
        choice = f"Choose from {', '.join(known)}." if known else "It gives no derivatives."
        raise InputError(f"This solver has no adjoint of {name!r}. {choice}")
    if not weights:
        raise InputError("All the weights of the adjoint are zero. Give one that is not.")
    return {name: _weight(name, weights[name]) for name in known if name in weights}


def _weight(name: str, given: Values) -> Values:
    if name not in distributions():
        return float(given)
    if np.shape(given) != CP_X.shape:
        raise InputError(f"The adjoint of {name} takes {len(CP_X)} weights, one for each of CP_X.")
    return tuple(map(float, given))
