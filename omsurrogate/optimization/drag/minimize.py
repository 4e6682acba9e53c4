"""Solve a drag problem, with a solver's checks or on the surrogate alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import openmdao.api as om

from omsurrogate import advice
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Solver
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import OmsurrogateError, OutsideDomainError, SolveError, SolverMissingError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.analysis import Analysis, analyze_at
from omsurrogate.optimization.drag.assembly import assemble, point_name
from omsurrogate.optimization.drag.problem import DragProblem
from omsurrogate.optimization.drag.result import DragResult, Recheck
from omsurrogate.optimization.driver import VerifiedDriver
from omsurrogate.optimization.optimizers import slsqp
from omsurrogate.optimization.outcome import Cost
from omsurrogate.optimization.source import Source
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.uncertainty import CAUTION

LEAST_MARGIN = 0.01  # to the edge of the domain, where no solver checks the result


class _DriverAfterBaseline(VerifiedDriver):
    """Goes on counting in the ledger that the baseline was solved in."""

    def _ledger_of_run(self) -> Ledger:
        ledger: Ledger = self.options["solver"]
        return ledger


def minimize_verified(
    problem: DragProblem, model: Model, ledger: Ledger, **options: Any
) -> DragResult:
    """``options`` are those of `VerifiedDriver`. The baseline's solves count toward its budget."""
    ledger = Ledger(ledger, folder=options.get("folder"))
    setup, baseline = _from_baseline(problem, model, ledger)
    setup.driver = _DriverAfterBaseline(solver=ledger, **options)
    setup.setup()
    setup.run_driver()
    outcome = setup.driver.outcome
    optimum = [Analysis.of(solution) for solution in outcome.best.solutions.values()]
    both = in_parallel([partial(p.with_mesh_error, ledger.recipe) for p in baseline + optimum])
    baseline, optimum = both[: len(baseline)], both[len(baseline) :]
    return DragResult(problem, baseline, optimum, Source.of(model, ledger), outcome)


def minimize_unverified(problem: DragProblem, model: Model) -> DragResult:
    """Search the surrogate alone. The baseline and the optimum must both lie in its domain."""
    try:
        setup, baseline = _from_baseline(problem, model, None)
    except OutsideDomainError as error:
        raise OutsideDomainError(advice.instead(error, advice.OPTIMIZE)) from None
    names = [point_name(number) for number in range(len(problem.points))]
    for name in names:
        setup.model.add_constraint(f"{name}.domain_margin", lower=LEAST_MARGIN)
    setup.driver = slsqp()
    setup.setup()
    try:
        found = setup.run_driver().success
    except om.AnalysisError:
        found = False
    if not found:
        raise OmsurrogateError(
            "The optimizer found no optimum of the surrogate that meets the constraints inside "
            f"the model's domain. Relax them, or verify. {advice.OPTIMIZE}"
        )
    airfoil = Airfoil(setup.get_val("coords"))
    flows = (
        point.flow(setup.get_val(f"{name}.alpha").item())
        for name, point in zip(names, problem.points, strict=True)
    )
    optimum = [Analysis.predicted(model, airfoil, flow) for flow in flows]
    return DragResult(problem, baseline, optimum, Source.of(model, None))


def check_on_fine_mesh(result: DragResult, model: Model, ledger: Ledger) -> DragResult:
    """Solve the optimum again at each point's own lift or alpha."""
    solve = partial(analyses, result.problem, result.optimum[0].airfoil, model)
    return replace(result, fine=_recheck(ledger, solve))


def confirm(result: DragResult, ledger: Ledger) -> DragResult:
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


def analyses(
    problem: DragProblem, airfoil: Airfoil, model: Model, solver: Solver | None
) -> list[Analysis]:
    """Of ``airfoil`` at each operating point: solved side by side, or predicted."""
    return in_parallel([partial(analyze_at, model, solver, airfoil, p) for p in problem.points])


def _from_baseline(
    problem: DragProblem, model: Model, solver: Solver | None
) -> tuple[om.Problem, list[Analysis]]:
    baseline = analyses(problem, problem.airfoil, model, solver)
    alphas = [analysis.flow.alpha for analysis in baseline]
    new_aero = partial(SurrogateAero, model=model)
    return assemble(problem, alphas, new_aero, CAUTION if solver is None else 0), baseline
