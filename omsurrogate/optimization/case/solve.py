"""Solve a design problem, with a solver's checks or on the surrogate alone."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Any

import openmdao.api as om

from omsurrogate import advice
from omsurrogate.analysis.peak import peak
from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.source import Source
from omsurrogate.cfd.flow import Flow, transition_inputs
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Solver
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import (
    InputError,
    OmsurrogateError,
    OutsideDomainError,
    SolveError,
    SolverMissingError,
)
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.assembly import assemble
from omsurrogate.optimization.case.flows import analyses
from omsurrogate.optimization.case.problem import MAX_NODES, DesignProblem
from omsurrogate.optimization.case.result import DesignResult, Recheck
from omsurrogate.optimization.driver import VerifiedDriver
from omsurrogate.optimization.optimizers import slsqp
from omsurrogate.optimization.outcome import Cost
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.uncertainty import CAUTION

LEAST_MARGIN = 0.01  # to the edge of the domain, where no solver checks the result


class _DriverAfterBaseline(VerifiedDriver):
    """Goes on counting in the ledger that the baseline was solved in."""

    def _ledger_of_run(self) -> Ledger:
        ledger: Ledger = self.options["solver"]
        return ledger


def solve_verified(
    problem: DesignProblem, model: Model, ledger: Ledger, **options: Any
) -> DesignResult:
    """``options`` are those of `VerifiedDriver`. The baseline's solves count toward its budget."""
    _check_outputs(problem, model)
    ledger = Ledger(ledger, folder=options.get("folder"))
    baseline = analyses(problem, problem.airfoil, model, ledger)
    setup = assemble(problem, baseline, partial(SurrogateAero, model=model))
    setup.driver = _DriverAfterBaseline(solver=ledger, representatives=MAX_NODES, **options)
    setup.setup()
    setup.run_driver()
    outcome = setup.driver.outcome
    optimum = [Analysis.of(solution) for solution in outcome.best.solutions.values()]
    optimum = _at_stall(problem, optimum, model, ledger)
    outcome = replace(outcome, cost=Cost.of(ledger))
    both = in_parallel([partial(p.with_mesh_error, ledger.recipe) for p in baseline + optimum])
    baseline, optimum = both[: len(baseline)], both[len(baseline) :]
    source = Source.of(model, ledger).in_flow(*problem.flows)
    return DesignResult(problem, baseline, optimum, source, outcome)


def solve_unverified(problem: DesignProblem, model: Model) -> DesignResult:
    """Search the surrogate alone. The baseline and the optimum must both lie in its domain."""
    _check_outputs(problem, model)
    try:
        baseline = analyses(problem, problem.airfoil, model, None)
    except OutsideDomainError as error:
        raise OutsideDomainError(advice.instead(error, advice.OPTIMIZE)) from None
    found = model_optimum(problem, baseline, model, CAUTION)
    if found is None:
        raise OmsurrogateError(
            "The optimizer found no optimum of the surrogate that meets the constraints inside "
            f"the model's domain. Relax them, or verify. {advice.OPTIMIZE}"
        )
    airfoil, flows = found
    optimum = [Analysis.predicted(model, airfoil, flow) for flow in flows]
    optimum = _at_stall(problem, optimum, model, None)
    return DesignResult(problem, baseline, optimum, Source.of(model, None).in_flow(*problem.flows))


def model_optimum(
    problem: DesignProblem,
    baseline: Sequence[Analysis],
    model: Model,
    caution: float,
    least_margin: float = LEAST_MARGIN,
) -> tuple[Airfoil, list[Flow]] | None:
    """The surrogate's own optimum, with each point's flow; None if SLSQP finds none.

    Parameters
    ----------
    baseline
        The baseline's flow at each node.
    caution
        This times each drag's uncertainty is added to that drag.
    least_margin
        The ``domain_margin`` that each point must keep.
    """
    setup = assemble(
        problem,
        baseline,
        partial(SurrogateAero, model=model, strict=False),
        caution,
        conditioned=True,
    )
    setup.model.add_constraint("points.domain_margin", lower=least_margin)
    setup.driver = slsqp()
    setup.setup()
    try:
        # The driver prints a failure, whatever its options say.
        with (
            warnings.catch_warnings(action="ignore", category=om.OpenMDAOWarning),
            redirect_stdout(io.StringIO()),
        ):
            if not setup.run_driver().success:
                return None
        airfoil = Airfoil(setup.get_val("coords"), problem.airfoil.name)
    except (om.AnalysisError, InputError):
        return None
    found = setup.get_val("points.alpha").tolist()
    return airfoil, [
        node.point.flow(alpha) for node, alpha in zip(problem.nodes, found, strict=True)
    ]


def check_on_fine_mesh(result: DesignResult, model: Model, ledger: Ledger) -> DesignResult:
    """Solve the optimum again at each node's own lift or alpha."""
    solve = partial(analyses, result.problem, result.optimum[0].airfoil, model)
    return replace(result, fine=_recheck(ledger, solve))


def confirm(result: DesignResult, ledger: Ledger) -> DesignResult:
    """Solve the optimum again at each point's alpha, from the free stream."""

    def solve(own: Ledger) -> list[Analysis]:
        solves = [partial(own.solve, point.airfoil, point.flow) for point in result.optimum]
        return list(map(Analysis.of, in_parallel(solves)))

    return replace(result, confirmation=_recheck(ledger, solve))


def _recheck(ledger: Ledger, solve: Callable[[Ledger], list[Analysis]]) -> Recheck:
    """A failure here is recorded, since it takes nothing from the result itself."""
    ledger = Ledger(ledger)
    try:
        points, failure = solve(ledger), None
    except (SolveError, SolverMissingError) as error:
        points, failure = [], str(error)
    return Recheck(ledger.recipe, points, Cost.of(ledger), failure)


def _check_outputs(problem: DesignProblem, model: Model) -> None:
    if model.laminar is None and transition_inputs(problem.flows):
        raise InputError(
            f"A point with transition needs a model that predicts it, and `{model.name}` does not. "
            "Use the shipped model."
        )
    limited = any(point.separation_max is not None for point in problem.points)
    if limited and "separation" not in model.outputs:
        raise InputError(
            f"`separation_max` needs a model that predicts it, and `{model.name}` does not. "
            "Use the shipped model, or one that is adapted from it."
        )


def _at_stall(
    problem: DesignProblem, optimum: list[Analysis], model: Model, solver: Solver | None
) -> list[Analysis]:
    """The search took the node for Clmax only as high as its limit. This takes it to the peak."""
    *others, last = optimum
    if not problem.nodes[-1].for_cl_max:
        return optimum
    found = peak(
        model,
        solver,
        last.airfoil,
        problem.nodes[-1].point,
        lambda one: one.cl,
        last.flow.alpha,
        or_edge=True,
    )
    return [*others, max(last, found, key=lambda one: one.cl)]
