"""Plot3D cages, and pyGeo itself. Run this file as a script to store pyGeo's results again."""

import json
import runpy
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
from fakes import SkewedSolver
from test_components import assemble, assert_derivatives_match

from omsurrogate import Airfoil, FFDGeometry, PyGeoGeometry, VerifiedDriver
from omsurrogate.errors import InputError
from omsurrogate.geometry.naca import naca_points
from omsurrogate.geometry.plot3d import read_lattice, write_lattice

STORED = Path(__file__).with_name("pygeo_results.json")
AIRFOIL = Airfoil(naca_points("naca2412", 8))
ORDERS = {"box, Bernstein": 7, "box, cubic": 4, "fitted, Bernstein": 7, "fitted, cubic": 4}
RISES = 0.02 * np.sin(np.arange(21) ** 2)


def real_pygeo():
    return pytest.importorskip("pygeo", reason="the MDO Lab's pyGeo is not built here")


def write_cage(name):
    """Of 7 x 3 points. The fitted one is uneven, leans, and follows the section."""
    if name.startswith("box"):
        FFDGeometry(airfoil=AIRFOIL, cage=(7, 3)).write_cage("cage.xyz")
        return
    x, row = np.meshgrid([-0.03, 0.08, 0.25, 0.5, 0.7, 0.9, 1.03], [-1, 0.2, 1])
    y = 0.015 + row * np.array([0.05, 0.09, 0.1, 0.09, 0.07, 0.05, 0.04])
    write_lattice(Path("cage.xyz"), np.stack([x + 0.1 * y, y], axis=-1))


def with_pygeo(geometry, airfoil=AIRFOIL):
    prob = om.Problem()
    prob.model.add_subsystem("part", PyGeoGeometry(DVGeo=geometry, airfoil=airfoil), promotes=["*"])
    prob.setup().run_model()
    return prob


def deformed_by_pygeo(name):
    write_cage(name)
    geometry = real_pygeo().DVGeometry("cage.xyz", kmax=ORDERS[name])
    pairs = geometry.getLocalIndex(0).swapaxes(0, 1).reshape(-1, 2)
    geometry.addShapeFunctionDV("shape", [dict.fromkeys(pair, np.eye(3)[1]) for pair in pairs])
    prob = with_pygeo(geometry)
    prob["shape"] = RISES
    prob.run_model()
    return prob["coords"]


def deformed(**options):
    prob = assemble(AIRFOIL, **options)
    prob["shape"] = RISES
    prob.run_model()
    return prob["coords"]


@pytest.mark.parametrize("name", ORDERS)
def test_a_cage_gives_what_pygeo_gave(name):
    write_cage(name)
    expected = np.array(json.loads(STORED.read_text())[name])
    assert deformed(cage="cage.xyz", order=ORDERS[name]) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", ORDERS)
def test_the_stored_results_are_pygeos(name):
    expected = np.array(json.loads(STORED.read_text())[name])
    assert deformed_by_pygeo(name) == pytest.approx(expected, abs=1e-12)


def test_a_box_is_bernsteins_and_a_file_is_cubic_unless_told():
    write_cage("box")
    assert deformed(cage=(7, 3)) == pytest.approx(deformed(cage="cage.xyz", order=7), abs=1e-14)
    assert deformed(cage=(7, 3), order=4) == pytest.approx(deformed(cage="cage.xyz"), abs=1e-14)


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
@pytest.mark.parametrize("xyz", [[0, 1, 2], [0, 2, 1]])
def test_a_file_may_run_any_way_and_be_in_fortrans_hand(axes, xyz):
    write_cage("fitted")
    lattice = read_lattice(Path("cage.xyz"))
    block = np.loadtxt("cage.xyz", skiprows=2).reshape(3, 2, 3, 7)[xyz, :, ::-1, ::-1]
    block = block.transpose(0, *np.add(axes, 1))
    numbers = ",\r\n".join(f"{value:.16E}".replace("E", "D") for value in block.flat)
    Path("other.xyz").write_text("1\n{} {} {}\n\n".format(*block.shape[:0:-1]) + numbers)
    assert np.array_equal(read_lattice(Path("other.xyz")), lattice)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "2" + text[1:], "one block"),
        (lambda text: text[:-40], "do not make a volume"),
        (lambda text: "my cage\n" + text, "not an ASCII Plot3D"),
        (lambda text: text.replace("\n-0.0", "\n-0.1", 1), "changes along the span"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(spoil, message):
    write_cage("fitted")
    Path("cage.xyz").write_text(spoil(Path("cage.xyz").read_text()))
    with pytest.raises(InputError, match=f"cage.xyz: .*{message}"):
        deformed(cage="cage.xyz")


def test_a_point_outside_the_cage_is_an_error():
    write_cage("box")
    thick = Airfoil(AIRFOIL.coords * [1, 1.1])
    with pytest.raises(InputError, match="outside the FFD cage"):
        assemble(thick, cage="cage.xyz")
    with pytest.raises(InputError, match="outside the FFD cage"):
        with_pygeo(real_pygeo().DVGeometry("cage.xyz"), thick)


def test_without_pygeo_the_message_says_where_it_is():
    with pytest.raises(InputError, match="mdolab/pygeo"):
        with_pygeo(None)


def test_local_and_global_variables_have_exact_derivatives():
    def twist(degrees, geometry):
        geometry.rot_z["axis"].coef[:] = degrees[0]

    write_cage("fitted")
    geometry = real_pygeo().DVGeometry("cage.xyz")
    geometry.addRefAxis("axis", xFraction=0.25, alignIndex="k")
    geometry.addGlobalDV("twist", [2.0], twist)
    geometry.addLocalDV("up", axis="y")
    geometry.addLocalDV("aft", axis="x")
    prob = with_pygeo(geometry)
    assert abs(Airfoil(prob["coords"]).section.pitch - AIRFOIL.section.pitch) == pytest.approx(2)
    assert_derivatives_match(prob, ["coords"], {"twist": 1e-4, "up": 1e-5, "aft": 1e-5})


def cst_geometry(airfoil):
    pytest.importorskip("prefoil", reason="DVGeometryCST needs the MDO Lab's preFoil")
    np.savetxt("section.dat", airfoil.coords)
    return real_pygeo().DVGeometryCST("section.dat", numCST=6)


@pytest.mark.parametrize("name", ["rae2822", "naca0012"])
def test_cst_variables_give_the_section_and_exact_derivatives(name):
    airfoil = Airfoil.load(name)
    geometry = cst_geometry(airfoil)
    steps = {"upper": 1e-5, "lower": 1e-5, "N1": 1e-6, "chord": 1e-5}
    for kind in steps:
        geometry.addDV(kind, dvType=kind)
    prob = with_pygeo(geometry, airfoil)
    before = prob["coords"].copy()
    assert before == pytest.approx(airfoil.coords, abs=1e-3)

    prob["upper"] += 0.02  # the Bernstein terms add up to 1, which leaves the class function
    prob.run_model()
    x, on_top = before[:, 0], np.arange(len(before)) < before[:, 0].argmin()
    rise = 0.02 * np.sqrt(x) * (1 - x) * on_top
    assert prob["coords"] - before == pytest.approx(np.column_stack([0 * x, rise]), abs=1e-9)
    assert_derivatives_match(prob, ["coords"], steps)


def test_cst_curves_of_another_size_are_an_error(rae):
    with pytest.raises(InputError, match="file of the same points"):
        with_pygeo(cst_geometry(rae), Airfoil(2 * rae.coords))


def test_the_example():
    real_pygeo()
    example = runpy.run_path(Path(__file__).parents[1] / "examples" / "pygeo_cage.py")
    prob = example["minimize_drag"](VerifiedDriver(solver=SkewedSolver(), max_solves=10))
    assert prob["cl"] == pytest.approx(0.7, abs=3e-4)
    assert prob["cd"] < 0.95 * prob.driver.outcome.checks[0].verified


if __name__ == "__main__":
    results = {name: deformed_by_pygeo(name).tolist() for name in ORDERS}
    STORED.write_text(json.dumps({"pygeo": real_pygeo().__version__} | results) + "\n")
