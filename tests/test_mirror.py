"""A model trained with `mirror`: its symmetry, its smoothness, and the edge of its domain."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omsurrogate import Airfoil, Builtin, Flow, load_model
from omsurrogate.data.store import read_cases
from omsurrogate.errors import OutsideDomainError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.inputs import network_inputs
from omsurrogate.surrogate.mirror import lifting_angle, mirrored_outputs
from omsurrogate.surrogate.response import Response
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings
from omsurrogate.surrogate.training import train, transfer

DATA = Path(__file__).parents[1] / "data"
FURTHER = ("cd_friction", "cd_pressure", "separation", "cf")


def first_parts(folder, physics, **parts):
    for campaign, count in parts.items():
        for part in sorted((DATA / campaign.replace("_", "-")).glob("part-*"))[:count]:
            (folder / f"{campaign}-{part.name}").write_bytes(part.read_bytes())
    examples = Examples.select(read_cases(folder), physics, "train")
    aside = np.arange(len(examples)) % 20 == 0
    return examples[~aside], examples[aside]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp
    settings = BaseSettings(mirror=True, members=2, width=32, depth=2, steps=300, modes=24)
    base = train(*first_parts(folder("euler"), "euler", euler_wide=2), settings)
    adapter = AdapterSettings(steps=400, outputs=FURTHER, most_separation=0.5)
    cases = first_parts(folder("rans"), "rans", rans_cruise=8, rans_wide=2)
    path = folder("model") / "symmetric.safetensors"
    save_model(transfer(base, *cases, adapter), path)
    return load_model(path)


def upside_down(airfoil):
    return Airfoil(airfoil.coords[::-1] * [1, -1])


def response(model, airfoil, alphas, mach=0.4):
    flows = {"mach": np.full(len(alphas), mach), "reynolds": np.full(len(alphas), 6e6)}
    return Response(model, [airfoil.section], flows | {"alpha": np.array(alphas, float)})


def test_the_solver_mirrors_its_outputs_as_the_table_says(rae):
    """To its mesh's error, since the upper surface has more points than the lower."""
    solver, names = Builtin(), ("cl", "cd", "cm", "cp", *FURTHER)
    solved = (
        solver.solve(rae, Flow(0.4, 3, 6e6)),
        solver.solve(upside_down(rae), Flow(0.4, -3, 6e6)),
    )
    upright, turned = ({name: one.value_of(name) for name in names} for one in solved)
    for name, value in mirrored_outputs(upright).items():
        # The nose is one station for both surfaces, and Cf there is the upper one's.
        apart = np.delete(value - turned[name], 64) if name == "cf" else value - turned[name]
        assert np.abs(apart).max() < 0.05 * np.abs(value).max() + 1e-4, name


@given(st.sampled_from(["rae2822", "naca4415", "naca0012"]), st.floats(-6, 6))
def test_a_section_upside_down_has_the_mirrored_answer(model, name, alpha):
    airfoil = Airfoil.load(name)
    for alphas in ([alpha], [alpha, -alpha, 0.1]):
        upright = response(model, airfoil, alphas).values
        turned = response(model, upside_down(airfoil), np.negative(alphas)).values
        for key, value in mirrored_outputs(upright).items():
            assert turned[key] == pytest.approx(value, rel=1e-7, abs=1e-9), key


def test_a_symmetric_section_has_no_lift_at_no_alpha(model):
    found = model.predict(Airfoil.load("naca0012"), 0.5, 0.0, 6e6)
    assert (found.cl, found.cm) == pytest.approx((0, 0), abs=1e-10)
    assert found.cp == pytest.approx(found.cp[::-1])
    assert found.cd_friction + found.cd_pressure == pytest.approx(found.cd)
    assert found.separation > 0


def test_the_slopes_are_exact_and_smooth_through_zero_lift(model, rae):
    alphas = np.arange(-4, 0, 0.002)
    found = response(model, rae, alphas)
    for name, by in found.derivatives(["cl", "cd"]).items():
        slopes = by["alpha"].ravel()
        differences = np.gradient(found.values[name], alphas)
        assert slopes[1:-1] == pytest.approx(differences[1:-1], abs=1e-3 * np.abs(slopes).max())
    alpha = model.alpha_for(rae, 0.4, -0.3, 6e6)
    assert model.predict(rae, 0.4, alpha, 6e6).cl == pytest.approx(-0.3)


def test_a_case_near_zero_lift_is_trained_on_both_ways_up():
    examples = Examples.select(read_cases(DATA / "rans-validation"), "rans", "validation")
    angles, both = lifting_angle(examples.inputs), examples.upright(1.5)
    assert len(both) == len(examples) + np.sum(np.abs(angles) < 1.5) > len(examples)
    assert lifting_angle(examples.upright().inputs).min() >= 0 > angles.min()
    assert (both.turned == (both.coarseness() > 0)).all()
    assert (both.turned.sum(), examples.turned.sum()) == (np.sum(angles < 1.5), 0)
    assert np.corrcoef(lifting_angle(both.inputs), both.outputs["cl"])[0, 1] > 0.9


def test_the_edge_narrows_with_speed_and_admits_one_range_of_alpha(model):
    airfoil, alphas, widths = Airfoil.load("naca2412"), np.arange(-40, 40, 0.5), []
    for mach in (0.3, 0.72):
        quantities = response(model, airfoil, alphas, mach).quantities
        inside = model.domain.however_uncertain().margins(quantities).min(axis=1) >= 0
        assert (np.diff(np.flatnonzero(inside)) == 1).all()
        widths.append(np.ptp(alphas[inside]))
    assert widths[0] > 1.5 * widths[1] > 0
    flow = {"mach": np.float64(0.72), "alpha": np.float64(-12), "reynolds": np.float64(6e6)}
    assert model.domain.margin(model.assess(network_inputs(airfoil.section, flow)).quantities) < 0
    with pytest.raises(OutsideDomainError, match="lifts upward"):
        model.predict(airfoil, 0.3, -35.0, 6e6)
