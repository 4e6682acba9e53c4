"""An output that a model lacks needs only its name in the training settings."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
import safetensors.torch
from fakes import SkewedSolver
from test_components import assert_derivatives_match

from omsurrogate import Airfoil, Builtin, FFDGeometry, SurrogateAero, VerifiedDriver, load_model
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.settings import AdapterSettings
from omsurrogate.surrogate.training import transfer

DATA = Path(__file__).parents[1] / "data"
BASIC = Path(__file__).parent / "model_of_format_1"
FURTHER = ("cd_friction", "separation", "cf")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for part in sorted((DATA / "rans-cruise").glob("part-*"))[:3]:
        (folder / part.name).write_bytes(part.read_bytes())
    return Examples.select(read_cases(folder), "rans", "train")


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    settings = AdapterSettings(steps=600, outputs=FURTHER)
    path = tmp_path_factory.mktemp("model") / "further.safetensors"
    save_model(
        transfer(load_model(BASIC / "model.safetensors"), examples[100:], examples[:100], settings),
        path,
    )
    return load_model(path)


def test_they_are_learned_stored_and_predicted(model, examples, rae):
    assert model.outputs == ("cl", "cd", "cm", "cp", *FURTHER)
    errors = model.errors["held_out"]
    assert errors["cd_friction_mean"] < 0.2 * examples.outputs["cd_friction"].std()
    assert errors["cf_rmse_median"] < 0.2 * examples.outputs["cf"].std()
    found = model.predict(rae, 0.7, [0.0, 1.0], 6e6)
    assert found.cf.shape == (2, 129)
    assert ((found.cd_friction > 0.004) & (found.cd_friction < found.cd)).all()
    assert (found.separation_uncertainty > 0).all()


def test_the_command_shows_the_error_of_an_output_that_it_adds(command):
    shutil.copytree(DATA / "rans-train", "cases")
    Path("more.toml").write_text('steps = 5\noutputs = ["separation"]')
    shown = command(
        "transfer cases --settings more.toml --out new.safetensors --model",
        BASIC / "model.safetensors",
    )
    assert re.search(r"separation_mean +none -> 0\.", shown)


def friction_limited(model, driver=None):
    prob = om.Problem(driver=driver)
    prob.model.add_subsystem("ffd", FFDGeometry(airfoil=Airfoil.load("rae2822")), promotes=["*"])
    prob.model.add_subsystem("aero", SurrogateAero(model=model, mach=0.6, alpha=1), promotes=["*"])
    prob.model.add_design_var("alpha", lower=0, upper=3)
    prob.model.add_design_var("reynolds", lower=4e6, upper=2e7, ref=1e7)
    prob.model.add_objective("reynolds", ref=1e7)
    prob.model.add_constraint("cd_friction", upper=0.0058, ref=0.001)
    prob.model.add_constraint("cl", equals=0.5)
    return prob.setup()


def test_the_component_has_them_with_derivatives(model):
    prob = friction_limited(model)
    prob.run_model()
    assert_derivatives_match(prob, list(FURTHER), {"shape": 1e-6, "alpha": 1e-5})


def test_the_driver_verifies_them_or_says_that_its_solver_cannot(model):
    prob = friction_limited(model, VerifiedDriver(solver=Builtin(mesh="coarse")))
    prob.run_driver()
    solved = prob.driver.outcome.best.solutions["aero"]
    assert 0.0057 < solved.cd_friction <= 0.0058
    for name in FURTHER:
        assert prob[name] == pytest.approx(getattr(solved, name), abs=1e-12)
    with pytest.raises(InputError, match="`cd_friction`, which this solver cannot verify"):
        friction_limited(model, VerifiedDriver(solver=SkewedSolver())).run_driver()


def test_an_unknown_or_missing_output_is_named():
    with pytest.raises(InputError, match="no output 'drag'"):
        AdapterSettings(outputs=["drag"])
    without_cf = Examples.select(read_cases(DATA / "rans-validation"), "rans", "validation")
    with pytest.raises(InputError, match="No training case has `cf`"):
        transfer(load_model(), without_cf, without_cf, AdapterSettings(outputs=["cf"]))


def test_a_file_lists_its_variables_and_one_with_others_is_refused(model):
    with safetensors.safe_open(model.name, "pt") as file:
        metadata = file.metadata()
    description = json.loads(metadata["omsurrogate.description"])
    assert description["outputs"] == list(model.outputs)
    description["inputs"].append("ncrit")
    metadata["omsurrogate.description"] = json.dumps(description)
    safetensors.torch.save_file(
        safetensors.torch.load_file(model.name), "later.safetensors", metadata
    )
    with pytest.raises(InputError, match=r"ncrit.*Upgrade omsurrogate"):
        load_model("later.safetensors")


def test_a_model_of_format_1_predicts_what_its_release_did(rae):
    found = load_model(BASIC / "model.safetensors").predict(rae, 0.6, 1.0, 1e7)
    for name, value in json.loads((BASIC / "prediction.json").read_text()).items():
        assert np.ravel(getattr(found, name))[::16].tolist() == pytest.approx(value, rel=1e-10)
