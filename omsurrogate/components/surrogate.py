"""The surrogate as an OpenMDAO component."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import openmdao.api as om
import torch
from torch import Tensor

from omsurrogate.components.derivatives import fill_partials, is_needed
from omsurrogate.components.variables import AERO_INPUTS, AeroComponent
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.files import load_model
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.network import input_rows
from omsurrogate.surrogate.transforms import FORCES


class SurrogateAero(AeroComponent):
    """Predicts the flow with a trained model. Partials are by autograd, in double precision.

    Inputs
    ------
    coords : (n, 2)
    mach, reynolds : no units
    alpha : degrees, from the x axis of ``coords``

    Outputs
    -------
    cl, cd, cm : ``cm`` about the quarter chord, nose-up positive
    cp : at `CP_X`

    Options
    -------
    model : a `Model`, a shipped model's name or a model file

    Attributes
    ----------
    correction
        Maps the network's row of inputs and its outputs to corrected outputs. `VerifiedDriver`
        sets it.
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare(
            "model", default="default", recordable=False, desc="A Model, its name or its file."
        )

    def setup(self) -> None:
        super().setup()
        model = self.options["model"]
        self.model: Model = model if isinstance(model, Model) else load_model(model)
        self.correction: Callable[[Tensor, Tensor], Tensor] | None = None

    def setup_partials(self) -> None:
        self.declare_partials("*", "*")

    def compute(self, inputs: Any, outputs: Any) -> None:
        self.read_flow(inputs)
        values = self._predict(**{name: torch.tensor(inputs[name]) for name in AERO_INPUTS})
        if not all(value.isfinite().all() for value in values.values()):
            self.read_airfoil(inputs)  # names the fault, if it is in the points
            raise om.AnalysisError(f"{self.msginfo}: the prediction is not finite.")
        for name, value in values.items():
            outputs[name] = value.numpy()

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        leaves = {name: torch.tensor(inputs[name], requires_grad=True) for name in AERO_INPUTS}
        values = self._predict(**leaves)
        if is_needed(self, "cp") is False:
            del values["cp"]
        fill_partials(partials, values, leaves)

    def _predict(
        self, coords: Tensor, mach: Tensor, alpha: Tensor, reynolds: Tensor
    ) -> dict[str, Tensor]:
        rows = input_rows(Section(coords), mach, alpha, reynolds)
        outputs = self.model.network(rows)[0]
        if self.correction is not None:
            outputs = self.correction(rows[0], outputs)
        return {"cl": outputs[0], "cd": outputs[1], "cm": outputs[2], "cp": outputs[FORCES:]}
