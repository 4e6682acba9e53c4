import numpy as np
import pytest

from omsurrogate import Airfoil
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import built_in_names
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.geometry.ffd import FFD
from omsurrogate.geometry.measures import summary
from omsurrogate.geometry.naca import half_thickness, naca_points
from omsurrogate.geometry.section import STATIONS, Section


def moved(coords, scale, degrees, shift):
    """Scaled, pitched nose-up and shifted."""
    z = (coords[:, 0] + 1j * coords[:, 1]) * scale * np.exp(-1j * np.radians(degrees))
    return np.column_stack([z.real, z.imag]) + shift * scale


def test_naca0012_has_its_textbook_measures():
    found = summary(Airfoil.load("NACA 0012").section)
    assert found["thickness"] == pytest.approx(0.12003, abs=2e-5)
    assert found["thickness_at"] == pytest.approx(0.3, abs=0.005)
    assert found["area"] == pytest.approx(0.08221, abs=1e-5)
    assert found["te_gap"] == pytest.approx(0.00252, abs=1e-6)
    assert found["nose_radius"] == pytest.approx(1.1019 * 0.12**2, rel=0.02)


@pytest.mark.parametrize(
    ("name", "camber", "crest"), [("naca2412", 0.02, 0.4), ("naca23012", 0.0184, 0.15)]
)
def test_naca_camber_lines(name, camber, crest):
    points = naca_points(name)
    line = (points + points[::-1]) / 2
    assert line[:, 1].max() == pytest.approx(camber, abs=1e-4)
    assert line[line[:, 1].argmax(), 0] == pytest.approx(crest, abs=0.01)


def test_every_built_in_section_is_in_the_sampled_range_of_thickness():
    thickness = [summary(Airfoil.load(name).section)["thickness"] for name in built_in_names()]
    assert min(thickness) > 0.069
    assert max(thickness) < 0.171


@pytest.mark.parametrize("per_surface", [30, 400])
def test_the_curve_through_the_points_is_the_section(per_surface):
    ordinates = Airfoil(naca_points("naca0012", per_surface)).section.ordinates
    assert ordinates[0] == pytest.approx(half_thickness(STATIONS, 0.12), abs=1e-5)


def test_slopes_are_measured_in_degrees():
    assert np.linalg.norm(np.radians(1) * np.tile(STATIONS, 2) @ SLOPES) == pytest.approx(1)


@pytest.mark.parametrize("name", ["rae2822", "sc20712", "naca23012"])
def test_the_sections_derivatives_match_differences(name):
    coords = moved(Airfoil.load(name).coords, 3, 4, 1)
    random, stations = np.random.default_rng(0), np.array([1e-4, 0.01, 0.4, 0.99, 1.0])
    weights = random.normal(size=(2, 5)) + 1j * random.normal(size=(2, 5))
    direction = random.normal(size=coords.shape)

    def value(step):
        section = Section(coords + step * direction)
        return (weights.conj() * section.sample(stations)).real.sum() + 0.3 * section.pitch

    (gradient,) = Section(coords).pull_back(stations, weights[None], [0.3])
    assert (gradient * direction).sum() == pytest.approx((value(1e-8) - value(-1e-8)) / 2e-8, 1e-5)


@pytest.mark.parametrize("cage", [(7, 2), (12, 3), (9, 2, 4), (9, 5, 3)])
def test_a_cage_reproduces_affine_maps(rae, cage):
    ffd = FFD.around(rae.coords, *cage)
    x, y = ffd.lattice.reshape(-1, 2).T
    deformed = ffd.deform(0.1 + 0.2 * x + 0.3 * y)
    assert ffd.size == cage[0] * cage[1]
    assert deformed[:, 0] == pytest.approx(rae.coords[:, 0])
    assert deformed[:, 1] == pytest.approx(0.1 + rae.coords @ [0.2, 1.3])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: c[::-1], "lower surface first"),
        (lambda c: c[:65], "one surface only"),
        (lambda c: np.insert(c, 5, c[5], axis=0), "repeats"),
        (
            lambda c: np.where(np.arange(len(c))[:, None] == 9, np.nan, c),
            "Point 10 is not a finite",
        ),
        (lambda c: c - np.outer(np.arange(len(c)) == 20, [0, 0.1]), "surfaces cross"),
        (lambda c: c[[*range(20), 21, 20, *range(22, len(c))]], "turns back"),
        (lambda c: np.zeros((5000, 2)), "5000 points"),
        (lambda c: c.T, "shape"),
    ],
)
def test_bad_points_are_refused_with_the_cause(rae, spoil, message):
    with pytest.raises(InputError, match=message):
        Airfoil(spoil(rae.coords))
