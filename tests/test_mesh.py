import numpy as np
import pytest

from omsurrogate import Airfoil, SolveError
from omsurrogate.cfd.mesh import FAR_FIELD, build_mesh
from omsurrogate.geometry.ffd import FFD
from omsurrogate.geometry.naca import naca_points
from omsurrogate.geometry.section import Section


@pytest.mark.parametrize(
    ("name", "level", "reynolds", "shape"),
    [
        ("rae2822", "coarse", 2e6, (49, 160)),
        ("rae2822", "standard", 6.5e6, (73, 240)),
        ("sc20714", "standard", 4e7, (73, 246)),
        ("nlr7301", "fine", 1e7, (109, 369)),
        ("whitcomb", "coarse", None, (29, 120)),
    ],
)
def test_levels_and_trailing_edges(name, level, reynolds, shape):
    nodes = build_mesh(Airfoil.load(name).section, level, reynolds).nodes
    assert nodes.shape == shape
    assert (nodes[-1] - nodes[0]).abs().detach().numpy() == pytest.approx(FAR_FIELD, rel=1e-6)


@pytest.mark.parametrize("reynolds", [2e6, 4e7])
def test_the_first_cell_is_normal_to_the_wall_and_under_one_wall_unit(rae, reynolds):
    nodes = build_mesh(rae.section, "standard", reynolds).nodes.detach().numpy()
    rise, along = (nodes[1] - nodes[0])[4:-4], (nodes[0, 2:] - nodes[0, :-2])[3:-3]
    friction = 0.455 / np.log(0.06 * reynolds) ** 2  # White's flat plate
    assert np.abs(rise) * reynolds * np.sqrt(friction / 2) == pytest.approx(0.8, abs=0.2)
    assert np.degrees(np.angle(along / rise)) == pytest.approx(90, abs=1)


def test_a_blunt_base_is_meshed_as_it_is():
    airfoil = Airfoil.load("naca0012")
    mesh = build_mesh(airfoil.section, "standard", 6e6)
    base = mesh.points[0, [*range(mesh.lower[-1], mesh.nodes.shape[1]), 0]]
    assert base == pytest.approx(np.linspace(airfoil.coords[-1], airfoil.coords[0], 7), abs=1e-9)


def test_the_wall_does_not_depend_on_the_number_of_points():
    few, many = (
        build_mesh(Airfoil(naca_points("naca0012", count)).section, "coarse", 6e6).points[0]
        for count in (30, 400)
    )
    assert few == pytest.approx(many, abs=5e-5)


@pytest.mark.parametrize("name", ["rae2822", "sc20712"])
def test_the_mesh_is_differentiable(name):
    coords = Airfoil.load(name).coords
    ffd, random = FFD.around(coords), np.random.default_rng(0)
    direction = ffd.deform(random.normal(size=ffd.size)) - coords

    mesh, ahead, behind = (
        build_mesh(Section(coords + step * direction), "coarse", 6e6) for step in (0, 1e-6, -1e-6)
    )
    weights = random.normal(size=mesh.points.shape)
    weights[40:] = 0
    difference = ((ahead.points - behind.points) * weights).sum() / 2e-6
    assert (mesh.pull_back(weights, 0) * direction).sum() == pytest.approx(difference, rel=1e-4)


def test_a_folded_mesh_is_a_failure(rae):
    notched = rae.coords.copy()
    notched[32, 1] -= 0.08
    with pytest.raises(SolveError, match="folded") as caught:
        build_mesh(Airfoil(notched).section, "standard", 6e6)
    assert caught.value.reason == "mesh"
