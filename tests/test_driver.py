"""The driver's usual course, against a solver that is a skewed copy of the surrogate."""

from pathlib import Path

import openmdao.api as om
import pytest
from drag_models import assert_is_a_solved_design, drag_problem
from fakes import SkewedSolver

from omsurrogate import (
    SurrogateAero,
    VerifiedDriver,
    load_model,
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
        assert set(warm[1:]) == {expected}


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
