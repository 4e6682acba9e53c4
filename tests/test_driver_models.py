"""The driver on the kinds of model that users write: scaled, ordered, coupled and in units."""

from functools import partial

import numpy as np
import openmdao.api as om
import pytest
from drag_models import drag_problem
from fakes import SkewedSolver

from omsurrogate import (
    RANSAero,
    SurrogateAero,
    VerifiedDriver,
)
from omsurrogate.errors import InputError
from omsurrogate.optimization.optimizers import slsqp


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
