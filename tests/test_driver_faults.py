"""Failed solves, jumps, budgets and conflicts: how the driver ends when it cannot converge."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import openmdao.api as om
import pytest
from drag_models import assert_is_a_solved_design, drag_problem
from fakes import SkewedSolver
from openmdao.core.driver import Driver

from omsurrogate import (
    RANSAero,
    SolveError,
    VerifiedDriver,
)
from omsurrogate.cfd.solver import Solver
from omsurrogate.optimization import budget, local_model


def test_a_failed_solve_shrinks_the_step(true_optimum):
    solver = SkewedSolver(fails=lambda number: number == 2)
    prob = drag_problem(VerifiedDriver(solver=solver))
    _, failed, after, *_ = prob.driver.outcome.checks
    assert (failed.verdict, failed.verified) == ("failed", None)
    assert "diverged" in failed.failure
    assert after.step < 0.51 * failed.step
    assert prob["cd"] == pytest.approx(true_optimum, abs=0.5e-4)


def test_it_stops_short_of_a_jump_to_a_second_solution(true_optimum):
    edge = true_optimum + 1e-4

    class TwoBranches(SkewedSolver):
        def solve(self, airfoil, flow, start=None):
            assert start is None, "a warm start would choose the branch"
            found = super().solve(airfoil, flow)
            return found if found.cd > edge else replace(found, cl=found.cl - 0.03, cd=edge + 15e-4)

    solver = TwoBranches()
    prob = drag_problem(VerifiedDriver(solver=solver))
    assert any(solution.cd <= edge for solution in solver.solved), "no step reached the jump"
    assert_is_a_solved_design(prob, solver)
    assert prob["cl"] == pytest.approx(0.7, abs=3e-4)
    assert prob["cd"] == pytest.approx(edge, abs=2e-4)


def test_a_design_that_was_judged_off_its_constraints_is_restored(monkeypatch):
    """Even if the tolerance at that design, once it is the centre, would let it pass."""
    start = drag_problem(Driver(), RANSAero(solver=SkewedSolver()))

    def widen(check):
        if check.number == 1:
            assert check.violated
            monkeypatch.setattr(
                local_model, "MERIT", local_model.MERIT._replace(feasible_distance=0.1)
            )

    driver = VerifiedDriver(solver=SkewedSolver(), tolerance=0.1, on_check=widen)
    prob = drag_problem(driver, cl=start["cl"].item())
    assert driver.result.success
    assert prob["cd"] < 0.9 * start["cd"]


def test_when_every_step_fails_the_start_comes_back():
    solver = SkewedSolver(fails=lambda number: number > 1)
    start = drag_problem(Driver(), RANSAero(solver=SkewedSolver()))
    prob = drag_problem(VerifiedDriver(solver=solver), cl=start["cl"].item())
    assert (prob.driver.outcome.reason, prob.driver.result.success) == ("solves_failing", False)
    assert_is_a_solved_design(prob, solver)
    assert prob["cd"] == pytest.approx(start["cd"])


def test_a_search_that_cannot_run_is_not_a_success():
    class Broken(Driver):
        def run(self):
            raise om.AnalysisError("as the test asked")

    start = drag_problem(Driver(), RANSAero(solver=SkewedSolver()))
    driver = VerifiedDriver(solver=SkewedSolver(), optimizer=Broken())
    drag_problem(driver, cl=start["cl"].item())
    assert (driver.outcome.reason, driver.result.success) == ("search_failing", False)


def test_a_start_that_cannot_be_solved_is_an_error():
    with pytest.raises(SolveError, match="diverged"):
        drag_problem(VerifiedDriver(solver=SkewedSolver(fails=lambda number: True)))


@pytest.mark.parametrize("solves", [4, 7])
def test_out_of_solves_it_returns_a_feasible_design_without_claiming_success(solves):
    solver = SkewedSolver()
    prob = drag_problem(VerifiedDriver(solver=solver, max_solves=solves, tolerance=1e-7))
    assert (prob.driver.outcome.reason, prob.driver.result.success) == ("budget", False)
    assert len(solver.solved) + len(solver.differentiated) <= solves
    assert_is_a_solved_design(prob, solver)
    assert prob["cl"] == pytest.approx(0.7, abs=3e-4)


def test_out_of_time_it_does_the_same(monkeypatch):
    solver = SkewedSolver()
    clock = SimpleNamespace(monotonic=lambda: 10.0 * (solver.attempts + len(solver.differentiated)))
    monkeypatch.setattr(budget, "time", clock)
    prob = drag_problem(VerifiedDriver(solver=solver, max_seconds=65, tolerance=1e-7))
    assert prob.driver.outcome.reason == "budget"
    assert 40 <= clock.monotonic() <= 65
    assert_is_a_solved_design(prob, solver)


@pytest.mark.parametrize("base", [object, Solver])
def test_a_solver_with_no_adjoint(true_optimum, base):
    values = SkewedSolver()

    class ValuesOnly(base):
        physics, recipe, solve = "rans", "values", values.solve

    solver = ValuesOnly()
    prob = drag_problem(VerifiedDriver(solver=solver))
    assert prob.driver.outcome.cost.adjoint_solves == 0
    assert_is_a_solved_design(prob, values)
    assert prob["cd"] == pytest.approx(true_optimum, abs=3e-4)


def test_a_second_run_repeats_no_solve_even_after_an_interrupt():
    whole = drag_problem(VerifiedDriver(solver=SkewedSolver(), folder="whole"))

    def interrupt(number):
        if number == 3:
            raise KeyboardInterrupt

    first, second = SkewedSolver(fails=interrupt), SkewedSolver()
    with pytest.raises(KeyboardInterrupt):
        drag_problem(VerifiedDriver(solver=first, folder="parts"))
    resumed = drag_problem(VerifiedDriver(solver=second, folder="parts"))
    cost = resumed.driver.outcome.cost
    assert resumed["cd"] == whole["cd"]
    assert cost.reused == len(first.solved) + len(first.differentiated) > 0
    assert len(second.solved) + len(second.differentiated) == cost.solves - cost.reused
    assert cost.solves == whole.driver.outcome.cost.solves


def test_failed_adjoints_leave_a_correction_by_values(true_optimum):
    solver = SkewedSolver(adjoints=False)
    prob = drag_problem(VerifiedDriver(solver=solver))
    assert_is_a_solved_design(prob, solver)
    assert prob["cd"] == pytest.approx(true_optimum, abs=3e-4)


@pytest.mark.internals
def test_contradictory_constraints_are_named_after_one_solve():
    def add_thin(model):
        model.add_constraint("thickness", upper=0.108 * np.sin(np.linspace(0.8, 2.9, 9)))

    solver = SkewedSolver()
    prob = drag_problem(VerifiedDriver(solver=solver), extend=add_thin)
    assert (prob.driver.outcome.reason, prob.driver.result.success) == ("infeasible", False)
    assert "thickness" in prob.driver.outcome.message
    assert "cl" not in prob.driver.outcome.conflict
    assert (solver.attempts, solver.differentiated) == (1, [])


def test_a_lift_out_of_reach_is_named_after_one_solve():
    solver = SkewedSolver()
    prob = drag_problem(VerifiedDriver(solver=solver), cl=2.0)
    assert (prob.driver.outcome.reason, prob.driver.result.success) == ("infeasible", False)
    assert "cl" in prob.driver.outcome.conflict
    assert solver.attempts == 1
