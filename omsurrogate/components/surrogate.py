"""The surrogate as an OpenMDAO component."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import openmdao.api as om
import torch
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import COEFFICIENTS
from omsurrogate.components.derivatives import is_needed
from omsurrogate.components.variables import AERO_INPUTS, AeroComponent
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.files import load_model
from omsurrogate.surrogate.inputs import input_row, pull_back, split_inputs
from omsurrogate.surrogate.layers import Values
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.transforms import FORCES

FAR_OUTSIDE = -1.0  # the margin below which the network's outputs mean nothing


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
    cl_uncertainty, cd_uncertainty, cm_uncertainty : the half-width of a 90% interval
    domain_margin : positive inside the model's domain. Below -1, `AnalysisError` is raised

    Options
    -------
    model : a `Model`, a shipped model's name or a model file
    strict : False never raises for the margin, for optimizers that `AnalysisError` would stop

    Attributes
    ----------
    correction
        Maps the network's row of inputs and its outputs to corrected outputs. `VerifiedDriver`
        sets it. A solver then stands behind the results, so no margin is an error.
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare(
            "model", default="default", recordable=False, desc="A Model, its name or its file."
        )
        self.options.declare(
            "strict", default=True, types=bool, desc="Raise AnalysisError far outside the domain."
        )

    def setup(self) -> None:
        super().setup()
        model = self.options["model"]
        self.model: Model = model if isinstance(model, Model) else load_model(model)
        self.correction: Callable[[Tensor, Tensor], Tensor] | None = None

    def setup_partials(self) -> None:
        self.declare_partials("*", "*")

    def compute(self, inputs: Any, outputs: Any) -> None:
        with np.errstate(all="ignore"):
            values, quantities = self._predict(self._read(inputs)[1])
        if not all(np.isfinite(value).all() for value in values.values()):
            self.read_airfoil(inputs)  # names the fault, if it is in the points
            raise om.AnalysisError(f"{self.msginfo}: the prediction is not finite.")
        for name, value in values.items():
            outputs[name] = value
        if self.options["strict"] and self.correction is None:
            try:
                self.model.domain.check(quantities, FAR_OUTSIDE)
            except OutsideDomainError as error:
                advice = "In an optimization, constrain domain_margin to at least 0."
                raise om.AnalysisError(f"{self.msginfo}: {error} {advice}") from error

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        section, row = self._read(inputs)
        leaf = torch.from_numpy(row).requires_grad_()
        values = self._predict(leaf)[0]
        values = {of: value for of, value in values.items() if is_needed(self, of) is not False}
        if not values:
            return
        flat = torch.cat([value.flatten() for value in values.values()])
        seeds = torch.eye(len(flat), dtype=flat.dtype)
        (by_row,) = torch.autograd.grad(flat, leaf, seeds, is_grads_batched=True)
        gradients = iter(pull_back(section, by_row.numpy()))
        for of, value in values.items():
            own = [next(gradients) for _ in range(value.numel())]
            for wrt in AERO_INPUTS:
                partials[of, wrt] = np.array([np.ravel(getattr(one, wrt)) for one in own])

    def _read(self, inputs: Any) -> tuple[Section, Array]:
        flow = self.read_flow(inputs)
        with np.errstate(all="ignore"):  # bad points show as a prediction that is not finite
            section = Section(inputs["coords"])
            return section, input_row(section, flow.mach, flow.alpha, flow.reynolds)

    def _predict(self, row: Values) -> tuple[dict[str, Values], Values]:
        """The outputs by name, and the domain's quantities."""
        (outputs,), (doubts,), quantities = self.model.assess(*split_inputs(row[None]))
        if self.correction is not None:
            corrected = self.correction(torch.as_tensor(row), torch.as_tensor(outputs))
            outputs = corrected if isinstance(row, Tensor) else corrected.numpy()
        values = dict(zip(COEFFICIENTS, outputs[:FORCES], strict=True))
        values |= {f"{name}_uncertainty": doubts[n] for n, name in enumerate(COEFFICIENTS)}
        values |= {"cp": outputs[FORCES:], "domain_margin": self.model.domain.margin(quantities)}
        return values, quantities
