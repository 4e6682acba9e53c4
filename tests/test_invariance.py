"""A section that is scaled, shifted, rotated or resampled gives the same answer."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_geometry import moved

from omsurrogate import Airfoil, load_model
from omsurrogate.cfd.mesh import build_mesh
from omsurrogate.cfd.variables import COUNT
from omsurrogate.geometry.measures import summary

MODEL = load_model()
sections = st.sampled_from(["rae2822", "sc20712", "naca23012", "nlr7301"]).map(Airfoil.load)
frames = st.tuples(st.floats(-3, 3).map(lambda n: 10**n), st.floats(-15, 15), st.floats(-10, 10))


def resampled(airfoil, upper, lower):
    """With these numbers of points on the surfaces, in the frame of the chord."""
    sides = [
        airfoil.section.sample((1 - np.cos(np.linspace(0, np.pi, count)[1:])) / 2)[side]
        for side, count in enumerate((upper, lower))
    ]
    loop = np.concatenate([sides[0][::-1], [0], sides[1]])
    return Airfoil(np.column_stack([loop.real, loop.imag]))


def drag(airfoil, alpha):
    return MODEL.predict(airfoil, 0.68, alpha, 1e7).cd


def nodes(airfoil):
    return build_mesh(airfoil.section, "coarse", 1e7).points[:35]


@given(sections, frames, st.sampled_from([" ", "\t", ",", ";"]), st.booleans(), st.floats(0, 1))
def test_the_reader(airfoil, frame, separator, backward, start):
    points = moved(airfoil.coords, *frame)
    points = np.roll(points, int(start * len(points)), axis=0)[:: -1 if backward else 1]
    np.savetxt("section.dat", points, "%.14e", separator, header="a section")
    found, expected = (summary(a.section) for a in (Airfoil.load(Path("section.dat")), airfoil))
    expected |= {"chord": expected["chord"] * frame[0], "pitch": expected["pitch"] + frame[1]}
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-7)


@given(sections, frames)
def test_the_encoding_and_the_mesh_in_any_frame(airfoil, frame):
    other = Airfoil(moved(airfoil.coords, *frame))
    assert other.section.ordinates == pytest.approx(airfoil.section.ordinates, abs=1e-9)
    assert drag(other, 0.5 - frame[1]) == pytest.approx(drag(airfoil, 0.5), rel=1e-7)
    assert np.abs(nodes(other) - nodes(airfoil)).max() < 1e-7


@given(sections, st.integers(80, 500), st.integers(80, 500))
def test_the_encoding_and_the_mesh_of_other_points(airfoil, upper, lower):
    """Published ordinates are rounded to 1e-4, and other points do not follow that noise."""
    other = resampled(airfoil, upper, lower)
    assert other.section.ordinates == pytest.approx(airfoil.section.ordinates, abs=2e-4)
    assert drag(other, airfoil.section.pitch) == pytest.approx(drag(airfoil, 0), abs=0.1 * COUNT)
    assert np.abs(nodes(other) - nodes(airfoil))[0].max() < 2e-4
