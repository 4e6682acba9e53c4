import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from omsurrogate import Airfoil, load_model
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.data.store import CaseWriter, read_cases
from omsurrogate.data.table import read_table
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.surrogate import examples as examples_module
from omsurrogate.surrogate.calibration import calibrate
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.metrics import evaluate
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings
from omsurrogate.surrogate.training import train, transfer

DATA = Path(__file__).parents[1] / "data"
OF_FORMAT_1 = Path(__file__).parent / "model_of_format_1" / "model.safetensors"


@pytest.fixture(scope="module")
def cases():
    names = ("euler-validation", "rans-train", "rans-coarse", "rans-validation")
    found = [case for name in names for case in read_cases(DATA / name) if case.index < 200]
    return [replace(case, split="train") if case.physics == "euler" else case for case in found]


@pytest.fixture(scope="module")
def base(cases):
    recipe = BaseSettings(members=2, width=32, depth=3, steps=300, modes=16)
    return train(*Examples.for_training(cases, "euler"), recipe)


@pytest.mark.parametrize("outputs_only", [False, True])
def test_transfer_learns_rans_and_leaves_the_base_frozen(cases, base, outputs_only, tmp_path):
    rans, held_out = Examples.for_training(cases, "rans")
    recipe = AdapterSettings(steps=200, weight_decay=0.2, outputs_only=outputs_only)
    adapted = transfer(base, rans, held_out, recipe)
    before, after = (evaluate(m, held_out)["cd_median_counts"] for m in (base, adapted))
    assert after < before / 3
    assert adapted.errors["before_transfer"]["cd_median_counts"] == pytest.approx(before)
    assert adapted.errors["held_out"]["cd_median_counts"] == pytest.approx(after)
    assert (base.physics, adapted.physics) == ("euler", "rans")
    frozen = [name for name in base.network.weights if name != "uncertainty"]
    assert all(torch.equal(base.network.weights[n], adapted.network.weights[n]) for n in frozen)

    save_model(adapted, tmp_path / "mine.safetensors")
    loaded = load_model("mine.safetensors")
    assert evaluate(loaded, held_out) == evaluate(adapted, held_out)
    assert loaded.domain == adapted.domain


def test_coarser_meshes_support_the_finest_but_other_recipes_are_refused(cases):
    examples = Examples.select(cases, "rans", "train")
    assert examples.recipe == "su2-rans-standard-v1"
    assert ((examples.coarseness() > 0) == (examples.recipes != examples.recipe)).all()
    assert 0 < len(examples.finest()) < len(examples)
    with pytest.raises(InputError, match="mix recipes"):
        Examples.select(
            [*cases, replace(cases[0], recipe=Recipe("su2-euler-coarse-v2"))], "euler", "train"
        )


def test_calibration_covers_nine_new_errors_in_ten_and_follows_the_spread():
    random = np.random.default_rng(0)
    network = load_model(OF_FORMAT_1).in_numpy
    spread = random.lognormal(size=(4400, 1))
    variances = spread**2 * random.chisquare(3, size=(4400, network.columns.size))
    errors = 0.01 * spread * random.laplace(size=(4400, network.columns.size))
    outputs, truth = (network.columns.split(1 + k * errors[:400]) for k in (0, 1))
    terms = np.column_stack([variances[:400, :3], variances[:400, 3:].sum(axis=1)])
    weights = calibrate(network, outputs | {"variances": terms}, truth)["uncertainty"]
    covered = np.abs(errors[400:, :3]) < np.sqrt(variances[400:] @ weights[:-1] + weights[-1])
    for half in (spread[400:, 0] < 1, spread[400:, 0] > 1):
        assert covered[half].mean(axis=0) == pytest.approx(0.9, abs=0.04)


def test_calibration_widens_the_intervals_of_separated_flow_alone():
    random, network = np.random.default_rng(0), load_model().in_numpy
    outputs = dict.fromkeys(network.columns.scalars, np.ones(2000))
    outputs["separation"] = np.repeat([0.0, 0.6], 1000)
    errors = np.repeat([0.01, 0.04], 1000) * random.normal(size=2000)
    truth = {name: values + errors for name, values in outputs.items()}
    terms = np.ones((2000, len(outputs) + 1))
    weights = calibrate(network, outputs | {"variances": terms}, truth)
    assert weights["widening"] == pytest.approx(3, abs=0.4)
    assert weights["uncertainty"].sum(axis=0) ** 0.5 == pytest.approx(0.01645, rel=0.1)


def test_cases_of_one_shape_share_a_fold(cases):
    examples = Examples.select(cases, "rans", "validation")
    repeated = examples[np.repeat(np.arange(10), 3)].folds(5).reshape(10, 3)
    assert (repeated == repeated[:, :1]).all()
    assert np.bincount(repeated[:, 0]).tolist() == [2] * 5
    assert np.bincount(examples[np.zeros(10, int)].folds(5)).tolist() == [2] * 5


def test_train_transfer_and_evaluate_commands(cli, cases, tmp_path):
    for case in cases:
        if case.index < 25:
            folder = tmp_path / "data" / case.campaign
            folder.mkdir(parents=True, exist_ok=True)
            CaseWriter(folder).add(case)
    Path("quick.toml").write_text("steps = 30\nwidth = 16")
    cli("train data --settings quick.toml --out base.safetensors")
    line = "transfer data --model base.safetensors --recipe quick.toml --out mine.safetensors"
    shown = json.loads(cli(line, "--json"))["after"]
    measured = json.loads(cli("evaluate data --model mine.safetensors --split validation --json"))
    assert {name: measured[name] for name in shown} == pytest.approx(shown)
    assert "--overwrite" in cli(line, fails=True)
    assert "--split" in cli("evaluate data", fails=True)


def write_table(cases, change):
    """The stored cases as another solver's, whose coefficients are ``change`` of SU2's."""
    lines = ["airfoil,mach,alpha,reynolds,cl,cd,cm"]
    for case in cases:
        Airfoil(np.column_stack([case.x, case.y])).save(f"{case.index}.dat")
        values = case.mach, case.alpha, case.reynolds, *change(case)
        lines.append(",".join([f"{case.index}.dat", *map(str, values)]))
    Path("results.csv").write_text("\n".join(lines))


@pytest.fixture
def cruise(cases):
    chosen = [c for c in cases if c.campaign == "rans-validation" and not c.failure]
    return [case for case in chosen if case.mach > 0.55][:30]


def test_the_shipped_model_adapts_to_a_table_and_keeps_to_its_range(cli, cruise, rae):
    write_table(cruise, lambda case: (1.06 * case.cl + 0.02, case.cd + 0.0015, case.cm - 0.01))
    shown = json.loads(cli("transfer results.csv --out mine.safetensors --json"))
    assert shown["after"]["cases"] == len(cruise)
    assert shown["after"]["cd_median_counts"] < shown["before"]["cd_median_counts"] / 3
    assert shown["after"]["cl_mean"] < shown["before"]["cl_mean"] / 2
    assert shown["worse"] == []

    mine, shipped = (load_model(name) for name in ("mine.safetensors", "default"))
    before, after = (model.predict(rae, 0.68, 1.0, 1e7) for model in (shipped, mine))
    assert after.cd - before.cd == pytest.approx(0.0015, abs=0.0005)
    assert np.abs(after.cp - before.cp).mean() < 0.1
    with pytest.raises(OutsideDomainError, match="Mach"):
        mine.predict(rae, 0.3, 1.0, 1e7)


def test_a_transfer_that_harms_is_seen(cli, cruise):
    random = np.random.default_rng(0)
    write_table(cruise, lambda case: (case.cl + random.normal(0, 0.05), case.cd, case.cm))
    Path("overfit.toml").write_text("steps = 150\nweight_decay = 0\nlearning_rate = 0.02")
    line = "transfer results.csv --recipe overfit.toml --out mine.safetensors --json"
    assert "Cl" in json.loads(cli(line))["worse"]


def long_table(rows):
    alphas = np.linspace(0, 3, rows)
    lines = [
        f"naca24{10 + n % 7},0.5,{alpha},6e6,{0.25 + 0.13 * alpha},0.009,-0.05"
        for n, alpha in enumerate(alphas)
    ]
    Path("long.csv").write_text("\n".join(["airfoil,mach,alpha,reynolds,cl,cd,cm", *lines]))
    return Examples.for_training(read_table(Path("long.csv")), "rans")


def test_a_long_table_takes_little_more_memory_than_its_rows(monkeypatch):
    monkeypatch.setattr(examples_module, "ROWS_AT_ONCE", 100)
    model, rows = load_model(), 4000
    tracemalloc.start()
    try:
        transfer(model, *long_table(rows), AdapterSettings(steps=2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10_000 * rows  # a row's inputs and outputs take 3,100 bytes


def test_the_size_of_a_block_changes_no_result(monkeypatch):
    model, data, recipe = load_model(), long_table(100), AdapterSettings(steps=5)
    whole = transfer(model, *data, recipe)
    monkeypatch.setattr(examples_module, "ROWS_AT_ONCE", 7)
    in_blocks = transfer(model, *data, recipe)
    for name in ("before_transfer", "held_out"):
        assert in_blocks.errors[name] == pytest.approx(whole.errors[name], rel=1e-4)
    assert evaluate(in_blocks, data[0]) == pytest.approx(evaluate(whole, data[0]), rel=1e-3)
