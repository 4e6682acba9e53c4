"""The inputs and the outputs of a flow, each defined once.

Solvers, data sets, networks, components and corrections all take their names, units and scales from
here. To add an output, give it an entry in `OUTPUTS` and a field in `Solution` and in `Case`, have
a solver compute it, and name it in the ``outputs`` of a network's training settings.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from omsurrogate.arrays import Values, library_of
from omsurrogate.errors import InputError
from omsurrogate.geometry.stations import cosine_stations, surface_order

COUNT = 1e-4
"""One drag count."""
CP_STATIONS = cosine_stations(64)
CP_X = surface_order(CP_STATIONS, 0.0, CP_STATIONS)
"""Where Cp and Cf are given, as x/c: from the tail over the upper surface, then the lower one."""


@dataclass(frozen=True)
class Transform:
    """A change of variable that suits a network better, and its inverse."""

    forward: Callable[[Values], Values]
    inverse: Callable[[Values], Values]


def _logarithm(unit: float, factor: float) -> Transform:
    return Transform(
        lambda value: factor * library_of(value).log(value / unit),
        lambda learned: library_of(learned).exp(learned / factor) * unit,
    )


LINEAR = Transform(lambda value: value, lambda learned: learned)
LOGARITHM = _logarithm(1.0, 1.0)
DRAG_LOGARITHM = _logarithm(COUNT, 0.4 / math.log(10))
"""Takes 1 to 300 counts onto about 0 to 1."""
MOMENT_EXPONENTIAL = Transform(
    lambda cm: (library_of(cm).exp(cm) - 0.965) / 0.04,
    lambda learned: library_of(learned).log(abs(learned * 0.04 + 0.965)),
)
POSITIVE_SHARE = Transform(
    lambda share: share / 0.02 + np.log(-np.expm1(-np.maximum(share, 1e-4) / 0.02)),
    lambda learned: 0.02 * library_of(learned).logaddexp(learned, 0 * learned),
)
"""Linear above 0.02 and logarithmic below it, so that no prediction is negative."""


@dataclass(frozen=True)
class Variable:
    """What inputs and outputs have in common. ``units`` are OpenMDAO's, or None for a number."""

    name: str
    description: str
    units: str | None = None
    transform: Transform = LINEAR


@dataclass(frozen=True, kw_only=True)
class Input(Variable):
    """A flow condition. All but ``default`` refer to its transformed value.

    Attributes
    ----------
    default
        A component's first value.
    centre, scale
        A network sees (value - centre) / scale.
    degrees
        The change of alpha that alters a flow about as much as a unit of this input does.
    """

    default: float
    centre: float
    scale: float
    degrees: float


@dataclass(frozen=True, kw_only=True)
class Output(Variable):
    """A result of a flow.

    Attributes
    ----------
    scale
        A change in it that matters about as much as one count of drag.
    along_surface
        Whether it has a value at each of `CP_X`, and not just one.
    is_odd
        Whether it changes its sign when the section and the flow are turned upside down.
    """

    scale: float
    along_surface: bool = False
    is_odd: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return CP_X.shape if self.along_surface else ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_drag(self) -> bool:
        """Drags range over orders of magnitude, so their errors count in proportion to them."""
        return self.transform is DRAG_LOGARITHM


_INPUTS = [
    Input("mach", "Free-stream Mach number", default=0.5, centre=0.6, scale=0.15, degrees=30),
    Input(
        "alpha",
        "Angle of attack, from the x axis of the points",
        units="deg",
        default=0.0,
        centre=1.5,
        scale=2.0,
        degrees=1,
    ),
    Input(
        "reynolds",
        "Reynolds number on the chord",
        transform=LOGARITHM,
        default=1e7,
        centre=math.log(1e7),
        scale=1.0,
        degrees=0.5,
    ),
]
_OUTPUTS = [
    Output("cl", "Lift coefficient", scale=1e-3, is_odd=True),
    Output("cd", "Drag coefficient", transform=DRAG_LOGARITHM, scale=COUNT),
    Output(
        "cm",
        "Moment coefficient about the quarter chord, nose-up positive",
        transform=MOMENT_EXPONENTIAL,
        scale=2e-4,
        is_odd=True,
    ),
    Output("cd_friction", "The part of Cd from the wall's shear", scale=COUNT),
    Output("cd_pressure", "The part of Cd from pressure", scale=COUNT),
    Output(
        "separation",
        "Share of the chord under reversed flow, on both surfaces",
        transform=POSITIVE_SHARE,
        scale=2e-3,
    ),
    Output("xtr_upper", "The x/c at which the upper surface turns turbulent", scale=0.01),
    Output("xtr_lower", "The x/c at which the lower surface turns turbulent", scale=0.01),
    Output("cp", "Pressure coefficient at CP_X", scale=5e-3, along_surface=True),
    Output("cf", "Skin friction at CP_X, positive toward the tail", scale=5e-5, along_surface=True),
]
INPUTS = {variable.name: variable for variable in _INPUTS}
OUTPUTS = {variable.name: variable for variable in _OUTPUTS}

ONSETS = ("xtr_upper", "xtr_lower")
COEFFICIENTS = ("cl", "cd", "cm")
BASIC_OUTPUTS = (*COEFFICIENTS, "cp")
"""What every solver and every model gives."""
_CL_AS_INPUT = Input("cl", OUTPUTS["cl"].description, default=0.5, centre=0.5, scale=0.3, degrees=7)
_ALPHA_AS_OUTPUT = Output("alpha", INPUTS["alpha"].description, units="deg", scale=0.007)


def inputs_given(given: str) -> dict[str, Input]:
    """The `INPUTS` of a flow whose ``"alpha"`` or whose ``"cl"`` is given."""
    swapped = (_CL_AS_INPUT if (given, v.name) == ("cl", "alpha") else v for v in _INPUTS)
    return {variable.name: variable for variable in swapped}


def outputs_given(given: str, names: Iterable[str]) -> dict[str, Output]:
    """The named `OUTPUTS` of such a flow. With a given ``"cl"``, alpha takes its place."""
    swapped = (_ALPHA_AS_OUTPUT if name == given else OUTPUTS[name] for name in names)
    return {variable.name: variable for variable in swapped}


def scalars(names: Iterable[str] = OUTPUTS) -> tuple[str, ...]:
    """Those of the named outputs that are one number each."""
    return tuple(name for name in names if not OUTPUTS[name].along_surface)


def distributions(names: Iterable[str] = OUTPUTS) -> tuple[str, ...]:
    """Those of the named outputs that vary along the surface."""
    return tuple(name for name in names if OUTPUTS[name].along_surface)


def check_outputs(names: Iterable[str]) -> None:
    """Raise `InputError` for the first name that is not in `OUTPUTS`."""
    for name in names:
        if name not in OUTPUTS:
            raise InputError(f"There is no output {name!r}. Choose from {', '.join(OUTPUTS)}.")
