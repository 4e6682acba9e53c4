"""The small drag problem that the driver's tests vary."""

import openmdao.api as om
import pytest

from omsurrogate import (
    Airfoil,
    AirfoilMeasures,
    FFDGeometry,
    SurrogateAero,
)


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
