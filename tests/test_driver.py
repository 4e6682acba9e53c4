"""The driver's usual course, against a solver that is a skewed copy of the surrogate."""

from dataclasses import replace
from pathlib import Path

import openmdao.api as om
import pytest
from drag_models import assert_is_a_solved_design, drag_problem
from fakes import SkewedSolver

from omsurrogate import (
    RANSAero,
    SurrogateAero,
    VerifiedDriver,
    load_model,
    slsqp,
)
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.surrogate.domain import Domain


@pytest.mark.internals
def test_it_reaches_the_solvers_optimum_and_records_each_check(true_optimum):
    solver = SkewedSolver()
    driver = VerifiedDriver(solver=solver)
    driver.add_recorder(om.SqliteRecorder("./cases.sql"))
    prob = drag_problem(driver)
    outcome = driver.outcome
    assert (outcome.reason, driver.result.success) == ("converged", True)
    assert_is_a_solved_design(prob, solver)
    assert prob["cd"] == pytest.approx(true_optimum, abs=0.5e-4)
    assert prob["cl"] == pytest.approx(0.7, abs=3e-4)
    assert prob["area"] >= 0.0778
    assert outcome.cost.flow_solves == len(solver.solved) < 15
    assert outcome.cost.adjoint_solves == len(solver.differentiated)
    assert outcome.cost.adjoint_solves < outcome.cost.flow_solves
    assert all(of["cl"] < 0 < of["cd"] and "cm" not in of for of in solver.differentiated)

    prob.cleanup()
    recorded = [case["cd"].item() for case in om.CaseReader("cases.sql").get_cases("driver")]
    assert recorded == pytest.approx([check.verified for check in [*outcome.checks, outcome.best]])


def test_each_run_on_one_ledger_has_its_own_budget_cost_and_folder():
    solver = SkewedSolver()
    ledger, costs = Ledger(solver), []
    for cl in (0.7, 0.68, 0.72, 0.7):
        driver = VerifiedDriver(solver=ledger, max_solves=14, folder=f"solves-{len(costs)}")
        drag_problem(driver, cl=cl)
        assert driver.result.success
        assert len(list(Path(driver.options["folder"]).iterdir())) == driver.outcome.cost.solves
        costs.append(driver.outcome.cost)
    run = solver.attempts + len(solver.differentiated)
    assert sum(cost.solves - cost.reused for cost in costs) == ledger.solves_run == run > 14
    assert costs[-1].reused == costs[-1].solves == costs[0].solves


def test_the_search_makes_no_temporary_folder_for_a_kill_to_leave(monkeypatch):
    class Watching(om.ScipyOptimizeDriver):
        def run(self):
            seen.append(list(Path("temporary").iterdir()))
            return super().run()

    seen = []
    Path("temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", "temporary")
    optimizer = Watching(optimizer="SLSQP", disp=False)
    drag_problem(VerifiedDriver(solver=SkewedSolver(), optimizer=optimizer, max_solves=4))
    assert seen
    assert not any(seen)


def test_only_flows_without_a_shock_start_warm():
    class Watched(SkewedSolver):
        def solve(self, airfoil, flow, start=None):
            warm.append(start is not None)
            return super().solve(airfoil, flow)

    for mach, expected in ((0.4, True), (0.73, False)):
        warm = []
        drag_problem(VerifiedDriver(solver=Watched()), mach=mach)
        assert not warm[1] and set(warm[2:]) == {expected}  # the leap is too long to gain by it


def test_it_verifies_as_often_as_asked(true_optimum):
    usual, often = (
        drag_problem(VerifiedDriver(solver=SkewedSolver(), verify_every=every, max_solves=60))
        for every in (None, 1)
    )
    assert often.driver.outcome.checks[1].step < usual.driver.outcome.checks[1].step
    assert often["cd"] == pytest.approx(true_optimum, abs=0.5e-4)


def test_outside_the_domain_it_converges_on_the_solvers_gradients(true_optimum):
    model = load_model()
    model.domain = Domain(model.domain.ranges | {"mach": (0.2, 0.5)})
    model.network.weights["output_scale"].neg_()  # so that the network can only mislead
    solver = SkewedSolver()
    prob = drag_problem(VerifiedDriver(solver=solver, max_solves=120), SurrogateAero(model=model))
    assert prob.driver.result.success
    assert {tuple(of) for of in solver.differentiated} == {("cl",), ("cd",)}
    assert prob["cd"] == pytest.approx(true_optimum, abs=1e-4)


def test_with_cheap_adjoints_a_rejected_step_closes_one_direction_and_not_all(released, rae):
    point = 25, 1

    class Steep(SkewedSolver):
        """Its drag climbs steeply once one point passes a height, as if a shock formed there."""

        has_cheap_adjoints = True

        def solve(self, airfoil, flow, start=None):
            found = super().solve(airfoil, flow, start)
            return replace(found, cd=found.cd + 2e-2 * past(airfoil) ** 2)

        def gradient(self, solution, of):
            found = super().gradient(solution, of)
            found.coords[point] += of.get("cd", 0) * 4e-2 * past(solution.airfoil) / move
            return found

    def past(airfoil):
        return max((airfoil.coords[point] - rae.coords[point]) / move - 0.5, 0)

    move = (drag_problem(slsqp(), RANSAero(solver=SkewedSolver()))["coords"] - rae.coords)[point]
    least = drag_problem(slsqp(), RANSAero(solver=Steep()))["cd"]
    solver = Steep()
    prob = drag_problem(VerifiedDriver(solver=solver))
    assert prob.driver.result.success and prob["cd"] == pytest.approx(least, abs=5e-5)
    assert "rejected" in [check.verdict for check in prob.driver.outcome.checks]
    assert {len(weights) for weights in solver.differentiated} == {1}
