"""The aero components with many nodes, at a given alpha or lift, and under a complex step."""

from functools import partial

import numpy as np
import openmdao.api as om
import pytest
from fakes import SkewedSolver
from test_components import assert_derivatives_match

from omsurrogate import (
    Airfoil,
    AirfoilMeasures,
    Builtin,
    FFDGeometry,
    RANSAero,
    SurrogateAero,
    load_model,
)
from omsurrogate.errors import InputError
from omsurrogate.geometry.naca import naca_points

MACH, ALPHA, CL = [0.4, 0.6, 0.72], [3.0, 1.0, 2.0], [0.8, 0.3, 0.6]
GIVEN = {"alpha": {"alpha": ALPHA}, "cl": {"given": "cl", "cl": CL}}
SECTIONS = [Airfoil(naca_points(name, 15)) for name in ("naca2412", "naca0012", "naca1410")]


def run(*components, mode="auto", **options):
    prob = om.Problem()
    for number, component in enumerate(components):
        prob.model.add_subsystem(f"part{number}", component, promotes=["*"])
    prob.setup(mode=mode, **options).run_model()
    return prob


def three(given, kind=SurrogateAero, **options):
    return kind(num_nodes=3, mach=MACH, reynolds=8e6, **GIVEN[given], **options)


def pitched(airfoil):
    return Airfoil(2 * airfoil.coords @ [[0.999, -0.04], [0.04, 0.999]])


@pytest.mark.parametrize("given", GIVEN)
@pytest.mark.parametrize("shared", [True, False])
def test_each_node_is_the_prediction_of_its_own_flow_and_section(given, shared):
    sections = [pitched(SECTIONS[0])] * 3 if shared else [*SECTIONS[:2], pitched(SECTIONS[2])]
    flows = {"mach": MACH, "reynolds": 8e6} | (GIVEN["cl"] if given == "cl" else {"alpha": 0.5})
    prob = run(SurrogateAero(num_nodes=3, airfoil=sections[0] if shared else sections, **flows))
    assert prob["cp"].shape == (3, 129)
    for node, section in enumerate(sections):
        expected = load_model().predict(section, MACH[node], prob["alpha"][node], 8e6)
        for name in (*load_model().outputs, "cl_uncertainty", "cd_uncertainty", "cm_uncertainty"):
            assert prob[name][node] == pytest.approx(getattr(expected, name), rel=1e-11, abs=1e-12)


def test_hundreds_of_lifts_are_met_on_the_attached_branch(rae):
    random, model = np.random.default_rng(0), load_model()
    mach, cl = random.uniform(0.2, 0.7, 700), random.uniform(-0.2, 0.95, 700)
    prob = run(SurrogateAero(airfoil=rae, num_nodes=700, given="cl", mach=mach, cl=cl))
    found = model.predict(rae, mach, prob["alpha"], 1e7)
    assert found.cl == pytest.approx(cl, abs=1e-8)
    assert prob["cd"] == pytest.approx(found.cd, rel=1e-11)
    assert (model.predict(rae, mach, prob["alpha"] - 0.01, 1e7).cl < cl).all()


@pytest.mark.parametrize("cl", [1.9, 5.0, -3.0])
def test_a_lift_out_of_reach_is_no_result(rae, cl):
    aero = SurrogateAero(airfoil=rae, num_nodes=2, given="cl", cl=[0.5, cl], mach=0.7)
    with pytest.raises(om.AnalysisError, match=r"node 1 \(1 of 2 are outside\), at the given Cl"):
        run(aero)


@pytest.mark.internals
@pytest.mark.parametrize("mode", ["fwd", "rev"])
@pytest.mark.parametrize("given", GIVEN)
def test_totals_match_finite_differences(rae, given, mode):
    prob = run(FFDGeometry(airfoil=rae), three(given), mode=mode)
    outputs = ["alpha" if given == "cl" else "cl", "cd", "cm", "cp", "cd_uncertainty"]
    steps = {"shape": 1e-6, "mach": 1e-6, given: 1e-5, "reynolds": 1000.0}
    assert_derivatives_match(prob, outputs, steps)
    assert_derivatives_match(prob, ["domain_margin"], {"shape": 1e-6, given: 1e-5})


@pytest.mark.internals
@pytest.mark.parametrize("given", GIVEN)
def test_partials_by_each_nodes_own_section_are_sparse_and_right(given):
    prob = run(three(given, airfoil=SECTIONS))
    checked = prob.check_partials(out_stream=None, form="central", step=1e-7)["part0"]
    for (of, wrt), found in checked.items():
        if wrt != "reynolds":
            apart = np.abs(found["J_fwd"] - found["J_fd"]).max()
            assert apart < 1e-5 * np.abs(found["J_fd"]).max() + 1e-7, (of, wrt)
    assert len(checked["cd", "coords"]["rows"]) == prob["coords"].size
    assert len(checked["cd", "mach"]["rows"]) == 3


@pytest.mark.internals
@pytest.mark.parametrize("given", GIVEN)
def test_a_complex_step_passes_through_geometry_measures_and_surrogate(rae, given):
    ratio = om.ExecComp("range = cl * area / cd", cl=np.ones(3), cd=np.ones(3), range=np.ones(3))
    aero = three(given)
    prob = om.Problem()
    parts = {"ffd": FFDGeometry(airfoil=rae), "measures": AirfoilMeasures(), "aero": aero}
    for name, part in (parts | {"ratio": ratio}).items():
        prob.model.add_subsystem(name, part, promotes=["*"])
    prob.model.set_input_defaults(given, GIVEN[given][given])
    prob.setup(force_alloc_complex=True).run_model()
    of, wrt = ["range", "thickness", "cp", "cm"], ["shape", "mach", given]
    for key, found in prob.check_totals(of, wrt, method="cs", out_stream=None).items():
        exact = found.get("J_fwd", found.get("J_rev"))
        assert found["J_fd"] == pytest.approx(exact, rel=1e-9, abs=1e-10), key
    assert np.abs(prob.compute_totals("range", "shape", return_format="array")).min() > 0


def balanced(airfoil, uses_cp):
    prob = om.Problem()
    model, aero = prob.model, three("alpha")
    model.add_subsystem("ffd", FFDGeometry(airfoil=airfoil), promotes=["*"])
    model.add_subsystem("aero", aero, promotes=["*"])
    trim = om.BalanceComp("alpha", val=ALPHA, units="deg", lhs_name="cl", rhs_val=CL)
    model.add_subsystem("trim", trim, promotes=["*"])
    if uses_cp:
        model.add_subsystem(
            "load", om.ExecComp("mean = sum(cp)", cp=np.ones((3, 129))), promotes=["*"]
        )
    model.nonlinear_solver = om.NewtonSolver(solve_subsystems=True, iprint=-1, atol=1e-13, rtol=0)
    model.linear_solver = om.DirectSolver()
    prob.setup().run_model()
    return prob, aero


@pytest.mark.internals
def test_under_newton_cp_has_partials_only_once_it_is_used(rae):
    direct = run(FFDGeometry(airfoil=rae), three("cl"))
    wanted = direct.compute_totals(["cd", "cp"], ["shape"])
    prob, aero = balanced(rae, uses_cp=False)
    assert prob["alpha"] == pytest.approx(direct["alpha"])
    assert prob.compute_totals("cd", "shape")["cd", "shape"] == pytest.approx(wanted["cd", "shape"])
    assert aero.declared == ["cl", "cd", "cm"]
    assert prob.compute_totals("cp", "shape")["cp", "shape"] == pytest.approx(wanted["cp", "shape"])
    prob.run_model()
    assert prob["cl"] == pytest.approx(CL)

    prob, aero = balanced(rae, uses_cp=True)
    assert "cp" in aero.declared
    found = prob.compute_totals("mean", "shape", return_format="array")
    assert found[0] == pytest.approx(wanted["cp", "shape"].sum(axis=0))


@pytest.mark.internals
def test_a_jacobian_vector_product_of_an_unused_output_is_not_zero(rae):
    prob, other = (run(three("alpha", airfoil=rae), mode="fwd") for _ in range(2))
    prob.model.run_linearize()
    found = prob.compute_jacvec_product(["cp"], ["mach"], "fwd", [np.ones(3)])["cp"]
    wanted = other.compute_totals("cp", "mach", return_format="array").sum(axis=1)
    assert found.ravel() == pytest.approx(wanted)


@pytest.mark.internals
def test_under_a_direct_solver_rans_spares_adjoints_and_refuses_cp(rae):
    solver, prob = SkewedSolver(), om.Problem()
    prob.model.add_subsystem("aero", RANSAero(airfoil=rae, solver=solver), promotes=["*"])
    prob.model.linear_solver = om.DirectSolver()
    prob.setup().run_model()
    prob.compute_totals("cm", "alpha")
    assert solver.differentiated == [{"cm": 1}]
    with pytest.raises(InputError, match="cp has no derivatives"):
        prob.compute_totals("cp", "alpha")


@pytest.mark.parametrize("given", GIVEN)
def test_the_built_in_solver_at_several_nodes(given):
    flows = {"given": "cl", "cl": [0.3, 1.2]} if given == "cl" else {"alpha": [1.0, 9.0]}
    sections = [Airfoil.load("naca2412"), Airfoil.load("naca4415")]
    aero = RANSAero(num_nodes=2, airfoil=sections, mach=0.3, solver=Builtin(mesh="coarse"), **flows)
    prob = run(aero)
    assert [solution.cl for solution in aero.solutions] == pytest.approx(prob["cl"], abs=1e-4)
    assert prob["cd_friction"] + prob["cd_pressure"] == pytest.approx(prob["cd"])
    assert prob["separation"][0] < prob["separation"][1]
    assert prob["cf"].shape == (2, 129)

    outputs = ["alpha" if given == "cl" else "cl", "cd", "cd_friction"]
    totals = prob.compute_totals(outputs, ["mach", given])
    assert (aero.ledger.flow_solves, aero.ledger.adjoint_solves) == (2, 6)
    steps, sides = {"mach": 0.002, given: 0.01 if given == "cl" else 0.1}, []
    first = {name: prob[name].copy() for name in steps}
    for sign in (1, -1):
        for name, step in steps.items():
            prob.set_val(name, first[name] + sign * step)
        prob.run_model()
        sides.append({name: prob[name].copy() for name in outputs})
    for name in outputs:
        change = sum(totals[name, wrt].diagonal() * step for wrt, step in steps.items())
        assert 2 * change == pytest.approx(sides[0][name] - sides[1][name], rel=0.02)


@pytest.mark.parametrize("kind", [SurrogateAero, partial(RANSAero, solver=SkewedSolver())])
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"num_nodes": 3, "mach": [0.5, 0.6]}, InputError, "mach has 2 values"),
        ({"mach": [0.5, 0.6]}, InputError, "mach has 2 values"),
        ({"cl": 0.5}, InputError, "cl is an output"),
        ({"given": "cl", "alpha": 2}, InputError, "alpha is an output"),
        ({"num_nodes": 2, "airfoil": SECTIONS}, InputError, r"Give \(points, 2\)"),
        ({"num_nodes": 2, "airfoil": [SECTIONS[0], Airfoil.load("rae2822")]}, InputError, "same"),
        ({"num_nodes": 2, "airfoil": [SECTIONS[0], "rae2822"]}, InputError, "must list Airfoils"),
        ({"num_nodes": 10**7}, ValueError, "maximum"),
        ({"num_nodes": 2, "mach": [0.5, 1.5]}, om.AnalysisError, r"Mach 1\.5"),
        ({"num_nodes": 2, "reynolds": [np.nan, 1e7]}, om.AnalysisError, "Reynolds number nan"),
        ({"given": "cl", "cl": np.inf}, om.AnalysisError, "not a number"),
    ],
)
def test_mistakes_are_named(rae, kind, options, error, message):
    with pytest.raises(error, match=message):
        run(kind(**{"airfoil": rae} | options))
