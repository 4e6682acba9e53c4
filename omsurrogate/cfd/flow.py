"""What every flow solver takes and gives."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.stations import cosine_stations, surface_order

COUNT = 1e-4
"""One drag count."""
GAMMA = 1.4
SUTHERLAND = 110.4 / 288.15
"""The constant of Sutherland's law of viscosity, over the free stream's temperature."""
EIGENVALUE_FLOOR = 0.27
"""Times the Mach number: the least share of the greatest eigenvalue that dissipation uses."""

Coefficient = Literal["cl", "cd", "cm"]
COEFFICIENTS: tuple[Coefficient, ...] = ("cl", "cd", "cm")
WALL_OUTPUTS = ("cd_friction", "cd_pressure", "separation")
"""The further numbers that a solver gives, and the surrogate does not."""
Output = Literal[Coefficient, "cd_friction", "cd_pressure", "separation"]
"""What the built-in solver has an adjoint of."""
Weights = tuple[float, float, float]
"""Of Cl, Cd and Cm, in a sum whose gradient takes one adjoint solve."""
Physics = Literal["euler", "rans"]
Level = Literal["coarse", "standard", "fine"]

RECIPE_VERSION = 1
"""Of the equations that SU2 and the built-in solver share. It goes up with any change to them or to
the mesher, since stored cases depend on it."""
ATTACHED = 0.05
"""The most ``separation`` with which a flow that has no shock is taken to have one solution."""
LARGELY_SEPARATED = 0.25
"""The ``separation`` above which a result is marked. Steady RANS is a rough guide there."""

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
        The share of the chord under reversed flow, both surfaces added. It is a smooth function of
        the flow, and zero for Euler.
    state
        The solver's own field, for warm starts and adjoints.
    mesh
        The level of omsurrogate's mesh, if ``state`` is a field on it as in `wall`.
    cd_friction, cf
        The drag of the wall's shear, and the skin friction at `CP_X`, positive toward the tail.
        Both are zero for Euler, and None if a solver of your own leaves them out.
    program
        The release of an outside program that solved it, where that is known.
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
    cd_friction: float | None = None
    cf: Array | None = field(default=None, repr=False)
    program: str | None = None

    @property
    def cd_pressure(self) -> float | None:
        """The rest of the drag."""
        return None if self.cd_friction is None else self.cd - self.cd_friction

    @property
    def largely_separated(self) -> bool:
        return self.separation > LARGELY_SEPARATED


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

    One without an adjoint leaves out `gradient`. One that can find alpha by itself may add
    ``solve_at_lift(airfoil, guess, cl)``, which `trim` then calls.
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


def weights_of(of: Output | Weights) -> Weights:
    if not isinstance(of, str):
        return float(of[0]), float(of[1]), float(of[2])
    if of not in COEFFICIENTS:
        raise InputError(
            f"This solver has no adjoint of {of!r}. Choose from {', '.join(COEFFICIENTS)}."
        )
    return float(of == "cl"), float(of == "cd"), float(of == "cm")


def terms_of(of: Output | Weights) -> dict[str, float]:
    """The weight of each output in what an adjoint is asked for."""
    if not isinstance(of, str):
        return dict(zip(COEFFICIENTS, weights_of(of), strict=True))
    if of not in (names := get_args(Output)):
        raise InputError(f"There is no adjoint of {of!r}. Choose from {', '.join(names)}.")
    return {of: 1.0}


def equations_of(recipe: str) -> str:
    """Equal for recipes whose results may be mixed: the built-in solver's are those of SU2."""
    return re.sub(r"^builtin-", "su2-", recipe)
