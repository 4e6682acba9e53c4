"""The settings of training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.variables import ONSETS, check_outputs
from omsurrogate.errors import InputError

Activation = Literal["gelu", "relu"]
_Size = Annotated[int, Meta(ge=1, le=4096)]
_Positive = Annotated[float, Meta(gt=0)]
_Weight = Annotated[float, Meta(ge=0)]


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The size of one network, and how it is fitted to cases of one ``physics``.

    Every network predicts Cl, Cd, Cm and Cp. ``outputs`` names any more that it should learn.

    The loss adds the error of each output, on its learned and standardized scale and times its
    weight; that of a distribution is its root mean square. An error counts as its square up to
    ``huber`` and linearly past that, so that a few separated flows do not set the fit. Cases with
    more than ``most_separation`` are left out.
    """

    physics: Physics
    width: _Size
    depth: _Size
    steps: Annotated[int, Meta(ge=1)]
    learning_rate: _Positive
    weight_decay: _Weight
    batch: _Size
    huber: _Positive
    cl_weight: _Weight
    cd_weight: _Weight
    cm_weight: _Weight = 0.5
    cp_weight: _Weight = 2.0
    onset_weight: _Weight = 1.0
    other_weight: _Weight = 1.0
    outputs: tuple[str, ...] = ()
    most_separation: _Positive | None = None
    seed: Annotated[int, Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        check_outputs(self.outputs)
        object.__setattr__(self, "outputs", tuple(self.outputs))

    def weight_of(self, output: str) -> float:
        """The weight of an output's error in the loss."""
        kind = "onset" if output in ONSETS else output
        return float(getattr(self, f"{kind}_weight", self.other_weight))


@dataclass(frozen=True, kw_only=True)
class BaseSettings(Fit):
    """The network that is pre-trained, usually on Euler cases.

    ``members`` networks are trained side by side and averaged. They see ``modes`` principal
    components of the surface's slope, or with a ``cage`` of columns by rows, the rise of each of
    its points. With ``prandtl_glauert``, shape and alpha are multiplied by that factor. With
    ``mirror``, the model and all that are adapted from it are exactly symmetric: see `mirror`.

    Three more switches pay with thousands of cases, and pass on to adapters. With ``skips`` each
    hidden layer adds to the one before. With ``shocks`` Cp has the term of `shocks`. With
    ``learns_error`` the network predicts how large its own error is, for the uncertainty.

    Euler drag is learned as the logarithm of itself plus ``drag_offset``, but its error counts in
    proportion to itself plus ``drag_floor``. That is the cases' upper quartile unless it is given,
    and at most the offset. Both are in counts.
    """

    physics: Physics = "euler"
    width: _Size = 128
    depth: _Size = 4
    steps: Annotated[int, Meta(ge=1)] = 4000
    learning_rate: _Positive = 0.02
    weight_decay: _Weight = 0.02
    batch: _Size = 128
    huber: _Positive = 0.004
    cl_weight: _Weight = 4.0
    cd_weight: _Weight = 3.0
    members: Annotated[int, Meta(ge=1, le=64)] = 4
    modes: Annotated[int, Meta(ge=1, le=128)] = 40
    activation: Activation = "gelu"
    drag_offset: _Weight = 80.0
    drag_floor: _Positive | None = None
    cage: tuple[int, int] | None = None
    prandtl_glauert: bool = True
    mirror: bool = False
    skips: bool = False
    shocks: bool = False
    learns_error: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cage and self.modes != (points := self.cage[0] * self.cage[1]):
            raise InputError(f"The `cage` has {points} points. Set `modes` to that.")

    def offset_for(self, physics: Physics) -> float:
        """The counts that are added to drag before its logarithm. RANS has friction instead."""
        return self.drag_offset if physics == "euler" else 0.0


@dataclass(frozen=True, kw_only=True)
class AdapterSettings(Fit):
    """The residual network that takes a frozen model to other cases, a few dozen or hundreds.

    With ``outputs_only`` it sees the model's outputs and nothing else. Otherwise it also sees the
    flow and the shape's main ``modes``, and may shift the shape and alpha that the base is given,
    as a boundary layer does. The network for that shift has the ``shift_width``, or else the
    ``width``. Unless it ``sees_cp``, the only outputs that it sees are Cl, Cd and Cm.

    With ``transition`` it is the adapter of `laminar`, and is fitted to the cases that are not
    turbulent. ``shift_width`` is then that of the network that shifts the onsets.
    """

    physics: Physics = "rans"
    width: _Size = 48
    depth: _Size = 2
    steps: Annotated[int, Meta(ge=1)] = 800
    learning_rate: _Positive = 0.015
    weight_decay: _Weight = 0.1
    batch: _Size = 64
    huber: _Positive = 0.002
    cl_weight: _Weight = 6.0
    cd_weight: _Weight = 2.0
    modes: Annotated[int, Meta(ge=0, le=128)] = 16
    outputs_only: bool = False
    shift_width: _Size | None = None
    sees_cp: bool = True
    transition: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transition and (self.outputs or self.outputs_only or self.physics != "rans"):
            raise InputError(
                "An adapter for `transition` gives the model's outputs and the onsets. "
                "Leave out `outputs`, `outputs_only` and `physics`."
            )
