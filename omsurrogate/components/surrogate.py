"""The surrogate as an OpenMDAO component."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Protocol

import numpy as np
import openmdao.api as om

from omsurrogate import advice
from omsurrogate.arrays import Array, Named
from omsurrogate.components.aero import AeroComponent
from omsurrogate.components.analytic import Evaluation
from omsurrogate.components.runs import Runs
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.files import load_model
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.response import Response

LEAST_MARGIN = -1e-3  # of a result: an optimizer meets a constraint at 0 only to its tolerance


class Correction(Protocol):
    """What a solver has found about a component's nodes. `VerifiedDriver` makes and owns these."""

    def verified(self, inputs: Named, optimizing: bool) -> np.ndarray:
        """For each node, whether the corrected outputs at these inputs stand for the solver's."""

    def apply(
        self, verified: np.ndarray, nodes: np.ndarray, inputs: Named, outputs: Named
    ) -> Named:
        """The corrected outputs. After ``verified``, the arguments are those of an `Adjustment`."""


class SurrogateAero(AeroComponent):
    """Predicts the flow with a trained model. Partials are from autograd, in double precision.

    A run that ends outside the model's domain raises `AnalysisError`, unless a solver has verified
    that design. An optimizer's trial steps and a nonlinear solver's iterates may lie anywhere.

    Options
    -------
    num_nodes : int
        The number of flows, N. Without it there is one, and ``cp`` has no axis for it.
    given : "alpha" or "cl"
        With ``"cl"``, the lift is an input and ``alpha`` is an output.
    model : Model, str or Path
        A model, a shipped model's name, or a model file.
    strict : bool
        False gives a warning in place of the error outside the domain.
    mach, alpha, cl, reynolds : float or (N,)
        First values of those inputs: 0.5, 0, 0.5 and 1e7 by default.
    transition, ncrit
        As in `Flow`: one for all nodes, or a list with one for each.
    airfoil : Airfoil, or a list of N
        The value of ``coords``, if nothing is connected to it.
    units : str
        The length unit of ``coords``, if your model gives it one.

    Inputs
    ------
    coords : (points, 2), or (N, points, 2) for a section at each node
    mach, reynolds : (N,)
        The Reynolds number is on the chord.
    alpha : (N,), degrees
        From the x axis of ``coords``.

    Outputs
    -------
    cl, cd, cm : (N,)
        Per unit chord. Cm is about the quarter chord, nose-up positive.
    cp : (N, 129)
        At `CP_X`. A model with further outputs adds those.
    cl_uncertainty, cd_uncertainty, cm_uncertainty : (N,)
        The half-width of a 90% interval, at the node's alpha. It is 0 for a verified design.
    domain_margin : (N,)
        Positive inside the model's domain.

    Attributes
    ----------
    model : Model
    correction : Correction or None
        That of the last `VerifiedDriver` to run on it.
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
        self.correction: Correction | None = None
        self.add_variables(self.model.outputs)
        self.model.check_transition(self.transitions)
        self._runs = Runs.of_problem_in_setup()

    def evaluate(self, inputs: Named) -> Evaluation:
        with self.as_analysis_error():
            self.check_conditions(inputs)
        coords = inputs["coords"]
        with np.errstate(all="ignore"):  # bad points show as a prediction that is not finite
            sections = [Section(points) for points in coords.reshape(-1, *coords.shape[-2:])]
        verified, adjust = np.zeros(self.node_count, bool), None
        if self.correction is not None:
            verified = self.correction.verified(inputs, self._runs.optimizing)
            adjust = partial(self.correction.apply, verified)
        flows = {name: inputs[name] for name in self.conditions}
        found = Response(self.model, sections, flows | self.transitions, adjust)
        values = {name: found.values[name] for name in self.varying_outputs()}
        if not all(np.isfinite(value).all() for value in values.values()):
            with self.as_analysis_error():
                self.airfoils(coords)  # names the fault, if it is in the points
            raise om.AnalysisError(f"{self.msginfo}: the prediction is not finite.")
        self._runs.check_result(
            self, partial(self._check_domain, found.quantities, verified, flows)
        )
        return Evaluation(values, found.derivatives)

    def _check_domain(self, quantities: Array, verified: np.ndarray, flows: Named) -> None:
        domain = self.model.domain
        outside = (domain.margins(quantities).min(axis=1) < LEAST_MARGIN) & ~verified
        if not outside.any():
            return
        try:
            domain.check(quantities[outside.argmax()], LEAST_MARGIN)
        except OutsideDomainError as error:
            where = self.msginfo
            if self.options["num_nodes"]:
                where += (
                    f", node {outside.argmax()} ({outside.sum()} of {outside.size} are outside)"
                )
            if "cl" in flows:
                where += f", at the given Cl {flows['cl'][outside.argmax()]:g}"
            message = f"{where}: {advice.instead(error, advice.COMPONENT)}"
            if self.options["strict"]:
                raise om.AnalysisError(message) from error
            warnings.warn(message, om.OpenMDAOWarning, stacklevel=1)
