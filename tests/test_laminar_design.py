"""Designs whose points have transition."""

import json
import re
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
from fakes import SkewedSolver
from test_case import read
from test_transition import COARSE, PLAN

from omsurrogate import Airfoil, FFDGeometry, Flow, SurrogateAero, VerifiedDriver, load_model, trim
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError
from omsurrogate.optimization.correction import Correction

POINT = "[[point]]\nmach = 0.2\nreynolds = 5e6\n"
CLEAN = f'airfoil = "naca2412"\n{POINT}transition = "free"\n'
OPTIONS = "naca2412 --mach 0.2 --reynolds 5e6 --cl 0.4 --transition free --out run"


def test_a_clean_point_has_a_spread_of_lift_by_default_but_its_limits_do_not():
    problem = read(
        f"{CLEAN}cl = 0.4\nncrit = 7\ncd_max = 0.005\n{POINT}cl = 0.4\ntransition = 0.05"
    )
    found = [(n.point.cl, n.point.cd_max, n.point.ncrit) for n in problem.nodes]
    assert found == [(0.4, 0.005, 7), (0.32, None, 7), (0.48, None, 7), (0.4, None, None)]
    assert [flow.transition for flow in problem.flows] == ["free"] * 3 + ["0.05"]
    assert problem.weights == pytest.approx([1 / 6] * 3 + [1 / 2])


@pytest.mark.parametrize(
    "text, offsets",
    [
        (f"{CLEAN}alpha = 2", [-0.08, 0.08]),
        (f'objective = "L/D"\n{CLEAN}', [-0.08, 0.08]),
        (f"{CLEAN}alpha = 2\ncl_spread = 0", []),
        (f'objective = "cl_max"\n{CLEAN}', []),
        (f"{CLEAN}cl = 1\nweight = 0\n{POINT}cl = 0.4", [0]),
    ],
)
def test_that_spread_follows_a_lift_that_is_not_given_and_is_only_where_drag_counts(text, offsets):
    assert [node.offset for node in read(text).nodes[1:]] == offsets


def test_the_default_design_keeps_its_gain_beside_its_point_and_shows_its_bucket(command):
    result = json.loads(command(f"optimize {OPTIONS} --verify none --json"))
    assert (result["verified"], result["transition"]) == (False, "free")
    sections = Airfoil.load("naca2412"), Airfoil.load("run/optimized.dat")
    for cl, reynolds, ncrit in [(0.36, 5.5e6, 8), (0.44, 5e6, 8)]:
        before, after = (
            trim(COARSE, s, Flow(0.2, 1, reynolds, "free", ncrit), cl) for s in sections
        )
        assert after.cd < 0.8 * before.cd

    *_, noisy, tripped = result["off_design"]["figures"]
    assert (noisy["ncrit"], tripped["transition"]) == (7, "0.05")
    solved = load_model().predict(sections[1], 0.2, result["optimum"]["alpha"], 5e6, 0.05)
    assert tripped["optimum"] == pytest.approx(solved.cd, abs=2e-4)
    page = Path("run/report.html").read_text()
    assert "The drag bucket" in page and "tripped at 0.05" in page and "fully turbulent" not in page


def test_one_section_is_verified_clean_and_tripped_at_once(command):
    points = f"cl = 0.4\ncl_spread = 0\nweight = 3\n{POINT}cl = 0.4\ntransition = [0.05, 0.1]\n"
    Path("case.toml").write_text(f"{CLEAN}{points}[cage]\ncolumns = 6")
    text = command("optimize case.toml --mesh coarse --max-solves 22")
    assert re.search(
        r"Verified .* less drag, with each point's own transition", " ".join(text.split())
    )
    result = json.loads(Path("case/result.json").read_text())
    assert result["transition"] == "mixed" and result["drag_reduction"] > 0.08
    section = Airfoil.load("case/optimized.dat")
    for point in result["optimum"]["points"]:
        again = COARSE.solve(section, Flow(0.2, point["alpha"], 5e6, point["transition"]))
        assert (again.cd, again.xtr_lower) == pytest.approx((point["cd"], point["xtr_lower"]), 1e-3)
    assert point["xtr_lower"] == pytest.approx(0.1)


@pytest.mark.parametrize("option", ["--verify su2", "--confirm su2"])
def test_a_solver_with_no_transition_is_refused_before_the_search(command, option):
    with pytest.raises(InputError, match=r"su2.* cannot solve a flow with transition"):
        command(f"optimize {OPTIONS} {option}")
    assert not Path("run").exists()


def laminar_nodes(driver, transition):
    prob = om.Problem(driver=driver)
    prob.model.add_subsystem(
        "geometry", FFDGeometry(airfoil=Airfoil.load("nlf416")), promotes=["*"]
    )
    flows = {"mach": 0.2, "alpha": np.linspace(0, 1, len(transition)), "transition": transition}
    prob.model.add_subsystem(
        "aero", SurrogateAero(num_nodes=len(transition), **flows), promotes=["*"]
    )
    prob.model.add_design_var("shape", lower=-0.01, upper=0.01)
    prob.model.add_objective("cd", index=0)
    return prob.setup()


def test_the_driver_names_a_solver_that_lacks_a_nodes_transition():
    with pytest.raises(InputError, match="cannot solve a flow with transition"):
        laminar_nodes(VerifiedDriver(solver=SkewedSolver()), [0, "free"]).run_driver()


def test_a_clean_node_does_not_stand_for_a_turbulent_one():
    prob = laminar_nodes(om.ScipyOptimizeDriver(), ["free", "turbulent"] * 10)
    prob.run_model()
    correction = Correction(prob.model.aero, ["cl", "cd", "cm"], most_nodes=2)
    correction.choose_nodes()
    nodes, weights = correction.representatives
    alike = np.arange(20)[:, None] % 2 == np.array(nodes) % 2
    assert weights[alike].min() > 0.95


def test_an_aimed_campaign_keeps_each_problems_transition(command):
    aimed = 'aim = "optima"\nper_round = 4\ngroup = 4\ncount = 4'
    Path("plan.toml").write_text(PLAN.replace("count = 2", aimed))
    command("generate plan.toml --workers 1")
    ((transition, ncrit),) = {(case.transition, case.ncrit) for case in read_cases("mine")}
    assert transition != "turbulent" and 5 <= ncrit <= 11
