"""What every flow solver takes and gives."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal, Protocol

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.stations import cosine_stations, surface_order

COUNT = 1e-4
"""One drag count."""
GAMMA = 1.4

Coefficient = Literal["cl", "cd", "cm"]
COEFFICIENTS: tuple[Coefficient, ...] = ("cl", "cd", "cm")
Weights = tuple[float, float, float]
"""Of Cl, Cd and Cm, in a sum whose gradient takes one adjoint solve."""
Physics = Literal["euler", "rans"]
Level = Literal["coarse", "standard", "fine"]

UNSTEADY = "The flow may be unsteady here (buffet or stall). Try a lower lift or Mach number."

MACH_LIMITS = (0.05, 0.999)
REYNOLDS_LIMITS = (1e5, 1e9)

CP_STATIONS = cosine_stations(64)
CP_X = surface_order(CP_STATIONS, 0.0, CP_STATIONS)
"""Where Cp is given, as x/c: from the trailing edge over the upper surface, then the lower."""


@dataclass(frozen=True)
class Flow:
    """A flow condition.

    ``alpha`` is in degrees from the x axis of the airfoil's points; ``reynolds`` is on the chord.
    """

    mach: float
    alpha: float
    reynolds: float

    def __post_init__(self) -> None:
        if not MACH_LIMITS[0] <= self.mach <= MACH_LIMITS[1]:
            raise InputError(f"Mach {self.mach:g} is out of range. Give a value from 0.05 to 1.")
        if not math.isfinite(self.alpha) or abs(self.alpha) > 90:
            raise InputError(f"Alpha {self.alpha:g} is out of range. Give -90 to 90 degrees.")
        if not REYNOLDS_LIMITS[0] <= self.reynolds <= REYNOLDS_LIMITS[1]:
            raise InputError(
                f"Reynolds number {self.reynolds:g} is out of range. "
                "Give the full number, from 1e5 to 1e9, such as 6.5e6."
            )


@dataclass(frozen=True, eq=False)
class Solution:
    """A converged flow.

    Attributes
    ----------
    cm
        About the quarter chord, nose-up positive.
    cp
        At `CP_X`.
    separation
        The share of the chord under reversed flow, both surfaces added. Zero for Euler.
    state
        The solver's own field, for warm starts and adjoints.
    mesh
        The level of omsurrogate's mesh, if ``state`` is a field on it as in `wall`.
    """

    airfoil: Airfoil
    flow: Flow
    cl: float
    cd: float
    cm: float
    cp: Array = field(repr=False)
    separation: float
    iterations: int
    cpu_seconds: float
    state: Array = field(repr=False)
    mesh: Level | None = None


@dataclass(frozen=True, eq=False)
class Gradient:
    """The derivatives of a coefficient or a sum: per point, and alpha's per degree."""

    coords: Array = field(repr=False)
    mach: float
    alpha: float
    reynolds: float
    cpu_seconds: float = 0.0


class Solver(Protocol):
    """A flow solver. Its methods raise `SolveError` unless they converge, and are thread-safe.

    One without an adjoint leaves out `gradient`.
    """

    @property
    def physics(self) -> Physics:
        """The equations that it solves."""

    @property
    def recipe(self) -> str:
        """Names the mesh and the discretization: equal recipes give equal results."""

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow, beginning from an earlier solution of this solver if one is given."""

    def gradient(self, solution: Solution, of: Coefficient | Weights) -> Gradient:
        """Solve the adjoint of one coefficient, or of a weighted sum of the three."""


def weights_of(of: Coefficient | Weights) -> Weights:
    if not isinstance(of, str):
        return float(of[0]), float(of[1]), float(of[2])
    if of not in COEFFICIENTS:
        raise InputError(f"There is no adjoint of {of!r}. Choose from {', '.join(COEFFICIENTS)}.")
    return float(of == "cl"), float(of == "cd"), float(of == "cm")
