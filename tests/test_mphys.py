import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
from baseclasses import AeroProblem
from fakes import SkewedSolver
from mphys import Multipoint
from mphys.scenarios import ScenarioAerodynamic
from test_components import assert_derivatives_match
from test_geometry import moved
from test_pygeo import real_pygeo

from omsurrogate import SU2, ADflow, Airfoil, Flow, VerifiedDriver, load_model
from omsurrogate.cfd.mesh import build_mesh
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import built_in_names
from omsurrogate.geometry.extruded import ExtrudedAirfoil
from omsurrogate.mphys import RANSBuilder, SurrogateBuilder

CRUISE = {"mach": 0.7, "alpha": 1.5, "altitude": 9000, "areaRef": 1, "chordRef": 1, "xRef": 0.25}


def shuffled(points, span=1.0):
    """Two planes of nodes in no order, with the first node of each given twice."""
    nodes = [(*point, z) for z in (0, span) for point in [*points, points[0]]]
    return np.random.default_rng(0).permutation(nodes)


class Top(Multipoint):
    """``shape`` stretches, thickens and bends the surface. A flow of None is set by its names."""

    def __init__(self, builder, **flows):
        super().__init__()
        self.builder, self.flows = builder, flows

    def setup(self):
        self.builder.initialize(self.comm)
        nodes = self.builder.get_mesh_coordinate_subsystem().mphys_get_surface_mesh()
        x, y, _ = nodes.reshape(-1, 3).T
        modes = [np.outer(*pair) for pair in ((x, [1, 0, 0]), (y, [0, 1, 0]), (x * x, [0, 1, 0]))]
        self.add_subsystem(
            "geometry", Deformer(nodes, np.reshape(modes, (3, -1))), promotes=["shape"]
        )
        for name in self.flows:
            self.mphys_add_scenario(name, ScenarioAerodynamic(aero_builder=self.builder))
            self.connect("geometry.moved", f"{name}.x_aero")

    def configure(self):
        for name, ap in self.flows.items():
            if ap is not None:
                getattr(self, name).coupling.mphys_set_ap(ap)
                getattr(self, name).aero_post.mphys_set_ap(ap)


class Deformer(om.ExplicitComponent):
    def __init__(self, nodes, modes):
        super().__init__()
        self.nodes, self.modes = nodes, modes

    def setup(self):
        self.add_input("shape", np.zeros(len(self.modes)))
        self.add_output("moved", self.nodes)
        self.declare_partials("moved", "shape", val=self.modes.T)

    def compute(self, inputs, outputs):
        outputs["moved"] = self.nodes + inputs["shape"] @ self.modes


def run(builder, ap=None, **values):
    prob = om.Problem(Top(builder, cruise=ap)).setup()
    for name, value in values.items():
        prob.set_val(f"cruise.{name}", value)
    prob.run_model()
    return prob


def test_the_nodes_of_every_built_in_section_are_put_in_order():
    for name in built_in_names():
        coords = moved(Airfoil.load(name).coords, 2, 3, 0.1)
        assert np.array_equal(ExtrudedAirfoil(shuffled(coords)).airfoil.coords, coords), name


@pytest.mark.parametrize("name", ["sc20714", "naca0012", "rae2822"])
def test_a_meshs_wall_loses_only_the_nodes_on_its_base(name):
    mesh = build_mesh(Airfoil.load(name).section, "fine", 1e7)
    nodes = shuffled(mesh.points[0])
    surface = ExtrudedAirfoil(nodes)
    expected = mesh.points[0, mesh.upper[::-1] + mesh.lower[1:]]
    assert (surface.to_coords @ nodes.ravel()).reshape(-1, 2) == pytest.approx(expected, abs=1e-14)
    _, one, other = surface.triangles()
    girth = np.linalg.norm(np.diff(mesh.points[0], axis=0, append=mesh.points[0, :1]), axis=1).sum()
    assert np.linalg.norm(np.cross(one, other), axis=1).sum() / 2 == pytest.approx(girth)


def test_the_flow_by_mphys_names(rae):
    flow = {"mach_number": 0.7, "angle_of_attack": 1.5, "reynolds_number": 6e6}
    prob = run(SurrogateBuilder(shuffled(3 * rae.coords)), **flow)
    expected = load_model().predict(rae, *flow.values())
    for name in ("cl", "cd", "cm", "cp", "cd_uncertainty"):
        assert prob[f"cruise.aero_post.{name}"] == pytest.approx(getattr(expected, name), 1e-9)
    with pytest.raises(InputError, match="flow is not set"):
        run(SurrogateBuilder(rae))
    with pytest.raises(InputError, match="AeroProblem gives the flow"):
        run(SurrogateBuilder(rae), AeroProblem("a", **CRUISE), mach_number=0.6)


@pytest.mark.parametrize(("axes", "moment", "sign"), [([0, 1, 2], "mz", -1), ([0, 2, 1], "my", 1)])
def test_an_aeroproblems_references(rae, axes, moment, sign):
    """A chord of 2 m and a span of 0.5 m, with the moment about the nose."""
    names = ["cl", "lift", "drag", moment, f"c{moment}"]
    ap = AeroProblem("a", **CRUISE | {"areaRef": 4, "chordRef": 3, "xRef": 0}, evalFuncs=names)
    prob = run(SurrogateBuilder(shuffled(2 * rae.coords, 0.5)[:, axes]), ap)
    own = load_model().predict(rae, 0.7, 1.5, 2 * ap.re)
    normal = own.cl * np.cos(np.radians(1.5)) + own.cd * np.sin(np.radians(1.5))
    torque = sign * 2 * (own.cm - normal / 4)
    expected = [own.cl / 4, own.cl * ap.q, own.cd * ap.q, torque * ap.q, torque / 12]
    assert [prob[f"cruise.aero_post.{n}"].item() for n in names] == pytest.approx(expected, 1e-5)


def test_derivatives_by_the_shape_and_by_an_aeroproblems_variables(rae):
    ap = AeroProblem("a", **CRUISE, evalFuncs=["cmz", "drag"])
    steps = {"alpha": 1e-5, "mach": 1e-6, "altitude": 1.0, "xRef": 1e-5}
    for key in steps:
        ap.addDV(key, name=key)
    prob = run(SurrogateBuilder(shuffled(moved(rae.coords, 1.5, 0.5, 0.1))), ap)
    outputs = [f"cruise.aero_post.{name}" for name in ("cmz", "drag")]
    steps = {f"cruise.aero_post.{key}": step for key, step in steps.items()}
    assert_derivatives_match(prob, outputs[:1], steps | {"shape": 1e-6})
    steps.popitem()
    assert_derivatives_match(prob, outputs[1:], steps | {"shape": 1e-6})
    assert (ap.alpha, ap.mach) == (1.5, 0.7)


@pytest.mark.internals
def test_the_driver_verifies_both_scenarios(rae):
    ap = AeroProblem("a", **CRUISE | {"mach": 0.73})
    ap.addDV("alpha", name="aoa", units="deg")
    model = Top(SurrogateBuilder(rae), cruise=ap, climb=None)
    model.add_design_var("shape", indices=[1], lower=-0.1, upper=0.1)
    model.add_design_var("cruise.aero_post.aoa", lower=0, upper=4)
    model.add_design_var("climb.angle_of_attack", lower=0, upper=5)
    model.add_objective("cruise.aero_post.cd")
    model.add_constraint("cruise.aero_post.cl", equals=0.6)
    model.add_constraint("climb.aero_post.cl", equals=0.5)
    prob = om.Problem(model, VerifiedDriver(solver=SkewedSolver())).setup(mode="rev")
    prob["climb.mach_number"], prob["climb.reynolds_number"] = 0.4, 1e7
    assert prob.run_driver().success
    cruise, climb = prob.driver.outcome.best.solutions.values()
    assert (cruise.cl, climb.cl) == pytest.approx((0.6, 0.5), abs=3e-4)
    assert prob["cruise.aero_post.cd"] == pytest.approx(cruise.cd * cruise.airfoil.section.chord)
    assert prob["shape"][1] == pytest.approx(-0.1, abs=1e-3)


def test_su2_as_a_builder(rae):
    solver, ap = SU2("euler", "coarse"), AeroProblem("a", **CRUISE, evalFuncs=["cmz"])
    prob, solved = run(RANSBuilder(rae, solver=solver), ap), solver.solve(rae, Flow(0.7, 1.5, 1e7))
    found = [prob[f"cruise.aero_post.{name}"].item() for name in ("cl", "cd", "cmz")]
    assert found == pytest.approx([solved.cl, solved.cd, -solved.cm], abs=2e-5)


def test_what_cannot_be_given_is_named(rae):
    with pytest.raises(InputError, match="no function 'sepsensor'"):
        run(SurrogateBuilder(rae), AeroProblem("a", **CRUISE, evalFuncs=["sepsensor"]))
    with pytest.raises(InputError, match="one cell thick"):
        SurrogateBuilder([(*point, z) for z in (0, 0.5, 1) for point in rae.coords])
    code = "import sys; sys.modules['mphys'] = None; import omsurrogate.mphys"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "pip install mphys" in said


def test_the_example_with_pygeo():
    real_pygeo()
    example = runpy.run_path(Path(__file__).parents[1] / "examples" / "mphys_airfoil.py")
    driver = VerifiedDriver(solver=SkewedSolver(), max_solves=10)
    prob = example["new_problem"](SurrogateBuilder("naca0012"), driver)
    prob.run_driver()
    assert prob["cruise.aero_post.cl"] == pytest.approx(0.4, abs=3e-4)
    assert prob["geometry.volume"] >= 1
    assert prob["cruise.aero_post.cd"] < 0.8 * driver.outcome.checks[0].verified


def test_one_script_runs_on_adflows_builder_and_on_ours():
    real_pygeo()
    pytest.importorskip("adflow.mphys", reason="ADflow and IDWarp are not built for this Python")
    example = runpy.run_path(Path(__file__).parents[1] / "examples" / "mphys_airfoil.py")
    names = [f"cruise.aero_post.{name}" for name in ("cl", "cd", "cmz")]

    def values_and_slopes(builder):
        prob = example["new_problem"](builder)
        prob["shape"] = 0.005 * np.sin(np.arange(len(prob["shape"])))
        prob.run_model()
        slopes = prob.compute_totals(names[:1], ["shape", "aoa"], return_format="array")
        return [prob[name].item() for name in names], slopes[0]

    theirs, their_slopes = values_and_slopes(example["adflow_builder"]())
    ours, slopes = values_and_slopes(RANSBuilder("naca0012", solver=ADflow(mesh="coarse")))
    assert ours == pytest.approx(theirs, rel=2e-3, abs=1e-4)
    assert np.linalg.norm(slopes - their_slopes) < 0.02 * np.linalg.norm(their_slopes)
    # The surrogate has learnt another solver, and a finer mesh under this strong shock.
    ours, slopes = values_and_slopes(SurrogateBuilder("naca0012"))
    assert ours == pytest.approx(theirs, rel=0.05, abs=2e-3)
    assert slopes @ their_slopes > 0.85 * np.linalg.norm(slopes) * np.linalg.norm(their_slopes)
