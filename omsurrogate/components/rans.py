"""A flow solver as an OpenMDAO component."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.cfd.builtin import Builtin
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.components.derivatives import is_needed
from omsurrogate.components.variables import AERO_INPUTS, AeroComponent
from omsurrogate.errors import InputError, SolveError


class RANSAero(AeroComponent):
    """Solves the flow, with the variables of `SurrogateAero`.

    Each solve is offered the nearest earlier one as a start, and a failure raises `AnalysisError`.
    Partials cost one adjoint solve for each of ``cl``, ``cd`` and ``cm`` that the totals depend on.
    ``cp`` has none. The uncertainties are always 0, and ``domain_margin`` is 1.

    Options
    -------
    solver : `Builtin()` by default; a `Ledger` to share one, or to store the solves

    Attributes
    ----------
    ledger
        The solves so far, and their cost.
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare("solver", default=Builtin(), recordable=False, desc="Solves the flow.")

    def setup(self) -> None:
        super().setup()
        solver = self.options["solver"]
        self.ledger = solver if isinstance(solver, Ledger) else Ledger(solver, warm=True)

    def setup_partials(self) -> None:
        # Those of cp too: undeclared, they would pass for zero and its use would go unnoticed.
        self.declare_partials([*COEFFICIENTS, "cp"], "*")

    def compute(self, inputs: Any, outputs: Any) -> None:
        self.check_order()
        try:
            solution = self.ledger.solve(self.read_airfoil(inputs), self.read_flow(inputs))
        except SolveError as error:
            raise om.AnalysisError(f"{self.msginfo}: {error}") from error
        for name in (*COEFFICIENTS, "cp"):
            outputs[name] = getattr(solution, name)

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        if is_needed(self, "cp"):
            raise InputError(
                f"{self.msginfo}: cp has no derivatives, so no objective or constraint may use it."
            )
        wanted = [name for name in COEFFICIENTS if is_needed(self, name) is not False]
        try:
            solution = self.ledger.solve(self.read_airfoil(inputs), self.read_flow(inputs))
            gradients = in_parallel(
                [partial(self.ledger.gradient, solution, name) for name in wanted]
            )
        except SolveError as error:
            raise om.AnalysisError(f"{self.msginfo}: {error}") from error
        for of, gradient in zip(wanted, gradients, strict=True):
            for wrt in AERO_INPUTS:
                partials[of, wrt] = np.ravel(getattr(gradient, wrt))
