from itertools import product
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from fakes import RELEASED

from omsurrogate import Airfoil, Flow, load_model
from omsurrogate.cfd.variables import COEFFICIENTS, COUNT, CP_X
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry.naca import naca_points
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.inputs import network_inputs
from omsurrogate.surrogate.metrics import evaluate
from omsurrogate.surrogate.model import MOST_IN_DOUBLE
from omsurrogate.surrogate.response import Response
from omsurrogate.surrogate.scaling import from_learned, to_learned


@pytest.fixture(scope="module")
def model():
    return load_model()


def wavy(height, waves=60):
    coords = naca_points("naca2412", 300)
    x = coords[:, 0].clip(0, 1)
    coords[:, 1] += height * np.sin(waves * np.pi * x) * np.sin(np.pi * x) ** 2
    return Airfoil(coords)


def test_the_transforms_are_the_papers_and_invert():
    usual = {"cl": 0.5, "cd": 0.01, "cm": 0.0, "cp": -1.0}
    assert to_learned(usual, 0) == pytest.approx({"cl": 0.5, "cd": 0.8, "cm": 0.875, "cp": -1.0})
    euler = {"cl": 0.1, "cd": -0.001, "cm": -0.1, "cp": 0.3}
    assert from_learned(to_learned(euler, 80), 80) == pytest.approx(euler)


def test_the_released_model_still_has_the_test_errors_that_it_states():
    model = load_model(RELEASED)
    stated = model.errors["test"]
    cases = read_cases(Path(__file__).parents[1] / "data" / "rans-test")
    examples = Examples.select(cases, "rans", "test")[: int(stated["cases"])]
    found = evaluate(model, examples)
    assert {name: found[name] for name in stated} == pytest.approx(stated, rel=1e-3)
    assert stated["cd_median_counts"] <= 1.5


def test_conditions_broadcast_and_a_batch_equals_a_loop(model, rae):
    mach, alpha = np.array([[0.5], [0.7]]), np.array([0.0, 1.0, 2.0])
    batch = model.predict(rae, mach, alpha, 6.5e6)
    single = model.predict(rae, 0.7, 1.0, 6.5e6)
    assert batch.cp.shape == (2, 3, len(CP_X))
    assert isinstance(single.cd, float)
    assert batch.cd[1, 1] == pytest.approx(single.cd, rel=1e-12)
    assert (np.diff(batch.cl) > 0).all()


def test_a_large_batch_is_in_single_precision_and_is_checked_to_its_end(model, rae):
    alpha = np.linspace(0, 3, MOST_IN_DOUBLE + 1)
    batch, single = model.predict(rae, 0.73, alpha, 6e6), model.predict(rae, 0.73, 3.0, 6e6)
    assert batch.cd[-1] == pytest.approx(single.cd, abs=0.01 * COUNT)
    assert batch.cl[-1] == pytest.approx(single.cl, abs=1e-5)
    assert batch.cd_uncertainty[-1] == pytest.approx(single.cd_uncertainty, rel=1e-3)
    with pytest.raises(OutsideDomainError, match="Alpha"):
        model.predict(rae, 0.3, np.append(alpha, 30), 6e6)


@pytest.mark.parametrize(
    ("mach", "message"),
    [([0.5, 0.6], "broadcast"), ("fast", "numbers"), (np.broadcast_to(0.5, (10**8, 1)), "limit")],
)
def test_conditions_that_are_no_grid_are_refused(model, rae, mach, message):
    with pytest.raises(InputError, match=message):
        model.predict(rae, mach, [0, 1, 2], 6e6)


def test_derivatives_are_those_of_the_prediction(model):
    airfoil, flow = wavy(1e-4), Flow(0.7, 1.0, 6e6)
    prediction, gradients = model.derivatives(airfoil, flow)
    assert prediction.cd == pytest.approx(model.predict(airfoil, 0.7, 1.0, 6e6).cd, rel=1e-13)
    steps = {"mach": 1e-6, "alpha": -2e-5, "reynolds": 100.0}
    bump = 1e-7 * np.cos(np.arange(airfoil.coords.size) / 50).reshape(-1, 2)
    above, below = (
        model.predict(
            Airfoil(airfoil.coords + sign * bump),
            **{name: value + sign * steps[name] for name, value in flow.inputs.items()},
        )
        for sign in (1, -1)
    )
    for name, gradient in gradients.items():
        change = np.vdot(gradient.coords, bump)
        change += sum(getattr(gradient, wrt) * step for wrt, step in steps.items())
        assert 2 * change == pytest.approx(getattr(above, name) - getattr(below, name), rel=1e-6)


@pytest.mark.parametrize("count", [2, 40, 600])
def test_the_derivatives_of_a_batch_are_those_of_each_flow(model, rae, count):
    flows = [Flow(0.5 + 0.2 * share, 2 * share, 6e6) for share in np.linspace(0, 1, count)]
    predictions, gradients = model.derivatives(rae, flows)
    for number in (0, count - 1):
        prediction, own = model.derivatives(rae, flows[number])
        assert predictions.cp[number] == pytest.approx(prediction.cp)
        for name, wrt in product(COEFFICIENTS, ("coords", "mach", "alpha", "reynolds")):
            found = getattr(gradients[name], wrt)[number]
            assert found == pytest.approx(getattr(own[name], wrt), rel=1e-8, abs=1e-11)


def test_no_flows_give_no_predictions(model, rae):
    assert model.predict(rae, 0.7, [], 6e6).cp.shape == (0, len(CP_X))


def test_a_strong_shock_is_less_certain_than_subsonic_flow(model, rae):
    found = model.predict(rae, [0.5, 0.76], [1.0, 2.5], 6e6)
    for name in COEFFICIENTS:
        subsonic, shocked = getattr(found, f"{name}_uncertainty")
        assert 0 < subsonic < shocked


def test_detail_that_the_network_cannot_see_costs_drag_certainty_and_margin(model):
    sections = [wavy(height).section for height in (0, 2e-4, 5e-4)]
    flows = {name: np.full(3, value) for name, value in Flow(0.5, 1.0, 6e6).inputs.items()}
    found = Response(model, sections, flows).values
    assert (np.diff(found["cd"]) > COUNT).all()
    assert all((np.diff(found[f"{name}_uncertainty"]) > 0).all() for name in COEFFICIENTS)
    assert found["domain_margin"][0] > 0 > found["domain_margin"][-1]
    with pytest.raises(OutsideDomainError, match="roughness"):
        model.predict(wavy(5e-4), 0.5, 1.0, 6e6)


def test_alpha_for_a_lift(model, rae):
    alpha = model.alpha_for(rae, 0.7, 0.6, 6e6)
    assert model.predict(rae, 0.7, alpha, 6e6).cl == pytest.approx(0.6)
    with pytest.raises(OutsideDomainError, match="does not reach"):
        model.alpha_for(rae, 0.7, 3.0, 6e6)


@pytest.mark.parametrize(
    ("name", "flow", "cause"),
    [
        ("rae2822", (0.94, 1, 6e6), "Mach"),
        ("rae2822", (float("nan"), 1, 6e6), "Mach"),
        ("rae2822", (0.7, 1, 3e5), "Reynolds"),
        ("rae2822", (0.1, 35, 6e6), "Alpha"),
        ("naca0036", (0.5, 1, 6e6), "Thickness"),
        ("naca0021", (0.8, 1, 6e6), r"Mach \+ t/c"),
        ("rae2822", (0.5, 1, -6e6), "Reynolds"),
        ("rae2822", (1.2, 1, 6e6), "Mach"),
        ("naca0006", (0.8, 13, 6.5e6), "Shock stall"),
        ("naca0012", (0.7, 9, 6.5e6), "too far into stall or buffet"),
    ],
)
def test_outside_its_domain_the_model_refuses(model, name, flow, cause):
    with pytest.raises(OutsideDomainError, match=f"{cause}.*--solver builtin"):
        model.predict(Airfoil.load(name), *flow)


def test_a_refusal_shows_enough_digits_to_tell_a_value_from_its_limit():
    with pytest.raises(OutsideDomainError, match=r"Thickness 0\.1803 .* to 0\.1797\."):
        load_model(RELEASED).predict(Airfoil.load("naca0018"), 0.5, 1, 6e6)


@pytest.mark.parametrize("name", ["rae2822", "naca0012", "sc20410", "naca2412"])
@pytest.mark.parametrize("mach", [0.6, 0.7, 0.74, 0.78, 0.8])
def test_past_stall_a_polar_does_not_come_back_into_the_domain(model, name, mach):
    flows = {"mach": np.full(40, mach), "alpha": np.arange(40) / 4, "reynolds": np.full(40, 6.5e6)}
    values = Response(model, [Airfoil.load(name).section], flows).quantities
    inside = np.flatnonzero(model.domain.margins(values).min(axis=1) >= 0)
    assert inside.size
    assert (np.diff(inside) == 1).all()


@pytest.mark.parametrize("name", ["Cl", "Cd", "Cm"])
def test_a_prediction_that_is_too_uncertain_is_outside_the_domain(rae, name):
    unsure = load_model()
    unsure.network.weights["uncertainty"][:, ["Cl", "Cd", "Cm"].index(name)] *= 300**2
    with pytest.raises(OutsideDomainError, match=f"uncertainty of {name}"):
        unsure.predict(rae, 0.7, 1.0, 6e6)
    with pytest.raises(OutsideDomainError, match=f"uncertainty of {name}"):
        unsure.derivatives(rae, Flow(0.7, 1.0, 6e6))
    values = unsure.assess(network_inputs(rae.section, Flow(0.7, 1.0, 6e6).inputs)).quantities
    assert unsure.domain.margin(values) < 0 < unsure.domain.however_uncertain().margin(values)


def test_newer_and_damaged_model_files_are_refused(model, tmp_path):
    path = tmp_path / "model.safetensors"
    safetensors.torch.save_file({}, path, {"omsurrogate.model_format": "99"})
    with pytest.raises(InputError, match="Upgrade omsurrogate"):
        load_model(path)
    save_model(model, path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_a_pickle_is_refused_and_not_run():
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    torch.save(Trap(), "model.pt")
    with pytest.raises(InputError, match="not a model"):
        load_model("model.pt")
    assert not Path("ran").exists()
