"""The driver on components with many nodes, and the corrections that it owns."""

from contextlib import chdir

import numpy as np
import openmdao.api as om
import pytest
from drag_models import drag_problem
from fakes import SkewedSolver

from omsurrogate import (
    Airfoil,
    AirfoilMeasures,
    Builtin,
    FFDGeometry,
    Flow,
    RANSAero,
    SurrogateAero,
    VerifiedDriver,
    load_model,
    slsqp,
)
from omsurrogate.optimization.representatives import Representatives
from omsurrogate.report.page import Page
from omsurrogate.surrogate.domain import Domain

MACH, CL = [0.6, 0.71, 0.73], [0.8, 0.7, 0.6]


def mission(driver, aero, free=(2, 4, 7, 8, 9, 10, 11)):
    """Least mean drag, with a limit on alpha where that is an output. The nose may rise."""
    prob = om.Problem(driver=driver)
    model, count = prob.model, aero.options["num_nodes"]
    model.add_subsystem("geometry", FFDGeometry(airfoil=Airfoil.load("rae2822")), promotes=["*"])
    model.add_subsystem("measures", AirfoilMeasures(), promotes=["*"])
    model.add_subsystem("aero", aero, promotes=["*"])
    mean = om.ExecComp(f"drag = sum(cd) / {count}", cd=np.ones(count))
    model.add_subsystem("mean", mean, promotes=["*"])
    model.add_design_var("shape", indices=list(free), lower=-0.02, upper=0.02, ref=0.02)
    model.add_constraint("area", lower=0.0778, ref=0.01)
    model.add_objective("drag", ref=0.01)
    if aero.options["given"] == "cl":
        model.add_constraint("alpha", indices=[0], upper=3.3)
    else:
        model.add_design_var("alpha", lower=0, upper=3.3)
        model.add_constraint("cl", equals=np.array(CL))
    prob.setup().run_driver()
    return prob


def nodes(given, kind=SurrogateAero, **options):
    flows = {"given": "cl", "cl": CL} if given == "cl" else {"alpha": 2.5}
    return kind(num_nodes=3, mach=MACH, reynolds=6.5e6, **flows, **options)


@pytest.fixture(scope="module")
def least_drag(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("direct")):
        prob = mission(slsqp(), nodes("alpha", RANSAero, solver=SkewedSolver()))
    assert prob.driver.result.success
    assert prob["alpha"][0] == pytest.approx(3.3)
    return prob["drag"].item()


@pytest.mark.internals
@pytest.mark.parametrize("given", ["alpha", "cl"])
def test_every_node_is_verified_and_the_solvers_optimum_is_reached(least_drag, given):
    driver = VerifiedDriver(solver=SkewedSolver(), max_solves=200)
    prob = mission(driver, nodes(given))
    solved = driver.outcome.best.solutions
    assert driver.result.success
    assert list(solved) == ["aero[0]", "aero[1]", "aero[2]"]
    for name in ("alpha", "cd", "cm", "cp"):
        values = np.array([solution.value_of(name) for solution in solved.values()])
        assert prob[name] == pytest.approx(values, abs=1e-11)
    assert [solution.cl for solution in solved.values()] == pytest.approx(CL, abs=3e-4)
    assert prob["alpha"][0] <= 3.3
    assert not prob["cd_uncertainty"].any()
    assert prob["drag"] == pytest.approx(least_drag, abs=0.5e-4)


def test_at_a_given_lift_the_solvers_gradients_alone_lead_there(least_drag):
    model = load_model()
    model.domain = Domain(model.domain.ranges | {"mach": (0.2, 0.4)})
    driver = VerifiedDriver(solver=SkewedSolver(), max_solves=600)
    prob = mission(driver, nodes("cl", model=model))
    assert driver.result.success
    assert prob["drag"] == pytest.approx(least_drag, abs=1e-4)


@pytest.mark.parametrize("with_network", [True, False])
def test_the_corrected_slopes_at_a_given_lift_are_the_solvers(with_network):
    """With no room for a step, the run ends where its adjoints were solved."""
    model = load_model()
    model.domain = Domain(model.domain.ranges | {"mach": (0.2, 0.59 if with_network else 0.4)})
    flows = {"num_nodes": 1, "given": "cl", "cl": 0.6, "mach": 0.6}
    driver = VerifiedDriver(solver=SkewedSolver(), tolerance=10)
    ours = mission(driver, SurrogateAero(model=model, **flows))
    theirs = mission(om.DOEDriver(), RANSAero(solver=SkewedSolver(), **flows))
    theirs.run_model()
    assert (len(driver.outcome.checks), driver.outcome.cost.adjoint_solves) == (1, 2)
    found, wanted = (prob.compute_totals(["drag", "alpha"], ["shape"]) for prob in (ours, theirs))
    for key, slopes in wanted.items():
        assert found[key] == pytest.approx(slopes, abs=0.01 * np.abs(slopes).max())


def test_the_built_in_solver_holds_each_lift_in_one_solve():
    driver = VerifiedDriver(solver=Builtin(mesh="coarse"), max_solves=12)
    aero = SurrogateAero(num_nodes=2, given="cl", cl=[0.5, 0.7], mach=[0.6, 0.72], reynolds=6.5e6)
    prob = mission(driver, aero)
    first, best = driver.outcome.checks[0], driver.outcome.best
    assert best.verified < first.verified
    assert driver.outcome.cost.flow_solves == 2 * len(driver.outcome.checks)
    again = Builtin(mesh="coarse").solve(Airfoil(prob["coords"]), best.solutions["aero[1]"].flow)
    assert (again.cl, again.cd) == pytest.approx((0.7, prob["cd"][1]), rel=3e-4)


def test_each_node_may_have_a_section_of_its_own():
    prob = om.Problem(driver=VerifiedDriver(solver=SkewedSolver()))
    model, names = prob.model, ("naca2412", "naca0012")
    points = Airfoil.load(names[0]).coords.shape
    stack = om.MuxComp(vec_size=2)
    stack.add_var("coords", shape=points, axis=0)
    for n, name in enumerate(names):
        model.add_subsystem(name, FFDGeometry(airfoil=Airfoil.load(name)))
        model.add_design_var(f"{name}.shape", indices=[8, 9, 10], lower=-0.005, upper=0.005)
        model.connect(f"{name}.coords", f"stack.coords_{n}")
    model.add_subsystem("stack", stack, promotes_outputs=["coords"])
    aero = SurrogateAero(num_nodes=2, given="cl", cl=[0.5, 0.3], mach=0.7)
    model.add_subsystem("aero", aero, promotes=["*"])
    model.add_subsystem("sum", om.ExecComp("drag = sum(cd)", cd=np.ones(2)), promotes=["*"])
    model.add_objective("drag")
    prob.setup().run_driver()
    start, best = prob.driver.outcome.checks[0], prob.driver.outcome.best
    assert prob.driver.result.success
    for node, (name, solution) in enumerate(best.solutions.items()):
        assert solution.airfoil.coords == pytest.approx(prob["coords"][node])
        assert prob["cd"][node] == pytest.approx(solution.cd, abs=1e-12)
        assert solution.cd < start.solutions[name].cd


def test_a_node_that_moves_after_the_run_is_a_prediction_again():
    prob = mission(VerifiedDriver(solver=SkewedSolver()), nodes("alpha"))
    prob.set_val("mach", 0.65, indices=[1])
    prob.run_model()
    assert (prob["cd_uncertainty"] > 0).tolist() == [False, True, False]


def test_the_driver_can_drop_its_corrections():
    driver = VerifiedDriver(solver=SkewedSolver())
    prob = drag_problem(driver)
    plain = load_model().predict(Airfoil(prob["coords"]), 0.73, prob["alpha"], 6.5e6)
    assert prob.model.aero.correction is driver.corrections["aero"]
    assert prob["cd"] > 1.05 * plain.cd
    driver.reset_corrections()
    prob.run_model()
    assert prob["cd"] == pytest.approx(plain.cd)
    assert prob["cd_uncertainty"] == pytest.approx(plain.cd_uncertainty)


def many(kind=SurrogateAero, count=40, **options):
    share = np.linspace(0, 1, count)
    flows = {"mach": 0.66 + 0.07 * share, "cl": 0.75 - 0.2 * share, "reynolds": 6.5e6}
    return kind(num_nodes=count, given="cl", **flows, **options)


def test_a_few_nodes_stand_for_many_and_all_are_solved_at_the_end():
    solver = SkewedSolver()
    prob = mission(VerifiedDriver(solver=solver), many())
    outcome = prob.driver.outcome
    assert outcome.reason == "converged"
    searched = [check for check in outcome.checks if check.verified is None]
    assert {len(check.solutions) for check in searched} == {5}
    assert all("estimated" in str(check) and "verified" not in str(check) for check in searched)
    solved = [outcome.best.solutions[f"aero[{node}]"].cd for node in range(40)]
    assert prob["cd"] == pytest.approx(solved, abs=1e-10)
    assert outcome.best.verified == pytest.approx(np.mean(solved))
    assert searched[-1].estimate == pytest.approx(outcome.best.verified, abs=5e-5)
    assert prob["alpha"][0] <= 3.3

    every = mission(VerifiedDriver(solver=SkewedSolver(), representatives=40, folder="b"), many())
    assert prob["drag"] == pytest.approx(every["drag"], abs=5e-5)
    assert outcome.cost.solves < every.driver.outcome.cost.solves * 0.6
    assert "about" in Page.of(outcome, "mission", load_model()).headline


def test_a_node_that_fails_at_the_end_is_never_left_as_a_prediction():
    class FailsAtOneMach(SkewedSolver):
        def solve(self, airfoil, flow, start=None):
            moved = np.abs(airfoil.coords - Airfoil.load("rae2822").coords).max() > 1e-9
            self.fails = lambda number: moved and flow.mach == 0.73
            return super().solve(airfoil, flow, start)

    prob = mission(VerifiedDriver(solver=FailsAtOneMach(), representatives=2), many(count=12))
    outcome = prob.driver.outcome
    assert not prob.driver.result.success
    assert len(outcome.best.solutions) == 12 and not prob["shape"].any()


def test_representatives_interpolate_and_a_node_outside_the_domain_stands_alone():
    positions = np.outer(np.linspace(0, 1, 30), [1, 2])
    chosen = Representatives.among(positions, np.arange(30) != 7, 4)
    assert len(chosen.nodes) == 5 and 7 in chosen.nodes
    assert np.count_nonzero(chosen.weights[:, chosen.nodes.index(7)]) == 1
    between = slice(min(chosen.nodes), max(chosen.nodes))
    assert (chosen.weights @ positions[chosen.nodes])[between] == pytest.approx(positions[between])
    assert len(Representatives.among(0 * positions, np.ones(30, bool), 4).nodes) == 1


def test_many_flows_do_not_loosen_the_limit_on_each_lift():
    def violated(count):
        prob = om.Problem(driver=VerifiedDriver(solver=SkewedSolver(), max_solves=count))
        aero = SurrogateAero(airfoil=Airfoil.load("rae2822"), num_nodes=count, alpha=2)
        prob.model.add_subsystem("aero", aero, promotes=["*"])
        prob.model.add_design_var("alpha", lower=0, upper=4)
        prob.model.add_objective("cd", index=0)
        lift = SkewedSolver().solve(Airfoil.load("rae2822"), Flow(0.5, 2, 1e7)).cl
        prob.model.add_constraint("cl", equals=lift + errors[:count])
        prob.setup().run_driver()
        return len(prob.driver.outcome.checks[0].violated)

    errors = np.array([3e-4, 5e-5, *[0] * 7])
    assert violated(1) == violated(9) == 1
