from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from omsurrogate import Airfoil, Flow, load_model
from omsurrogate.cfd.variables import COEFFICIENTS, COUNT, CP_X
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry.naca import naca_points
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.inputs import input_row, pull_back, split_inputs
from omsurrogate.surrogate.metrics import evaluate
from omsurrogate.surrogate.model import MOST_IN_DOUBLE
from omsurrogate.surrogate.transforms import from_learned, to_learned


@pytest.fixture(scope="module")
def model():
    return load_model()


def wavy(height, waves=60):
    coords = naca_points("naca2412", 300)
    x = coords[:, 0].clip(0, 1)
    coords[:, 1] += height * np.sin(waves * np.pi * x) * np.sin(np.pi * x) ** 2
    return Airfoil(coords)


def test_the_transforms_are_the_papers_and_invert():
    outputs = np.array([[0.5, 0.01, 0.0, -1.0], [0.1, -0.001, -0.1, 0.3]])
    assert to_learned(outputs[0], 0).tolist() == pytest.approx([0.5, 0.8, 0.875, -1.0])
    assert from_learned(to_learned(outputs, 80), 80) == pytest.approx(outputs)


def test_the_shipped_model_has_the_test_errors_that_it_states(model):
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


def test_the_written_out_derivatives_are_autograds(model):
    airfoil, flow = wavy(1e-4), Flow(0.7, 1.0, 6e6)
    prediction, gradients = model.derivatives(airfoil, flow)
    row = torch.tensor(input_row(airfoil.section, 0.7, 1.0, 6e6))
    by_row = torch.autograd.functional.jacobian(lambda x: model.network(x[None])[0, :3], row)
    for name, expected in zip(
        COEFFICIENTS, pull_back(airfoil.section, by_row.numpy()), strict=True
    ):
        for wrt in ("coords", "mach", "alpha", "reynolds"):
            assert getattr(gradients[name], wrt) == pytest.approx(
                getattr(expected, wrt), 1e-7, 1e-14
            )
    assert prediction.cd == model.predict(airfoil, 0.7, 1.0, 6e6).cd


def test_a_strong_shock_is_less_certain_than_subsonic_flow(model, rae):
    found = model.predict(rae, [0.5, 0.76], [1.0, 2.5], 6e6)
    for name in COEFFICIENTS:
        subsonic, shocked = getattr(found, f"{name}_uncertainty")
        assert 0 < subsonic < shocked


def test_detail_that_the_network_cannot_see_costs_drag_certainty_and_margin(model):
    rows = [input_row(wavy(height).section, 0.5, 1.0, 6e6) for height in (0, 2e-4, 5e-4)]
    outputs, doubts, values = model.assess(*split_inputs(np.array(rows)))
    assert (np.diff(outputs[:, 1]) > COUNT).all()
    assert (np.diff(doubts, axis=0) > 0).all()
    assert model.domain.margin(values)[0] > 0 > model.domain.margin(values)[-1]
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
        ("rae2822", (0.9, 1, 6e6), "Mach"),
        ("rae2822", (float("nan"), 1, 6e6), "Mach"),
        ("rae2822", (0.7, 1, 5e5), "Reynolds"),
        ("rae2822", (0.3, 20, 6e6), "Alpha"),
        ("naca0024", (0.5, 1, 6e6), "Thickness"),
        ("naca0017", (0.8, 2, 6e6), "Drag rise"),
        ("rae2822", (0.5, 1, -6e6), "Reynolds"),
        ("rae2822", (1.2, 1, 6e6), "Mach"),
        ("naca0012", (0.8, 8, 6.5e6), "Shock stall"),
        ("naca0012", (0.7, 8, 6.5e6), "Shock stall"),
        ("naca0018", (0.5, 1, 6e6), r"Thickness 0\.1803 .* to 0\.1797\."),
    ],
)
def test_outside_its_domain_the_model_refuses(model, name, flow, cause):
    with pytest.raises(OutsideDomainError, match=f"{cause}.*--solver builtin"):
        model.predict(Airfoil.load(name), *flow)


@pytest.mark.parametrize("name", ["rae2822", "naca0012", "sc20410", "naca2412"])
@pytest.mark.parametrize("mach", [0.6, 0.7, 0.74, 0.78, 0.8])
def test_past_stall_a_polar_does_not_come_back_into_the_domain(model, name, mach):
    flows = np.array([[mach, alpha, 6.5e6] for alpha in np.arange(0, 10, 0.25)])
    values = model.assess(Airfoil.load(name).section.ordinates.ravel(), flows).quantities
    inside = np.flatnonzero(model.domain.margins(values).min(axis=1) >= 0)
    assert inside.size
    assert (np.diff(inside) == 1).all()


@pytest.mark.parametrize("name", ["Cl", "Cd", "Cm"])
def test_a_prediction_that_is_too_uncertain_is_outside_the_domain(rae, name):
    unsure = load_model()
    unsure.network.weights["doubt"][:, ["Cl", "Cd", "Cm"].index(name)] *= 50**2
    with pytest.raises(OutsideDomainError, match=f"uncertainty of {name}"):
        unsure.predict(rae, 0.7, 1.0, 6e6)
    with pytest.raises(OutsideDomainError, match=f"uncertainty of {name}"):
        unsure.derivatives(rae, Flow(0.7, 1.0, 6e6))
    values = unsure.assess(*split_inputs(input_row(rae.section, 0.7, 1.0, 6e6)[None])).quantities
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
