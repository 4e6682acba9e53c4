"""The OpenMDAO driver."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from openmdao.core.driver import Driver

from omsurrogate.cfd.builtin import Builtin
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.components.internals import NamedDriver, problem_of
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import InputError
from omsurrogate.optimization.budget import Budget
from omsurrogate.optimization.correction import Correction
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.log import Log
from omsurrogate.optimization.optimizers import slsqp
from omsurrogate.optimization.outcome import Outcome
from omsurrogate.optimization.phases import optimize
from omsurrogate.optimization.proposals import Proposer
from omsurrogate.optimization.search import Search, Tolerance
from omsurrogate.optimization.tuning import STEPS
from omsurrogate.optimization.verifier import Verifier


class _Effort(NamedTuple):
    """The defaults of ``max_solves``, for each flow, and of ``tolerance``."""

    solves: int
    tolerance: Tolerance


USUAL = _Effort(30, Tolerance(4e-3, 4e-3))
WITH_CHEAP_ADJOINTS = _Effort(60, Tolerance(2.5e-3, 1e-3))
COMPLETIONS = 5  # solves of each node that has a representative, in the default budget


class VerifiedDriver(NamedDriver):
    """Optimizes a model with `SurrogateAero` in it, checking each step with a flow solver.

    The model is left at a design that the solver has evaluated, and its outputs are the solver's.
    If the starting design cannot be solved there is no such design, and `SolveError` is raised.

    Options
    -------
    solver : Solver
        What checks each step: `Builtin()` by default, `SU2()`, `ADflow()` or your own.
    optimizer : Driver
        The OpenMDAO driver that searches the corrected surrogate. SLSQP by default.
    max_solves : int
        The most flow and adjoint solves of a run. By default, 60 for each node of each surrogate
        with the built-in solver, and 30 with others.
    max_seconds : float
        The most time on the clock.
    verify_every : int
        The most iterations of the optimizer between two checks. By default it runs to its end.
    representatives : int
        The most nodes of one surrogate that a check solves. They stand for the others, which are
        all solved at the end. By default it is 5 for one with more than 15 nodes.
    folder : str or Path
        Where solves are stored. By default, ``solves`` in the problem's output folder.
    tolerance : float
        The run ends when a step promises less than removing this share of the drag would gain.
        By default it is 0.004. With the built-in solver it is 0.0025, or 0.001 in subsonic flow.
    on_check : callable
        Called with each `Check` as it ends.

    Attributes
    ----------
    outcome : Outcome or None
        Why the last run stopped, each of its checks, and its cost. ``result.success`` is True only
        if the reason is ``converged``.
    corrections : dict
        The last run's `Correction` of each `SurrogateAero`, by its path. They stay in effect until
        `reset_corrections`, or until the next run.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for feature in ("optimization", "gradients", "inequality_constraints"):
            self.supports[feature] = True
        self.supports["equality_constraints"] = self.supports["two_sided_constraints"] = True
        self.supports["integer_design_vars"] = self.supports["distributed_design_vars"] = False
        self.outcome: Outcome | None = None
        self.corrections: dict[str, Correction] = {}

    def initialize(self) -> None:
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
            ("max_solves", int, "Flow and adjoint solves; 30 or 60 for each flow by default."),
            ("max_seconds", (int, float), "Time on the clock; no limit by default."),
            ("verify_every", int, "The most iterations of the optimizer between two checks."),
            ("representatives", int, "The most nodes of one surrogate that a check solves."),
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
            default=None,
            allow_none=True,
            lower=0,
            desc="Stop when a step promises less than removing this share of the drag.",
        )
        declare(
            "on_check",
            default=lambda check: None,
            recordable=False,
            desc="Called with each Check as it ends. `print` gives a line for each.",
        )

    def run(self) -> bool:
        """Run the search. Like every OpenMDAO driver, returns True on failure."""
        self.result.reset()
        self.iter_count = 0
        self.outcome = None
        options = self.options
        ledger, design = self._ledger_of_run(), Design(self)
        verifier = Verifier(design, self._new_corrections(design, ledger), ledger)
        optimizer, solves = options["optimizer"] or _quick_slsqp(), options["max_solves"]
        effort = WITH_CHEAP_ADJOINTS if ledger.has_cheap_adjoints else USUAL
        tolerance = options["tolerance"]
        verifier.choose_nodes()
        usual = effort.solves * verifier.flows + COMPLETIONS * verifier.unsolved
        search = Search(
            design,
            verifier,
            Proposer(design, verifier, optimizer, options["verify_every"]),
            Budget(ledger, solves or usual, options["max_seconds"]),
            Log(ledger, options["on_check"]),
            effort.tolerance if tolerance is None else Tolerance(tolerance, tolerance),
        )
        try:
            self.outcome = optimize(search)
        except BaseException:
            self.reset_corrections()  # they are anchored at no result
            raise
        return self.outcome.reason != "converged"

    def reset_corrections(self) -> None:
        """Drop what the solver taught the surrogates, so that they give plain predictions again."""
        for correction in self.corrections.values():
            correction.reset()

    def _new_corrections(self, design: Design, ledger: Ledger) -> list[Correction]:
        count = self.options["representatives"]
        aeros = design.model.system_iter(recurse=True, typ=SurrogateAero)
        self.corrections = {
            aero.pathname: Correction(aero, ledger.outputs, count) for aero in aeros
        }
        if not self.corrections:
            raise InputError("VerifiedDriver found no SurrogateAero in the model. Add one.")
        for correction in self.corrections.values():
            correction.begin()
        return list(self.corrections.values())

    def _ledger_of_run(self) -> Ledger:
        """A new one, so that the budget and the cost are those of this run alone."""
        solver, folder = self.options["solver"], self.options["folder"]
        if folder is None and not (isinstance(solver, Ledger) and solver.folder):
            folder = problem_of(self).get_outputs_dir() / "solves"
        return Ledger(solver, folder=folder)


def _quick_slsqp() -> Driver:
    """A step need not be found more exactly than the solver will confirm it."""
    optimizer = slsqp()
    optimizer.options["tol"] = STEPS.precision
    return optimizer
