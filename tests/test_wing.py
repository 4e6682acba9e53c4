"""`WingProfileDrag`, alone and in OpenAeroStruct, and the examples of a wing and a mission."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
from fakes import RELEASED, SkewedSolver

from omsurrogate import Airfoil, Builtin, RANSAero, VerifiedDriver, WingProfileDrag, load_model
from omsurrogate.cfd.variables import OUTPUTS
from omsurrogate.errors import InputError

EXAMPLES = Path(__file__).parents[1] / "examples"


class WithFriction(SkewedSolver):
    outputs = ("cl", "cd", "cm", "cp", "cd_friction")

    def solve(self, airfoil, flow, start=None):
        friction = self.predict(airfoil, flow).values["cd_friction"].item()
        return replace(super().solve(airfoil, flow, start), cd_friction=friction)


def planform(y, sweep=0.0, taper=0.0, chord=2.0):
    y = np.asarray(y, float)
    chords = chord * (1 - taper * np.abs(y) / np.abs(y).max())
    x = np.abs(y) * np.tan(np.radians(sweep)) + np.outer([-0.5, 0, 0.5], chords)
    return np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1)


def wing(mesh, sections, cl=0.5, mach=0.6, **options):
    prob = om.Problem()
    group = WingProfileDrag(mesh=mesh, sections=sections, **options)
    prob.model.add_subsystem("wing", group, promotes=["*"])
    prob.setup(force_alloc_complex=True)
    prob["cl"], prob["mach"], prob["reynolds_per_length"] = cl, mach, 5e6
    prob.run_model()
    return prob


def section_at(airfoil, mach, cl, reynolds):
    model = load_model()
    return model.predict(airfoil, mach, model.alpha_for(airfoil, mach, cl, reynolds), reynolds)


@pytest.fixture(scope="module")
def example():
    pytest.importorskip("openaerostruct")
    return runpy.run_path(EXAMPLES / "wing.py")


def test_an_unswept_strip_is_its_section_at_any_scale_and_pitch(rae):
    turned = Airfoil(3 * rae.coords @ [[0.8, 0.6], [-0.6, 0.8]] + 1)
    prob = wing(planform([0, 1]), turned)
    assert prob["CD"] == pytest.approx(section_at(rae, 0.6, 0.5, 1e7).cd, abs=2e-6)


def test_a_swept_strip_follows_simple_sweep_theory(rae):
    c = np.cos(np.radians(30))
    normal = section_at(Airfoil(rae.coords / [1, c]), 0.8 * c, 0.45 / c**2, 1e7)
    prob = wing(planform([0, 1], sweep=30), rae, cl=0.45, mach=0.8)
    expected = normal.cd_friction + (normal.cd - normal.cd_friction) * c**3
    assert prob["CD"] == pytest.approx(expected, abs=3e-6)
    assert prob["area"] == pytest.approx(2)


def test_sections_with_unlike_points_blend_along_the_span():
    thin, thick = (Airfoil.load(name) for name in ("naca0008", "naca0016"))
    fewer = Airfoil(thick.coords[::2] * [2, 2])
    prob = wing(planform([0, 1, 2, 3, 4]), {1: thin, 0.25: fewer})
    heights = [np.ptp(points[:, 1]) for points in prob["aero.coords"]]
    assert heights == pytest.approx([0.16, 0.1467, 0.12, 0.0933], abs=2e-4)


def test_either_half_and_the_whole_wing_have_one_drag(rae):
    y, sections = np.linspace(0, 9, 5), {0: Airfoil.load("sc20412"), 1: rae}
    spans = y, -y[::-1], np.append(-y[:0:-1], y)
    drags = [wing(planform(span, 25, 0.6), sections)["CD"].item() for span in spans]
    assert drags == pytest.approx([drags[0]] * 3, abs=1e-12)


@pytest.mark.parametrize("mode", ["fwd", "rev"])
def test_totals_match_central_differences(rae, mode):
    mesh = planform([-5, -3, -1, 0], 25, 0.5)
    mesh[..., 2] = -0.1 * mesh[..., 1] + 0.02 * mesh[..., 0]
    prob = wing(mesh, {0: Airfoil.load("sc20412"), 1: rae}, [0.3, 0.4, 0.5], 0.76)
    prob.setup(mode=mode)
    prob["cl"], prob["mach"] = [0.3, 0.4, 0.5], 0.76
    prob.run_model()
    sizes = {"mesh": 1e-5, "cl": 1e-5, "mach": 1e-6, "reynolds_per_length": 10, "coords_1": 1e-7}
    totals = prob.compute_totals(["CD", "CD_uncertainty"], list(sizes))
    for name, size in sizes.items():
        start = prob[name].copy()
        step, ends = size * np.cos(np.arange(start.size) / 9), []
        for way in (1, -1, 0):
            prob[name] = start + way * step.reshape(start.shape)
            prob.run_model()
            ends.append(np.append(prob["CD"], prob["CD_uncertainty"]))
        slopes = [totals[of, name][0] @ step for of in ("CD", "CD_uncertainty")]
        assert slopes == pytest.approx((ends[0] - ends[1]) / 2, rel=1e-4), name


def test_the_solver_can_stand_for_the_model(rae):
    mesh = planform([0, 1], sweep=20)
    solved = wing(mesh, rae, aero=RANSAero, aero_options={"solver": Builtin()})
    assert solved["CD"] == pytest.approx(wing(mesh, rae)["CD"], abs=1e-4)
    assert solved["CD_uncertainty"] == 0 and set(solved.model.wing.aero.results) - {"alpha"} < {
        *OUTPUTS
    }


@pytest.mark.parametrize(
    "change, words",
    [
        ({"mesh": np.zeros((2, 3))}, "has the shape"),
        ({"mesh": planform([0, 1, 2]).swapaxes(0, 1)}, "first axis"),
        ({"mesh": planform([0, 1, 2])[::-1]}, "first axis"),
        ({"sections": {0: "rae2822"}}, "shares of the semispan"),
        ({"sections": {17: Airfoil.load("rae2822")}}, "shares of the semispan"),
        ({"aero_options": {"model": RELEASED}}, "cd_friction"),
    ],
)
def test_mistakes_are_named(rae, change, words):
    with pytest.raises(InputError, match=words):
        wing(**{"mesh": planform([0, 1]), "sections": rae} | change)


def in_lattice(example, mesh, airfoil, symmetry):
    prob = om.Problem()
    example["add_lattice"](prob.model, mesh, symmetry)
    example["add_profile_drag"](prob.model, mesh, airfoil)
    prob.setup()
    prob["Mach_number"], prob["alpha"] = 0.5, 4
    prob.run_model()
    return prob


def test_a_long_unswept_wing_has_the_drag_of_the_polar(example, rae):
    prob = in_lattice(
        example, planform(-200 * np.cos(np.linspace(0, np.pi / 2, 13))).round(9), rae, True
    )
    polar = section_at(rae, 0.5, prob["cruise.wing_perf.CL"].item(), 2 * prob["re"].item())
    assert prob["profile.CD"] == pytest.approx(polar.cd, abs=1e-5)


def test_the_lattice_gives_one_drag_with_symmetry_and_without(example, rae):
    half, whole = (
        in_lattice(example, planform(np.arange(-8, end), 25, 0.6), rae, end == 1) for end in (1, 9)
    )
    assert half["profile.CD"] == pytest.approx(whole["profile.CD"], abs=1e-9)
    assert half["CD"] == pytest.approx(whole["CD"], abs=1e-9)


def test_the_wing_example_holds_its_lift_with_every_strip_solved(example):
    driver = VerifiedDriver(solver=WithFriction(), representatives=3, tolerance=0.02)
    prob = example["optimize_wing"](driver, example["swept_mesh"](strips=6))
    assert driver.result.success and len(driver.outcome.best.solutions) == 6
    assert prob["cruise.wing_perf.CL"] == pytest.approx(0.5, abs=1e-3)
    assert prob["CD"] < driver.outcome.checks[0].estimate


def test_the_mission_example_burns_less_with_every_node_solved():
    driver = VerifiedDriver(solver=SkewedSolver(), tolerance=0.02)
    prob = runpy.run_path(EXAMPLES / "mission.py")["minimize_fuel"](driver, nodes=21)
    solved = [solution.cd for solution in driver.outcome.best.solutions.values()]
    assert driver.result.success and prob["cd"] == pytest.approx(solved, abs=3e-6)
    assert prob["fuel"] < driver.outcome.checks[0].estimate
