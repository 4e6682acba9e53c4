"""What every flow solver takes and gives."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from omsurrogate.arrays import Array, Values
from omsurrogate.cfd.recipe import Level
from omsurrogate.cfd.transition import (
    LAST_USUAL_TRIP,
    TRANSITION,
    TURBULENT,
    USUAL_NCRIT,
    Transition,
    as_text,
    check_ncrit,
    numbers_of,
    trips_of,
)
from omsurrogate.cfd.variables import BASIC_OUTPUTS, INPUTS, OUTPUTS
from omsurrogate.cfd.variables import CP_X as CP_X
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

GAMMA = 1.4
SUTHERLAND = 110.4 / 288.15
"""The constant of Sutherland's law of viscosity, over the free stream's temperature."""
EIGENVALUE_FLOOR = 0.27
"""Times the Mach number: the least share of the greatest eigenvalue that dissipation uses."""

ATTACHED = 0.05
"""The most ``separation`` with which a flow that has no shock is taken to have one solution."""
LARGELY_SEPARATED = 0.25
"""The ``separation`` above which a result is marked. Steady RANS is a rough guide there."""

UNSTEADY = "The flow may be unsteady here (buffet or stall). Try a lower lift or Mach number."

MACH_LIMITS = (0.05, 0.999)
REYNOLDS_LIMITS = (1e5, 1e9)


@dataclass(frozen=True)
class Flow:
    """A flow condition. A value out of range raises `InputError`.

    Parameters
    ----------
    mach
        Of the free stream, from 0.05 to just under 1.
    alpha
        The angle of attack in degrees, from the x axis of the airfoil's points.
    reynolds
        The Reynolds number on the chord, from 1e5 to 1e9.
    transition
        ``"turbulent"`` from the leading edge, ``"free"``, or trips: one x/c for both surfaces, or
        the upper and the lower. The flow may turn turbulent by itself ahead of a trip. It is kept
        as text, such as ``"0.05,0.3"``.
    ncrit
        The logarithm of the growth at which waves end in free transition, from 1 to 20. It is
        about 9 in flight or in a quiet tunnel, and 4 in a noisy one.
    """

    mach: float
    alpha: float
    reynolds: float
    transition: Transition = TURBULENT
    ncrit: float = USUAL_NCRIT

    @property
    def trips(self) -> tuple[float, float]:
        """The x/c by which each surface is turbulent: 0 for a turbulent flow, and 1 if free."""
        return trips_of(self.transition)

    @property
    def is_turbulent(self) -> bool:
        return self.transition == TURBULENT

    @property
    def is_clean(self) -> bool:
        """Whether either surface may stay laminar past where trips usually are."""
        return max(self.trips) > LAST_USUAL_TRIP

    @property
    def inputs(self) -> dict[str, float]:
        """Its numbers by name. Unless it is turbulent, those of `TRANSITION` are among them."""
        own = {name: getattr(self, name) for name in INPUTS}
        return own | numbers_of(self.transition, self.ncrit)

    def has_transition_of(self, other: Flow) -> bool:
        return (self.transition, self.ncrit) == (other.transition, other.ncrit)

    @classmethod
    def of(cls, inputs: Mapping[str, float]) -> Flow:
        """The inverse of `inputs`."""
        own = {name: float(inputs[name]) for name in INPUTS}
        upper, lower, ncrit = (inputs.get(*pair) for pair in TRANSITION.items())
        return cls(**own, transition=(upper, lower), ncrit=ncrit)

    def __post_init__(self) -> None:
        check_ncrit(self.ncrit)
        object.__setattr__(self, "transition", as_text(trips_of(self.transition)))
        object.__setattr__(self, "ncrit", USUAL_NCRIT if self.is_turbulent else float(self.ncrit))
        if not MACH_LIMITS[0] <= self.mach <= MACH_LIMITS[1]:
            raise InputError(f"Mach {self.mach:g} is out of range. Give a value from 0.05 to 1.")
        if not math.isfinite(self.alpha) or abs(self.alpha) > 90:
            raise InputError(f"Alpha {self.alpha:g} is out of range. Give -90 to 90 degrees.")
        if not REYNOLDS_LIMITS[0] <= self.reynolds <= REYNOLDS_LIMITS[1]:
            raise InputError(
                f"Reynolds number {self.reynolds:g} is out of range. "
                "Give the full number, from 1e5 to 1e9, such as 6.5e6."
            )


def inputs_of(flows: Sequence[Flow]) -> dict[str, Array]:
    """Their `Flow.inputs` side by side. Those of `TRANSITION` are there if any flow has them."""
    each = [flow.inputs for flow in flows]
    names = max(each, key=len, default=INPUTS)
    return {k: np.array([one.get(k, TRANSITION.get(k)) for one in each], float) for k in names}


def transition_inputs(flows: Sequence[Flow]) -> dict[str, Array]:
    """That part of `inputs_of` them. It is empty if all are turbulent."""
    return {name: values for name, values in inputs_of(flows).items() if name in TRANSITION}


@dataclass(frozen=True, eq=False)
class Solution:
    """A converged flow. Coefficients are per unit chord. An output that a solver lacks is None.

    Attributes
    ----------
    airfoil, flow
        What was solved.
    cl, cd, cm
        Lift, drag, and the moment about the quarter chord, nose-up positive.
    cp
        The pressure coefficient at `CP_X`.
    separation
        The share of the chord under reversed flow, both surfaces added. It is a smooth function of
        the flow, and zero for Euler.
    iterations, cpu_seconds
        What the solve cost.
    state
        The solver's own field, for warm starts and adjoints.
    mesh
        The level of omsurrogate's mesh, if ``state`` is a field on it.
    cd_friction, cf
        The drag of the wall's shear, and the skin friction at `CP_X`, positive toward the tail.
        Both are zero for Euler.
    xtr_upper, xtr_lower
        The x/c at which each surface turns turbulent. Both are zero for a turbulent flow.
    program
        The release of an outside program that solved it, where that is known.
    """

    airfoil: Airfoil
    flow: Flow
    cl: float
    cd: float
    cm: float
    cp: Array = field(repr=False)
    separation: float | None = None
    iterations: int = 0
    cpu_seconds: float = 0.0
    state: Array = field(default_factory=lambda: np.empty(0), repr=False)
    mesh: Level | None = None
    cd_friction: float | None = None
    cf: Array | None = field(default=None, repr=False)
    program: str | None = None
    xtr_upper: float | None = None
    xtr_lower: float | None = None

    def __post_init__(self) -> None:
        for name, output in OUTPUTS.items():
            value = getattr(self, name)
            if value is not None and np.shape(value) != output.shape:
                wanted = f"{output.size} values, at CP_X" if output.along_surface else "one number"
                raise InputError(f"A solution's `{name}` must be {wanted}, not {np.shape(value)}.")
        for name in BASIC_OUTPUTS:
            if not np.isfinite(getattr(self, name)).all():
                raise SolveError(Failure.DIVERGED, f"The solver's {name} is not finite.")

    def value_of(self, name: str) -> Values:
        """An output, or a condition of the flow, by its name."""
        return getattr(self.flow if name in INPUTS else self, name)

    @property
    def cd_pressure(self) -> float | None:
        """The drag less its friction."""
        return None if self.cd_friction is None else self.cd - self.cd_friction

    @property
    def is_attached(self) -> bool:
        """Whether the ``separation`` is known to be at most `ATTACHED`."""
        return self.separation is not None and self.separation <= ATTACHED

    @property
    def largely_separated(self) -> bool:
        """Whether the ``separation`` is above `LARGELY_SEPARATED`."""
        return self.separation is not None and self.separation > LARGELY_SEPARATED


@dataclass(frozen=True, eq=False)
class Gradient:
    """The derivatives of one output, or of a weighted sum, by the inputs of a flow.

    Attributes
    ----------
    coords
        By the x and the y of each of the airfoil's points, as (n, 2).
    mach, alpha, reynolds
        By the flow's conditions. That by alpha is per degree.
    cpu_seconds
        What the adjoint cost.
    """

    coords: Array = field(repr=False)
    mach: float
    alpha: float
    reynolds: float
    cpu_seconds: float = 0.0
