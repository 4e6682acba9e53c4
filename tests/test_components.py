import numpy as np
import openmdao.api as om
import pytest
from fakes import SkewedSolver
from test_geometry import moved

from omsurrogate import (
    SU2,
    Airfoil,
    AirfoilMeasures,
    CSTGeometry,
    FFDGeometry,
    RANSAero,
    SurrogateAero,
    load_model,
)
from omsurrogate.errors import InputError
from omsurrogate.geometry.measures import CURVATURE_STATIONS
from omsurrogate.geometry.naca import half_thickness, naca_points

FLOW = {"mach": 0.72, "alpha": 2.0, "reynolds": 6.5e6}


def assemble(airfoil, *components, mode="auto", **cage):
    prob = om.Problem()
    for number, component in enumerate([FFDGeometry(airfoil=airfoil, **cage), *components]):
        prob.model.add_subsystem(f"part{number}", component, promotes=["*"])
    prob.setup(mode=mode)
    if any(isinstance(component, SurrogateAero | RANSAero) for component in components):
        for name, value in FLOW.items():
            prob.set_val(name, value)
    prob.run_model()
    return prob


def differences(prob, outputs, wrt, step):
    """Central differences of each output by each entry of ``wrt``."""
    base, columns = prob.get_val(wrt).copy(), []
    for change in step * np.eye(base.size):
        sides = []
        for sign in (1, -1):
            prob.set_val(wrt, base + sign * change.reshape(base.shape))
            prob.run_model()
            sides.append({name: prob.get_val(name).flatten() for name in outputs})
        columns.append({name: (sides[0][name] - sides[1][name]) / (2 * step) for name in outputs})
    prob.set_val(wrt, base)
    prob.run_model()
    return {name: np.column_stack([column[name] for column in columns]) for name in outputs}


def assert_derivatives_match(prob, outputs, steps):
    totals = prob.compute_totals(outputs, list(steps))
    for wrt, step in steps.items():
        for of, expected in differences(prob, outputs, wrt, step).items():
            error = np.linalg.norm(totals[of, wrt] - expected) / np.linalg.norm(expected)
            assert error < 1e-6, (of, wrt)


def test_the_cage_has_14_points_unless_asked(rae):
    assert assemble(rae)["shape"].shape == (14,)
    prob = assemble(rae, cage=(11, 3))
    assert prob["shape"].shape == (33,)
    assert np.array_equal(prob["coords"], rae.coords)


def test_measures_of_a_naca0012():
    prob = assemble(Airfoil.load("naca0012"), AirfoilMeasures(stations=[0.3, 0.8]))
    assert prob["thickness"] == pytest.approx(2 * half_thickness(np.array([0.3, 0.8]), 0.12))
    assert prob["area"] == pytest.approx(0.08221, abs=1e-5)
    assert prob["te_gap"] == pytest.approx(0.00252)


def test_the_surrogate_gives_the_models_prediction_and_converts_units(rae):
    prob = assemble(rae, SurrogateAero())
    prob.set_val("alpha", np.radians(1.0), units="rad")
    prob.run_model()
    expected = load_model().predict(rae, **FLOW | {"alpha": 1.0})
    for name in ("cl", "cd", "cm", "cp", "cl_uncertainty", "cd_uncertainty", "cm_uncertainty"):
        assert prob[name] == pytest.approx(getattr(expected, name), rel=1e-10)


@pytest.mark.parametrize("mode", ["fwd", "rev"])
@pytest.mark.internals
def test_totals_match_finite_differences(rae, mode):
    prob = assemble(rae, AirfoilMeasures(), SurrogateAero(), mode=mode)
    prob.set_val("shape", np.random.default_rng(0).normal(0, 0.003, 14))
    prob.run_model()
    steps = {"shape": 1e-6, "mach": 1e-6, "alpha": 1e-5, "reynolds": 100.0}
    assert_derivatives_match(prob, ["cl", "cd", "cm", "cp", "cd_uncertainty"], steps)
    assert_derivatives_match(prob, ["area", "thickness", "nose_radius"], {"shape": 1e-6})


@pytest.mark.parametrize("mode", ["fwd", "rev"])
def test_partials_by_every_coordinate_match_finite_differences(mode):
    prob = om.Problem()
    aero = SurrogateAero(airfoil=Airfoil(naca_points("naca2412", 15)))
    prob.model.add_subsystem("aero", aero, promotes=["*"])
    prob.setup(mode=mode)
    prob.run_model()
    assert_derivatives_match(prob, ["cl", "cd", "cm", "cp"], {"coords": 1e-7})


@pytest.mark.filterwarnings("ignore:.*outside the model's range")
def test_the_margin_falls_smoothly_through_the_domains_edge(rae):
    prob, margins = assemble(rae, SurrogateAero(strict=False)), []
    for mach in (0.7, 0.78, 0.88):
        prob.set_val("mach", mach)
        prob.run_model()
        margins.append(prob["domain_margin"].item())
    assert margins[0] > margins[1] > 0 > margins[2] > -5
    assert_derivatives_match(prob, ["domain_margin"], {"shape": 1e-6, "mach": 1e-6})


@pytest.mark.parametrize("mode", ["fwd", "rev"])
@pytest.mark.internals
def test_rans_solves_only_the_adjoints_that_are_needed(rae, mode):
    solver = SkewedSolver()
    prob = assemble(rae, RANSAero(solver=solver), mode=mode)
    assert_derivatives_match(prob, ["cd"], {"shape": 1e-6, "mach": 1e-6, "alpha": 1e-5})
    assert solver.differentiated == [{"cd": 1}]
    with pytest.raises(InputError, match="cp has no derivatives"):
        prob.compute_totals(["cp"], ["alpha"])


def test_rans_with_real_su2(rae):
    aero = RANSAero(solver=SU2("euler", "coarse"))
    prob = assemble(rae, aero)
    prob.set_val("mach", 0.5)
    prob.run_model()
    slope = prob.compute_totals(["cl"], ["alpha"])["cl", "alpha"]
    assert (aero.ledger.flow_solves, aero.ledger.adjoint_solves) == (2, 1)
    assert slope == pytest.approx(differences(prob, ["cl"], "alpha", 0.1)["cl"], rel=0.02)


def test_a_failed_solve_or_a_crossed_shape_is_an_analysis_error(rae):
    prob = assemble(rae, RANSAero(solver=SkewedSolver(fails=lambda number: number > 1)))
    prob.set_val("alpha", 3.0)
    with pytest.raises(om.AnalysisError, match="diverged"):
        prob.run_model()
    prob.set_val("shape", np.repeat([0.1, -0.1], 7))
    with pytest.raises(om.AnalysisError, match="surface"):
        prob.run_model()


@pytest.mark.parametrize("name", ["rae2822", "sc20712", "naca4424"])
def test_cst_starts_at_its_fit_in_any_frame_and_has_exact_derivatives(name):
    airfoil = Airfoil(moved(Airfoil.load(name).coords, 3, 4, 2))
    prob, cst = om.Problem(), CSTGeometry(airfoil=airfoil, count=12)
    prob.model.add_subsystem("cst", cst, promotes=["*"])
    further = AirfoilMeasures(further=["max_thickness", "te_angle", "curvature"])
    prob.model.add_subsystem("measures", further, promotes=["*"])
    prob.setup().run_model()
    apart = np.abs(Airfoil(prob["coords"]).section.ordinates - airfoil.section.ordinates).max()
    assert apart == pytest.approx(cst.fit.max_error, abs=1e-4)
    assert apart < 1e-3
    assert np.sqrt(2 * prob["nose_radius"]) == pytest.approx(
        (prob["upper"] - prob["lower"])[0] / 2, rel=0.05
    )
    outputs = ["coords", "te_angle", "curvature"]
    assert_derivatives_match(prob, outputs, {"upper": 1e-6, "lower": 1e-6})
    assert_derivatives_match(prob, ["coords", "te_angle"], {"te_thickness": 1e-7})
    slopes = prob.compute_totals("max_thickness", "upper", return_format="array")
    wanted = differences(prob, ["max_thickness"], "upper", 1e-5)["max_thickness"]
    assert slopes == pytest.approx(wanted, abs=2e-5)


def test_the_further_measures_of_a_naca0012():
    further = AirfoilMeasures(further=["max_thickness", "te_angle", "curvature"])
    prob = assemble(Airfoil.load("naca0012"), further)
    assert prob["max_thickness"] == pytest.approx(0.12003, abs=1e-5)
    assert prob["te_angle"] == pytest.approx(2 * np.degrees(np.arctan(1.16925 * 0.12)), abs=0.2)
    x, h = CURVATURE_STATIONS[10:], 1e-4
    exact = np.diff(half_thickness(x + np.array([[-h], [0], [h]]), 0.12), 2, axis=0) / h**2
    assert prob["curvature"][:, 10:] == pytest.approx(-np.tile(exact, (2, 1)), rel=0.01)
    with pytest.raises(InputError, match="no further measure 'camber'"):
        assemble(Airfoil.load("naca0012"), AirfoilMeasures(further=["camber"]))
