import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from test_geometry import moved

from omsurrogate import Airfoil, load_model
from omsurrogate.cfd.flow import CP_X
from omsurrogate.data.store import CaseWriter, read_cases
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.metrics import evaluate
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe
from omsurrogate.surrogate.training import train, transfer
from omsurrogate.surrogate.transforms import from_learned, to_learned


@pytest.fixture(scope="module")
def cases():
    return read_cases(Path(__file__).parents[1] / "data")


@pytest.fixture(scope="module")
def model():
    return load_model()


def test_the_transforms_are_the_papers_and_invert():
    outputs = torch.tensor([[0.5, 0.01, 0.0, -1.0], [0.1, -0.001, -0.1, 0.3]], dtype=torch.float64)
    assert to_learned(outputs[0], 0).tolist() == pytest.approx([0.5, 0.8, 0.875, -1.0])
    assert torch.allclose(from_learned(to_learned(outputs, 80), 80), outputs)


def test_the_shipped_model_has_the_test_errors_that_it_states(model, cases):
    errors = evaluate(model, Examples.select(cases, "rans", "test"))
    assert errors == pytest.approx(model.errors["test"], rel=1e-3)
    assert errors["cd_median_counts"] <= 5


def test_conditions_broadcast_and_a_batch_equals_a_loop(model, rae):
    mach, alpha = np.array([[0.5], [0.7]]), np.array([0.0, 1.0, 2.0])
    batch = model.predict(rae, mach, alpha, 6.5e6)
    single = model.predict(rae, 0.7, 1.0, 6.5e6)
    assert batch.cp.shape == (2, 3, len(CP_X))
    assert isinstance(single.cd, float)
    assert batch.cd[1, 1] == pytest.approx(single.cd, rel=1e-12)
    assert (np.diff(batch.cl) > 0).all()


def test_scale_pitch_and_position_do_not_change_a_prediction(model, rae):
    other = model.predict(Airfoil(moved(rae.coords, 300, 1.5, 2)), 0.7, 0.5, 6e6)
    assert other.cd == pytest.approx(model.predict(rae, 0.7, 2.0, 6e6).cd, rel=1e-8)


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
    ],
)
def test_outside_its_domain_the_model_refuses(model, name, flow, cause):
    with pytest.raises(OutsideDomainError, match=f"{cause}.*--solver su2"):
        model.predict(Airfoil.load(name), *flow)


@pytest.mark.parametrize("outputs_only", [False, True])
def test_transfer_learns_rans_and_leaves_the_base_frozen(cases, outputs_only, tmp_path):
    euler = Examples.select([c for c in cases if c.index < 400], "euler", "train")
    rans, held_out = (Examples.select(cases, "rans", split) for split in ("train", "validation"))
    base = train(euler, BaseRecipe(members=1, width=48, depth=3, steps=500))
    adapted = transfer(base, rans, AdapterRecipe(steps=300, outputs_only=outputs_only))
    before, after = (evaluate(m, held_out)["cd_median_counts"] for m in (base, adapted))
    assert after < before / 3
    assert (base.physics, adapted.physics) == ("euler", "rans")
    pairs = zip(base.network.base.parameters(), adapted.network.base.parameters(), strict=True)
    assert all(torch.equal(*pair) for pair in pairs)

    save_model(adapted, tmp_path / "mine.safetensors")
    loaded = load_model("mine.safetensors")
    assert evaluate(loaded, held_out) == evaluate(adapted, held_out)
    assert loaded.domain == adapted.domain


def test_cases_of_two_recipes_are_not_mixed(cases):
    with pytest.raises(InputError, match="mix recipes"):
        Examples.select([*cases, replace(cases[0], recipe="other")], "euler", cases[0].split)


def test_newer_and_damaged_model_files_are_refused(model, tmp_path):
    path = tmp_path / "model.safetensors"
    safetensors.torch.save_file({}, path, {"omsurrogate.model_format": "99"})
    with pytest.raises(InputError, match="Upgrade omsurrogate"):
        load_model(path)
    save_model(model, path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_train_transfer_and_evaluate_commands(cli, cases, tmp_path):
    for case in cases:
        if case.index < 15:
            folder = tmp_path / "data" / case.campaign
            folder.mkdir(parents=True, exist_ok=True)
            CaseWriter(folder).add(case)
    Path("quick.toml").write_text("steps = 30\nwidth = 16")
    cli("train data --recipe quick.toml --out base.safetensors")
    line = "transfer data --model base.safetensors --recipe quick.toml --out mine.safetensors"
    shown = json.loads(cli(line, "--json"))
    measured = json.loads(cli("evaluate data --model mine.safetensors --split validation --json"))
    assert measured == pytest.approx(shown)
    assert "--overwrite" in cli(line, fails=True)
