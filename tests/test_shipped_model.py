"""The shipped model: what it answers, and how rightly."""

import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from omsurrogate import Airfoil, Builtin, Flow, cl_max, load_model
from omsurrogate.data.store import read_cases
from omsurrogate.data.table import read_table
from omsurrogate.errors import OutsideDomainError
from omsurrogate.surrogate.domain import _QUANTITIES, limited
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.metrics import evaluate
from omsurrogate.surrogate.response import Response
from omsurrogate.surrogate.settings import AdapterSettings
from omsurrogate.surrogate.training import transfer

DATA = Path(__file__).parents[1] / "data"
NAMES = [
    "naca0006",
    "naca0012",
    "naca0018",
    "naca2412",
    "naca4421",
    "naca23015",
    "clarky",
    "sc20712",
]


@pytest.fixture(scope="module")
def model():
    return load_model()


def inside(model, name, mach, alpha, reynolds):
    flows = zip(
        ("mach", "alpha", "reynolds"), np.broadcast_arrays(mach, alpha, reynolds), strict=True
    )
    found = Response(model, [Airfoil.load(name).section], {k: v.astype(float) for k, v in flows})
    return model.domain.margins(found.quantities).min(axis=1) >= 0


@pytest.mark.parametrize(("campaign", "counts"), [("rans", 0.6), ("rans-wide", 0.7)])
def test_its_errors_on_the_validation_cases_are_small(model, campaign, counts):
    cases = Examples.select(read_cases(DATA / f"{campaign}-validation"), "rans", "validation")
    found = evaluate(model, cases.attached(0.1))
    assert found["cd_median_counts"] < counts
    assert found["cp_rmse_median"] < 0.02
    assert found["cd_covered_percent"] > 85


def test_it_has_the_test_errors_that_its_file_states(model):
    cases = Examples.select(read_cases(DATA / "rans-test"), "rans", "test")
    assert evaluate(model, cases) == pytest.approx(model.errors["test"], rel=1e-3)


def test_distributions_that_are_read_later_are_those_of_the_flows_asked_about(model, rae):
    alpha = np.linspace(-3, 3, 7)
    found = model.predict(rae, 0.7, alpha, 6e6)
    whole, _ = model.derivatives(rae, [Flow(0.7, one, 6e6) for one in alpha])
    alpha[:] = 0
    assert "cp" not in vars(found)
    for name in (*model.outputs, "cd_uncertainty"):
        assert getattr(pickle.loads(pickle.dumps(found)), name) == pytest.approx(
            getattr(whole, name)
        )
    assert pickle.loads(pickle.dumps(model)).predict(rae, 0.7, 0.0, 6e6).cd == pytest.approx(
        found.cd[3]
    )
    assert not hasattr(found, "xyz")


def test_a_section_upside_down_gives_the_mirrored_answer(model, rae):
    alpha, turned = np.array([-2.2, -2.0, 2.0]), Airfoil(rae.coords[::-1] * [1, -1])
    one, other = model.predict(rae, 0.7, alpha, 6e6), model.predict(turned, 0.7, -alpha, 6e6)
    assert np.array([-other.cl, other.cd]) == pytest.approx(np.array([one.cl, one.cd]), abs=1e-9)
    assert other.cp[:, ::-1] == pytest.approx(one.cp, abs=1e-7)


def test_it_answers_ordinary_questions(model):
    flows = np.array(list(product([0.1, 0.3, 0.5], [-2, 0, 3, 5], [1e6, 6e6, 5e7]))).T
    assert np.mean([inside(model, name, *flows) for name in NAMES]) > 0.95


@pytest.mark.parametrize("name", NAMES)
def test_it_answers_one_range_of_alpha_and_of_mach(model, name):
    sweeps = [(mach, np.arange(-60, 60, 0.5)) for mach in (0.1, 0.4, 0.6)]
    for mach, alpha in [*sweeps, (np.arange(0.05, 0.995, 0.01), 1.0)]:
        answered = inside(model, name, mach, alpha, 6e6)
        assert not answered[-1]
        assert (np.diff(np.flatnonzero(answered)) == 1).all()


def test_far_past_stall_it_refuses_and_says_why(model, cli):
    with pytest.raises(OutsideDomainError, match="degrees too far into stall or buffet"):
        model.predict(Airfoil.load("naca0012"), 0.7, 10.0, 6e6)
    line = "analyze naca0021 --mach 0.1 --reynolds 1e6 --alpha 4"
    assert "not verified" in cli(line)
    assert "--solver builtin" in cli(line + "0", fails=True)


@pytest.mark.parametrize(("counts", "is_answered"), [(5, False), (90, False), (600, True)])
def test_separation_excuses_a_wide_interval_only_with_its_drag(model, counts, is_answered):
    known = dict.fromkeys(_QUANTITIES, np.float64(0))
    outputs = {"cd": np.float64(counts * 1e-4), "separation": np.float64(0.6)}
    spread = dict(zip(("cl", "cd", "cm"), np.array([0.3, 1e-4, 0.001]), strict=True))
    cl_uncertainty = limited(known, outputs, spread)[-3]
    assert (cl_uncertainty < model.domain.limits["cl_uncertainty"][1]) == is_answered


def test_its_clmax_is_the_solvers(model):
    airfoil = Airfoil.load("naca4418")
    found = cl_max(model, airfoil, 0.15, 3e6)
    assert Builtin().solve(airfoil, Flow(0.15, found.alpha, 3e6)).cl == pytest.approx(
        found.value, abs=0.03
    )


def test_a_fine_cage_does_not_fool_an_unverified_search(command):
    point = "--mach 0.72 --reynolds 1e7 --cl 0.5 --json"
    promised = json.loads(
        command(f"optimize naca2412 {point} --columns 40 --verify none --out run")
    )
    solved = json.loads(command(f"analyze run/optimized.dat {point} --solver builtin"))
    assert solved["cd"] == pytest.approx(promised["optimum"]["cd"], abs=2e-4)
    assert solved["cd"] < 88e-4


def test_adapted_to_a_table_it_keeps_the_outputs_that_the_table_lacks(model, rae):
    flows = list(product([0.3, 0.5], [-4, -2, 0, 2, 4, 6]))
    before = model.predict(rae, *np.transpose(flows), 6e6)
    rows = zip(flows, before.cl, before.cd + 0.001, before.cm, strict=True)
    lines = [f"rae2822,{mach},{alpha},6e6,{cl},{cd},{cm}" for (mach, alpha), cl, cd, cm in rows]
    Path("mine.csv").write_text("\n".join(["airfoil,mach,alpha,reynolds,cl,cd,cm", *lines]))
    cases = Examples.for_training(read_table("mine.csv"), "rans")
    after = transfer(model, *cases, AdapterSettings(steps=150)).predict(
        rae, *np.transpose(flows), 6e6
    )
    assert after.cd - before.cd == pytest.approx(0.001, abs=2e-4)
    assert after.cd_friction == pytest.approx(before.cd_friction, abs=2e-4)
    assert after.cd_friction_uncertainty == pytest.approx(before.cd_friction_uncertainty, abs=3e-4)
