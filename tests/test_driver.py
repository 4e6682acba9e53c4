"""The driver's logic, against a solver that is a skewed copy of the surrogate."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openmdao.api as om
import pytest
from fakes import SkewedSolver
from openmdao.core.driver import Driver

from omsurrogate import (
    Airfoil,
    AirfoilMeasures,
    FFDGeometry,
    RANSAero,
    SolveError,
    SurrogateAero,
    VerifiedDriver,
    load_model,
)
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.solver import Solver
from omsurrogate.errors import InputError
from omsurrogate.optimization import budget, local_model
from omsurrogate.optimization.optimizers import slsqp
from omsurrogate.surrogate.domain import Domain


def drag_problem(
    driver, aero=None, cl=0.7, objective=("cd", {"ref": 0.01}), extend=None, mach=0.73
):
    prob = om.Problem()
    model = prob.model
    model.add_subsystem("geometry", FFDGeometry(airfoil=Airfoil.load("rae2822")), promotes=["*"])
    model.add_subsystem("measures", AirfoilMeasures(), promotes=["*"])
    model.add_subsystem("aero", aero or SurrogateAero(), promotes=["*"])
    model.add_design_var("shape", indices=[2, 4, 8, 9, 10, 11], lower=-0.02, upper=0.02, ref=0.02)
    model.add_design_var("alpha", lower=0, upper=4)
    model.add_objective(objective[0], **objective[1])
    model.add_constraint("cl", equals=cl)
    model.add_constraint("area", lower=0.0778, ref=0.01)
    model.set_input_defaults("mach", mach)
    model.set_input_defaults("reynolds", 6.5e6)
    model.set_input_defaults("alpha", 2.5, units="deg")
    if extend:
        extend(model)
    prob.driver = driver
    prob.setup()
    prob.run_driver()
    return prob


def assert_is_a_solved_design(prob, solver):
    solution = prob.driver.outcome.best.solutions["aero"]
    assert solution in solver.solved
    assert prob["coords"] == pytest.approx(solution.airfoil.coords, abs=1e-14)
    assert prob["alpha"] == pytest.approx(solution.flow.alpha, abs=1e-12)
    for name in ("cl", "cd", "cm", "cp"):
        assert prob[name] == pytest.approx(getattr(solution, name), abs=1e-12)


@pytest.fixture(scope="module")
def true_optimum():
    prob = drag_problem(slsqp(), RANSAero(solver=SkewedSolver()))
    assert prob.driver.result.success
    return prob["cd"].item()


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


@pytest.mark.internals
def test_a_maximized_badly_scaled_objective_with_another_optimizer(true_optimum):
    def add_ratio(model):
        model.add_subsystem("ratio", om.ExecComp("glide = cl / cd"), promotes=["*"])
        model.add_constraint("cm", lower=-0.5, scaler=-1e4)

    optimizer = om.ScipyOptimizeDriver(optimizer="SLSQP", disp=False)
    driver = VerifiedDriver(solver=SkewedSolver(), optimizer=optimizer)
    prob = drag_problem(driver, objective=("glide", {"scaler": -1e5}), extend=add_ratio)
    assert driver.result.success
    assert optimizer.iter_count > 0
    assert prob["cd"] == pytest.approx(true_optimum, abs=0.5e-4)


@pytest.mark.parametrize("goal", ["70000 + 1e5 * cd", "1e-9 * cd", "cd - 0.0105", "1e4 + cd"])
def test_neither_an_offset_nor_a_scale_changes_where_it_stops(goal):
    def add_goal(model):
        model.add_subsystem("shifted", om.ExecComp(f"goal = {goal}"), promotes=["*"])

    plain = drag_problem(VerifiedDriver(solver=SkewedSolver()))
    driver = VerifiedDriver(solver=SkewedSolver())
    shifted = drag_problem(driver, objective=("goal", {}), extend=add_goal)
    assert driver.result.success
    assert shifted["cd"] == pytest.approx(plain["cd"], abs=0.05e-4)
    assert driver.outcome.cost.solves == plain.driver.outcome.cost.solves


def test_an_objective_without_drag_in_it_stops_alike_with_any_offset():
    def largest(offset):
        def add_goal(model):
            model.add_subsystem("room", om.ExecComp(f"goal = {offset} - area"), promotes=["*"])
            model.add_constraint("cd", upper=0.013)

        driver = VerifiedDriver(solver=SkewedSolver())
        prob = drag_problem(driver, objective=("goal", {}), extend=add_goal)
        assert driver.result.success
        return prob["area"].item()

    assert 0.08 < largest(0) == pytest.approx(largest(1000), abs=1e-5)


@pytest.mark.internals
@pytest.mark.parametrize("driver", [slsqp, lambda: VerifiedDriver(solver=SkewedSolver())])
@pytest.mark.parametrize("early", ["aero", "measures"])
def test_a_component_that_runs_before_its_geometry_is_named(driver, early):
    def misorder(model):
        model.set_order([early, "geometry", *{"aero", "measures"} - {early}])

    with pytest.raises(InputError, match=f"`{early}` runs before `geometry`"):
        drag_problem(driver(), extend=misorder)


@pytest.mark.internals
def test_the_users_own_components_must_be_in_order_too(true_optimum):
    def add_goal(model, auto_order=False):
        model.add_subsystem("counts", om.ExecComp("goal = 1e4 * cd"), promotes=["*"])
        model.set_order(["counts", "geometry", "measures", "aero"])
        model.options["auto_order"] = auto_order

    solver = SkewedSolver()
    with pytest.raises(InputError, match="`counts` runs before `aero`"):
        drag_problem(VerifiedDriver(solver=solver), objective=("goal", {}), extend=add_goal)
    assert solver.attempts == 0
    ordered = partial(add_goal, auto_order=True)
    prob = drag_problem(VerifiedDriver(solver=solver), objective=("goal", {}), extend=ordered)
    assert prob["cd"] == pytest.approx(true_optimum, abs=0.5e-4)


@pytest.mark.internals
def test_responses_are_held_and_reported_in_their_declared_units():
    def add_angles(model):
        degrees = {"units": "deg"}
        angles = om.ExecComp(
            ["pitch = alpha", "glide = 57.3 * cd / cl"], alpha=degrees, pitch=degrees, glide=degrees
        )
        model.add_subsystem("angles", angles, promotes=["*"])
        model.add_constraint("pitch", lower=0.045, units="rad", ref0=0.01, ref=0.03)

    driver = VerifiedDriver(solver=SkewedSolver())
    prob = drag_problem(driver, objective=("glide", {"units": "rad", "ref": 3}), extend=add_angles)
    pitch = np.radians(prob["pitch"].item())
    assert 0.045 <= pitch < 0.0452
    assert driver.outcome.constraints[-1] == pytest.approx(("pitch", 0.045, pitch, None))
    assert driver.outcome.best.verified == pytest.approx(np.radians(prob["glide"].item()))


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


def test_only_flows_without_a_shock_start_warm():
    class Watched(SkewedSolver):
        def solve(self, airfoil, flow, start=None):
            warm.append(start is not None)
            return super().solve(airfoil, flow)

    for mach, expected in ((0.4, True), (0.73, False)):
        warm = []
        drag_problem(VerifiedDriver(solver=Watched()), mach=mach)
        assert set(warm[1:]) == {expected}


def test_a_design_that_was_judged_off_its_constraints_is_restored(monkeypatch):
    """Even if the tolerance at that design, once it is the centre, would let it pass."""
    start = drag_problem(Driver(), RANSAero(solver=SkewedSolver()))

    def widen(check):
        if check.number == 1:
            assert check.violated
            monkeypatch.setattr(
                local_model, "MERIT", replace(local_model.MERIT, feasible_distance=0.1)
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


def test_it_verifies_as_often_as_asked(true_optimum):
    usual, often = (
        drag_problem(VerifiedDriver(solver=SkewedSolver(), verify_every=every, max_solves=60))
        for every in (None, 1)
    )
    assert often.driver.outcome.checks[1].step < usual.driver.outcome.checks[1].step
    assert often["cd"] == pytest.approx(true_optimum, abs=0.5e-4)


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


def test_outside_the_domain_it_converges_on_the_solvers_gradients(true_optimum):
    model = load_model()
    model.domain = Domain(model.domain.ranges | {"mach": (0.2, 0.5)})
    model.network.weights["output_scale"].neg_()  # so that the network can only mislead
    solver = SkewedSolver()
    prob = drag_problem(VerifiedDriver(solver=solver, max_solves=120), SurrogateAero(model=model))
    assert prob.driver.result.success
    assert {tuple(of) for of in solver.differentiated} == {("cl",), ("cd",)}
    assert prob["cd"] == pytest.approx(true_optimum, abs=1e-4)


def test_a_surrogate_inside_a_coupled_group():
    def twisted(aero):
        """Lift twists the section nose-down."""
        group = om.Group()
        twist = om.ExecComp(
            "alpha = setting - 1.5 * cl", alpha={"units": "deg"}, setting={"units": "deg"}
        )
        group.add_subsystem("twist", twist, promotes_inputs=[("setting", "alpha"), "cl"])
        group.add_subsystem("inner", aero, promotes=["coords", "mach", "reynolds", "cl", "cd"])
        group.connect("twist.alpha", "inner.alpha")
        group.nonlinear_solver = om.NonlinearBlockGS(
            iprint=-1, atol=1e-10, rtol=0, maxiter=40, use_aitken=True
        )
        group.linear_solver = om.DirectSolver()
        return group

    solver = SkewedSolver()
    prob = drag_problem(
        VerifiedDriver(solver=solver, max_solves=10), twisted(SurrogateAero()), cl=0.6
    )
    solved = prob.driver.outcome.best.solutions["aero.inner"]
    assert not prob.driver.outcome.best.violated
    assert solved.flow.alpha == pytest.approx(prob["alpha"] - 1.5 * solved.cl, abs=3e-4)
    assert prob["cd"] == pytest.approx(solved.cd, abs=0.02e-4)
    assert solved.cl == pytest.approx(0.6, abs=3e-4)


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


def test_two_operating_points_are_both_verified():
    def add_point(model):
        model.add_subsystem("slow", SurrogateAero(), promotes_inputs=["coords", "reynolds"])
        model.add_subsystem("mean", om.ExecComp("both = cd + other"), promotes=["both", "cd"])
        model.connect("slow.cd", "mean.other")
        model.add_design_var("slow.alpha", lower=-2, upper=4)
        model.add_constraint("slow.cl", equals=0.4)

    prob = drag_problem(
        VerifiedDriver(solver=SkewedSolver()), objective=("both", {}), extend=add_point
    )
    solved = prob.driver.outcome.best.solutions
    assert prob.driver.result.success
    assert solved["slow"].cl == pytest.approx(0.4, abs=3e-4)
    assert prob["both"] == pytest.approx(solved["aero"].cd + solved["slow"].cd)


def test_a_model_without_a_surrogate_is_refused():
    with pytest.raises(InputError, match="no SurrogateAero"):
        drag_problem(VerifiedDriver(), RANSAero(solver=SkewedSolver()))
