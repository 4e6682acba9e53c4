"""The surrogate as an OpenMDAO component."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import openmdao.api as om
import torch
from torch import Tensor

from omsurrogate import advice
from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.components.derivatives import is_needed
from omsurrogate.components.runs import Runs
from omsurrogate.components.variables import AERO_INPUTS, AeroComponent
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.files import load_model
from omsurrogate.surrogate.inputs import input_row, pull_back, split_inputs
from omsurrogate.surrogate.layers import Values
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.transforms import FORCES

LEAST_MARGIN = -1e-3  # of a result: an optimizer meets a constraint at 0 only to its tolerance


class VerifiedDesign(NamedTuple):
    """Where `VerifiedDriver` left a component, with the solver's values as its outputs.

    Attributes
    ----------
    row
        The network's inputs there.
    corrects_network
        False if the correction stands in for the network, and so is of no use at other designs.
    """

    row: Array
    corrects_network: bool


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
    cl_uncertainty, cd_uncertainty, cm_uncertainty : the half-width of a 90% interval; 0 if verified
    domain_margin : positive inside the model's domain

    A run that ends outside the domain raises `AnalysisError`, unless a solver has verified that
    design. An optimizer's trial steps and a nonlinear solver's iterates may lie anywhere.

    Options
    -------
    model : a `Model`, a shipped model's name or a model file
    strict : False gives a warning in place of the error outside the domain

    Attributes
    ----------
    correction
        Maps the network's row of inputs and its outputs to corrected outputs. `VerifiedDriver`
        sets it, and the two below.
    verifying
        True while that driver runs. The outputs then stand for the solver's, with no uncertainty.
    verified
        The design that it ended on.
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare(
            "model", default="default", recordable=False, desc="A Model, its name or its file."
        )
        self.options.declare(
            "strict", default=True, types=bool, desc="Refuse a result outside the domain."
        )

    def setup(self) -> None:
        super().setup()
        model = self.options["model"]
        self.model: Model = model if isinstance(model, Model) else load_model(model)
        self.correction: Callable[[Tensor, Tensor], Tensor] | None = None
        self.verifying = False
        self.verified: VerifiedDesign | None = None
        self._runs = Runs.of_problem_in_setup()

    def setup_partials(self) -> None:
        self.declare_partials("*", "*")

    def compute(self, inputs: Any, outputs: Any) -> None:
        self.check_order()
        row = self._read(inputs)[1]
        verified = self._is_verified(row)
        with np.errstate(all="ignore"):
            values, quantities = self._predict(row, verified)
        if not all(np.isfinite(value).all() for value in values.values()):
            self.read_airfoil(inputs)  # names the fault, if it is in the points
            raise om.AnalysisError(f"{self.msginfo}: the prediction is not finite.")
        for name, value in values.items():
            outputs[name] = value
        self._runs.check_result(self, partial(self._check_domain, quantities, verified))

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        section, row = self._read(inputs)
        leaf = torch.from_numpy(row).requires_grad_()
        values = self._predict(leaf, self._is_verified(row))[0]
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

    def _is_verified(self, row: Array) -> bool:
        """Whether the outputs at ``row`` stand for the solver's."""
        # To another optimizer, one design without uncertainty would be a jump in the objective.
        if self.verifying or self.verified is None or self._runs.optimizing:
            return self.verifying
        return np.allclose(row, self.verified.row, rtol=1e-8, atol=1e-9)

    def _check_domain(self, quantities: Array, verified: bool) -> None:
        if verified:
            return
        try:
            self.model.domain.check(quantities, LEAST_MARGIN)
        except OutsideDomainError as error:
            message = f"{self.msginfo}: {advice.instead(error, advice.COMPONENT)}"
            if self.options["strict"]:
                raise om.AnalysisError(message) from error
            warnings.warn(message, om.OpenMDAOWarning, stacklevel=1)

    def _predict(self, row: Values, verified: bool) -> tuple[dict[str, Values], Values]:
        """The outputs by name, and the domain's quantities."""
        (outputs,), (doubts,), quantities = self.model.assess(*split_inputs(row[None]))
        correctable = verified or self.verified is None or self.verified.corrects_network
        if verified:
            doubts = 0 * doubts
        if self.correction is not None and correctable:
            corrected = self.correction(torch.as_tensor(row), torch.as_tensor(outputs))
            outputs = corrected if isinstance(row, Tensor) else corrected.numpy()
        values = dict(zip(COEFFICIENTS, outputs[:FORCES], strict=True))
        values |= {f"{name}_uncertainty": doubts[n] for n, name in enumerate(COEFFICIENTS)}
        values |= {"cp": outputs[FORCES:], "domain_margin": self.model.domain.margin(quantities)}
        return values, quantities
