"""The shipped model `wide`: what it answers, and how rightly."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from omsurrogate import Airfoil, Builtin, Flow, cl_max, load_model
from omsurrogate.data.store import read_cases
from omsurrogate.data.table import read_table
from omsurrogate.errors import OutsideDomainError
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
def wide():
    return load_model("wide")


def inside(model, name, mach, alpha, reynolds):
    flows = zip(
        ("mach", "alpha", "reynolds"), np.broadcast_arrays(mach, alpha, reynolds), strict=True
    )
    found = Response(model, [Airfoil.load(name).section], {k: v.astype(float) for k, v in flows})
    return model.domain.margins(found.quantities).min(axis=1) >= 0


def test_in_cruise_it_has_less_error_than_the_default(wide):
    cruise = Examples.select(read_cases(DATA / "rans-validation"), "rans", "validation")
    ours, default = (evaluate(model, cruise) for model in (wide, load_model()))
    for name in ("cd_median_counts", "cd_mean_counts", "cl_mean"):
        assert ours[name] < 0.6 * default[name]
    assert ours["outside_domain"] == 0


def test_it_answers_ordinary_questions(wide):
    flows = np.array(list(product([0.1, 0.3, 0.5], [-2, 0, 3, 5], [1e6, 6e6, 5e7]))).T
    assert np.mean([inside(wide, name, *flows) for name in NAMES]) > 0.95


@pytest.mark.parametrize("name", NAMES)
def test_its_limits_admit_one_range_of_alpha_and_of_mach(wide, name):
    """Those on uncertainty may still leave a short gap close to stall."""
    sure = replace(wide, domain=wide.domain.however_uncertain())
    sweeps = [(mach, np.arange(-60, 60, 0.5)) for mach in (0.1, 0.4, 0.6)]
    for mach, alpha in [*sweeps, (np.arange(0.05, 0.995, 0.01), 1.0)]:
        answered = inside(sure, name, mach, alpha, 6e6)
        assert not answered[-1]
        assert (np.diff(np.flatnonzero(answered)) == 1).all()


def test_far_past_stall_it_refuses_and_says_why(wide, cli):
    with pytest.raises(OutsideDomainError, match="degrees too far into stall or buffet"):
        wide.predict(Airfoil.load("naca0012"), 0.7, 10.0, 6e6)
    line = "analyze naca0021 --mach 0.1 --reynolds 1e6 --alpha 4"
    assert "--model wide" in cli(line, fails=True)
    assert "not verified" in cli(line, "--model", "wide")


def test_its_clmax_is_the_solvers(wide):
    airfoil = Airfoil.load("naca4418")
    found = cl_max(wide, airfoil, 0.15, 3e6)
    assert Builtin().solve(airfoil, Flow(0.15, found.alpha, 3e6)).cl == pytest.approx(
        found.value, abs=0.03
    )


def test_adapted_to_a_table_it_keeps_the_outputs_that_the_table_lacks(wide, rae):
    flows = list(product([0.3, 0.5], [-4, -2, 0, 2, 4, 6]))
    before = wide.predict(rae, *np.transpose(flows), 6e6)
    rows = zip(flows, before.cl, before.cd + 0.001, before.cm, strict=True)
    lines = [f"rae2822,{mach},{alpha},6e6,{cl},{cd},{cm}" for (mach, alpha), cl, cd, cm in rows]
    Path("mine.csv").write_text("\n".join(["airfoil,mach,alpha,reynolds,cl,cd,cm", *lines]))
    cases = Examples.for_training(read_table("mine.csv"), "rans")
    after = transfer(wide, *cases, AdapterSettings(steps=150)).predict(
        rae, *np.transpose(flows), 6e6
    )
    assert after.cd - before.cd == pytest.approx(0.001, abs=2e-4)
    assert after.cd_friction == pytest.approx(before.cd_friction, abs=2e-4)
    assert after.cd_friction_uncertainty == pytest.approx(before.cd_friction_uncertainty, abs=3e-4)
