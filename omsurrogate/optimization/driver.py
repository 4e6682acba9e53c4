"""The OpenMDAO driver."""

from __future__ import annotations

from typing import Any

import openmdao.api as om
from openmdao.core.driver import Driver

from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.su2 import SU2
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.outcome import Outcome
from omsurrogate.optimization.trust_region import TrustRegion


def slsqp() -> Driver:
    """The optimizer that searches the surrogate unless the user gives another."""
    return om.ScipyOptimizeDriver(optimizer="SLSQP", maxiter=200, tol=1e-6, disp=False)


class VerifiedDriver(Driver):
    """Optimizes a model with `SurrogateAero` in it, checking each step with a flow solver.

    The model is left at a design that the solver has evaluated, and its outputs are the solver's.
    If the starting design cannot be solved there is no such design, and `SolveError` is raised.

    Attributes
    ----------
    outcome
        Why the last run stopped, each of its checks, and its cost. ``result.success`` is True only
        if the reason is ``converged``.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for feature in ("optimization", "gradients", "inequality_constraints"):
            self.supports[feature] = True
        self.supports["equality_constraints"] = self.supports["two_sided_constraints"] = True
        self.supports["integer_design_vars"] = self.supports["distributed_design_vars"] = False
        self.outcome: Outcome | None = None

    def _declare_options(self) -> None:
        declare = self.options.declare
        declare("solver", default=SU2(), recordable=False, desc="The solver that checks each step.")
        declare(
            "optimizer",
            default=None,
            types=Driver,
            allow_none=True,
            recordable=False,
            desc="The driver that searches the corrected surrogate; SLSQP by default.",
        )
        declare("max_checks", default=15, types=int, lower=0, desc="The most steps to try.")
        declare(
            "tolerance",
            default=1e-3,
            lower=0,
            desc="Stop when a step promises less than this share of the objective.",
        )
        declare(
            "on_check",
            default=lambda check: None,
            recordable=False,
            desc="Called with each Check as it ends. `print` gives a line for each.",
        )

    def _get_name(self) -> str:
        return "VerifiedDriver"

    def run(self) -> bool:
        """Run the search. Like every OpenMDAO driver, returns True on failure."""
        self.result.reset()
        self.iter_count = 0
        self.outcome = None
        options = self.options
        solver = options["solver"]
        ledger = solver if isinstance(solver, Ledger) else Ledger(solver)
        search = TrustRegion(
            Design(self), ledger, options["optimizer"] or slsqp(), options["on_check"]
        )
        self.outcome = search.run(options["max_checks"], options["tolerance"])
        return self.outcome.reason != "converged"
