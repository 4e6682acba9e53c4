"""The OpenMDAO driver."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from openmdao.core.driver import Driver

from omsurrogate.cfd.builtin import Builtin
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.optimization.budget import Budget
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.log import Log
from omsurrogate.optimization.optimizers import slsqp
from omsurrogate.optimization.outcome import Outcome
from omsurrogate.optimization.proposals import Proposer
from omsurrogate.optimization.trust_region import TrustRegion
from omsurrogate.optimization.verifier import Verifier

SOLVES_PER_FLOW = 30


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
        declare("solver", default=Builtin(), recordable=False, desc="What checks each step.")
        declare(
            "optimizer",
            default=None,
            types=Driver,
            allow_none=True,
            recordable=False,
            desc="The driver that searches the corrected surrogate; SLSQP by default.",
        )
        for name, kind, meaning in (
            ("max_solves", int, f"Flow and adjoint solves; {SOLVES_PER_FLOW} for each surrogate."),
            ("max_seconds", (int, float), "Time on the clock; no limit by default."),
            ("verify_every", int, "The most iterations of the optimizer between two checks."),
        ):
            declare(name, default=None, types=kind, allow_none=True, lower=1, desc=meaning)
        declare(
            "folder",
            default=None,
            types=(str, Path),
            allow_none=True,
            recordable=False,
            desc="Where solves are stored; `solves` in the problem's output folder by default.",
        )
        declare(
            "tolerance",
            default=4e-3,
            lower=0,
            desc="Stop when a step promises less than this share of the drag's worth.",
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
        ledger, design = self._ledger_of_run(), Design(self)
        verifier = Verifier(design, ledger)
        proposer = Proposer(
            design, verifier, options["optimizer"] or slsqp(), options["verify_every"]
        )
        solves = options["max_solves"] or SOLVES_PER_FLOW * verifier.flows
        budget = Budget(ledger, solves, options["max_seconds"])
        log = Log(ledger, options["on_check"])
        with verifier.in_charge():
            search = TrustRegion(design, verifier, proposer, budget, log)
            self.outcome = search.run(options["tolerance"])
        return self.outcome.reason != "converged"

    def _ledger_of_run(self) -> Ledger:
        """A new one, so that the budget and the cost are those of this run alone."""
        solver, folder = self.options["solver"], self.options["folder"]
        if folder is None and not (isinstance(solver, Ledger) and solver.folder):
            folder = self._problem().get_outputs_dir() / "solves"
        return Ledger(solver, folder=folder)
