"""What a run ends on is in the model's domain, or is verified. Steps on the way need not be."""

import numpy as np
import openmdao.api as om
import pytest
from drag_models import drag_problem
from fakes import SkewedSolver

from omsurrogate import SurrogateAero, VerifiedDriver, load_model, slsqp
from omsurrogate.surrogate.domain import Domain

pytestmark = pytest.mark.internals


def one_flow(airfoil, driver=None, **options):
    prob = om.Problem(driver=driver)
    aero = SurrogateAero(airfoil=airfoil, alpha=1, reynolds=6.5e6, **options)
    prob.model.add_subsystem("aero", aero, promotes=["*"])
    return prob


@pytest.mark.parametrize("run", ["run_model", "run_driver"])
@pytest.mark.parametrize("mach", [0.93, 0.95])
def test_a_plain_run_refuses_what_predict_refuses(rae, run, mach):
    with pytest.raises(om.AnalysisError, match=f"Mach {mach} is outside.*RANSAero"):
        getattr(one_flow(rae, mach=mach).setup(), run)()
    with pytest.warns(om.OpenMDAOWarning, match=f"Mach {mach} is outside"):
        getattr(one_flow(rae, mach=mach, strict=False).setup(), run)()


def test_an_optimizer_may_cross_the_edge_but_not_end_beyond_it(rae):
    def fastest(constrained):
        prob = one_flow(rae, slsqp(), mach=0.88)
        prob.model.add_subsystem("goal", om.ExecComp("speed = mach + 0.01 * cl"), promotes=["*"])
        prob.model.set_input_defaults("mach", 0.88)
        prob.model.add_design_var("mach", lower=0.5, upper=0.95)
        prob.model.add_objective("speed", ref=-1)
        if constrained:
            prob.model.add_constraint("domain_margin", lower=0)
        return prob.setup()

    inside, outside = fastest(True), fastest(False)
    assert inside.run_driver().success
    assert inside["domain_margin"] == pytest.approx(0, abs=1e-5)
    with pytest.raises(om.AnalysisError, match="constrain domain_margin"):
        outside.run_driver()
    assert not outside.driver.result.success


@pytest.mark.usefixtures("released")  # whose lift does not fall past stall, as Newton needs
def test_a_nonlinear_solver_may_start_outside(rae):
    prob = one_flow(rae)
    trim = om.BalanceComp("alpha", val=-25.0, units="deg", lhs_name="cl", rhs_val=0.5)
    prob.model.add_subsystem("trim", trim, promotes=["*"])
    prob.model.nonlinear_solver = om.NewtonSolver(solve_subsystems=True, iprint=-1)
    prob.model.linear_solver = om.DirectSolver()
    prob.setup().run_model()
    assert prob["cl"] == pytest.approx(0.5)


def test_each_case_of_a_design_of_experiments_is_a_result(rae):
    class Watched(om.DOEDriver):
        def record_iteration(self):
            successes.append(self._metadata["success"])

    successes = []
    driver = Watched(om.ListGenerator([[("mach", 0.94)], [("mach", 0.7)]]))
    prob = one_flow(rae, driver)
    prob.model.add_design_var("mach")
    prob.setup().run_driver()
    assert successes == [0, 1]


def test_after_a_verified_run_only_its_design_is_certain_and_the_guard_is_back():
    def add_cautious(model):
        model.add_subsystem("sum", om.ExecComp("cautious = cd + cd_uncertainty"), promotes=["*"])
        model.add_constraint("cl_uncertainty", upper=0.02)

    driver = VerifiedDriver(solver=SkewedSolver())
    prob = drag_problem(driver, objective=("cautious", {}), extend=add_cautious)
    solved = driver.outcome.best.solutions["aero"]
    assert driver.result.success
    assert driver.outcome.best.verified == pytest.approx(solved.cd, abs=1e-12)
    prob.run_model()
    assert prob["cautious"] == pytest.approx(solved.cd, abs=1e-12)
    prob.set_val("mach", 0.72)
    prob.run_model()
    assert prob["cd_uncertainty"] > 0.1e-4
    prob.set_val("mach", 0.95)
    with pytest.raises(om.AnalysisError, match=r"Mach 0\.95"):
        prob.run_model()


def test_a_verified_design_outside_the_domain_stands_but_corrects_no_other():
    model = load_model()
    model.domain = Domain(model.domain.ranges | {"mach": (0.2, 0.5)})
    driver = VerifiedDriver(solver=SkewedSolver(), max_solves=6)
    prob = drag_problem(driver, SurrogateAero(model=model))
    solved = driver.outcome.best.solutions["aero"]
    prob.run_model()
    assert prob["cd"] == pytest.approx(solved.cd, abs=1e-12)
    prob.set_val("mach", 0.4)
    prob.run_model()
    assert prob["cl"] == pytest.approx(model.predict(solved.airfoil, 0.4, prob["alpha"], 6.5e6).cl)


def test_a_run_that_breaks_off_leaves_the_plain_surrogate(rae):
    def interrupt(check):
        raise KeyboardInterrupt

    prob = one_flow(rae, VerifiedDriver(solver=SkewedSolver(), on_check=interrupt))
    prob.model.add_design_var("alpha", lower=0, upper=3)
    prob.model.add_objective("cd")
    with pytest.raises(KeyboardInterrupt):
        prob.setup().run_driver()
    prob.run_model()
    expected = load_model().predict(rae, 0.5, prob["alpha"], 6.5e6)
    found = np.hstack([prob["cd"], prob["cd_uncertainty"]])
    assert found == pytest.approx(np.hstack([expected.cd, expected.cd_uncertainty]))
