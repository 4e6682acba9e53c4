"""The model's adapter for transition."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
from fakes import RELEASED
from hypothesis import given
from hypothesis import strategies as st
from openmdao.utils.assert_utils import assert_check_totals

from omsurrogate import Airfoil, FFDGeometry, Flow, SurrogateAero, load_model
from omsurrogate.cfd.variables import CP_X
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import save_model
from omsurrogate.surrogate.metrics import evaluate
from omsurrogate.surrogate.settings import AdapterSettings
from omsurrogate.surrogate.training import transfer

DATA = Path(__file__).parents[1] / "data"
QUICK = AdapterSettings(transition=True, steps=60, width=16, modes=4, batch=32)


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def nlf():
    return Airfoil.load("nlf416")


@pytest.fixture(scope="module")
def validation():
    cases = read_cases(DATA / "laminar-validation")
    return Examples.select(cases, "rans", "validation", transition=True)


def run(**options):
    prob = om.Problem()
    prob.model.add_subsystem("aero", SurrogateAero(**options), promotes=["*"])
    prob.setup().run_model()
    return prob


def test_it_follows_the_solver_on_sections_that_it_has_not_seen(model, validation):
    found = evaluate(model, validation)
    assert found["cd_median_percent"] < 1.5
    assert found["xtr_upper_mean"] < 0.025 and found["xtr_lower_mean"] < 0.025
    assert found["cd_covered_percent"] > 85
    assert sum(n for name, n in model.trained_on.items() if "transition" in name) >= 12_000


def test_the_nlf_section_has_the_drag_of_its_tunnel_and_friction_that_rises_at_the_onset(
    model, nlf
):
    """NASA measured 59 counts at Cl 0.49."""
    found = model.predict(nlf, 0.1, model.alpha_for(nlf, 0.1, 0.49, 4e6, "free"), 4e6, "free")
    assert (found.cl, found.cd) == pytest.approx((0.49, 59e-4), rel=0.05)
    ahead, behind = np.interp(
        found.xtr_upper + np.array([-0.1, 0.1]), CP_X[64::-1], found.cf[64::-1]
    )
    assert 0 < 3 * ahead < behind


def test_turbulent_answers_are_those_of_a_model_without_it(model, rae):
    without = replace(model, laminar=None, domain=replace(model.domain, laminar=None))
    ours, theirs = (run(airfoil=rae, model=one, mach=0.72, alpha=2) for one in (model, without))
    for name in ("cl", "cd", "cp", "cf", "cd_uncertainty", "domain_margin"):
        assert np.array_equal(ours[name], theirs[name])
    assert ours["xtr_upper"] == ours["xtr_lower_uncertainty"] == 0
    barely = model.predict(rae, 0.72, 2, 1e7, transition=1e-9)
    assert barely.cd == pytest.approx(ours["cd"].item(), abs=1e-6)


@pytest.mark.parametrize("given", ["alpha", "cl"])
def test_each_node_has_its_own_transition(nlf, given):
    kinds = {"transition": ["free", "turbulent", (0.05, 1), "free"], "ncrit": [9, 9, 9, 5]}
    shared = {"airfoil": nlf, "mach": 0.2, "reynolds": 4e6, "given": given}
    together = run(num_nodes=4, **kinds, **shared)
    for node, (transition, ncrit) in enumerate(zip(*kinds.values(), strict=True)):
        alone = run(transition=transition, ncrit=ncrit, **shared)
        for name in ("cd", "cp", "xtr_lower", "cd_uncertainty", "domain_margin"):
            assert together[name][node] == pytest.approx(alone[name].squeeze(), abs=1e-8)
    free, turbulent, upper, noisy = together["cd"]
    assert free < noisy < upper < turbulent
    assert together["xtr_upper"][2] == pytest.approx(0.05)


def test_totals_of_mixed_nodes_match_differences(rae):
    prob = om.Problem()
    prob.model.add_subsystem("geometry", FFDGeometry(airfoil=rae, cage=(4, 2)), promotes=["*"])
    aero = SurrogateAero(num_nodes=3, given="cl", mach=0.68, transition=["free", 0, "0,0.3"])
    prob.model.add_subsystem("aero", aero, promotes=["*"])
    prob.setup().run_model()
    of, wrt = ["cd", "xtr_upper", "domain_margin"], ["shape", "mach", "cl"]
    found = prob.check_totals(of, wrt, form="central", step=1e-6, out_stream=None)
    assert_check_totals(found, atol=1e-6, rtol=1e-4)


@given(st.floats(-3, 3), st.floats(0.01, 1), st.floats(0.01, 1))
def test_an_inverted_section_swaps_its_trips_and_its_onsets(model, nlf, alpha, upper, lower):
    one = model.predict(nlf, 0.3, alpha, 5e6, (upper, lower))
    other = model.predict(Airfoil(nlf.coords[::-1] * [1, -1]), 0.3, -alpha, 5e6, (lower, upper))
    assert max(one.xtr_upper - upper, one.xtr_lower - lower) < 1e-12
    for ours, theirs in [("cd", "cd"), ("xtr_upper", "xtr_lower"), ("xtr_lower", "xtr_upper")]:
        for suffix in ("", "_uncertainty"):
            assert getattr(one, ours + suffix) == pytest.approx(getattr(other, theirs + suffix))


def test_a_large_batch_and_a_list_of_flows_give_what_single_flows_do(model, nlf):
    ncrit = np.linspace(4, 12, 1001)
    batch = pickle.loads(pickle.dumps(model)).predict(nlf, 0.05, 1, 6e6, "free", ncrit)
    flows = [Flow(0.05, 1, 6e6, "free", one) for one in ncrit[::500]]
    listed, slopes = model.derivatives(nlf, [*flows, Flow(0.05, 1, 6e6)])
    assert batch.cd[::500] == pytest.approx(listed.cd[:3], abs=2e-6)
    assert batch.cp[::500] == pytest.approx(listed.cp[:3], abs=1e-3)
    assert list(np.sign(slopes["xtr_upper"].alpha)) == [-1, -1, -1, 0]


@pytest.mark.parametrize(
    "flow, words",
    [((2, 5e5, "free"), "Reynolds"), ((2, 4e6, "free", 2), "ncrit"), ((15, 4e6, 0.05), "Alpha")],
)
def test_its_domain_is_narrower_than_the_turbulent_one(model, nlf, flow, words):
    assert model.predict(nlf, 0.2, *flow[:2]).cd > 0
    with pytest.raises(OutsideDomainError, match=f"{words}.* with transition.*--solver builtin"):
        model.predict(nlf, 0.2, *flow)


@pytest.mark.parametrize("ncrit", [0, [9, -1], np.nan])
def test_what_is_no_ncrit_is_refused(model, nlf, ncrit):
    with pytest.raises(InputError, match="Give 1 to 20"):
        model.predict(nlf, 0.2, 1, 4e6, "free", ncrit)


def test_the_commands_predict_with_it_and_say_so(command):
    flow = "nlf416 --mach 0.1 --reynolds 4e6 --transition free --ncrit 7"
    found = json.loads(command(f"analyze {flow} --cl 0.5 --json"))
    assert (found["verified"], found["transition"], found["ncrit"]) == (False, "free", 7)
    text = command(f"polar {flow} --cl 0.4,0.5")
    assert "ncrit 7, not verified" in " ".join(text.split()) and f"{found['xtr_lower']:.3f}" in text
    assert (
        json.loads(command("analyze nlf416 --mach 0.1 --reynolds 4e6 --cl 0.5 --json"))[
            "transition"
        ]
        == "turbulent"
    )


def test_an_adapter_is_fitted_stored_and_dropped_by_a_turbulent_one(model, validation, rae):
    turbulent = Examples.select(read_cases(DATA / "rans-validation"), "rans", "validation")
    plain = transfer(model, turbulent[:60], turbulent[60:], AdapterSettings(steps=5, width=8))
    assert plain.laminar is None and not any("transition" in name for name in plain.trained_on)

    save_model(transfer(plain, validation[40:], validation[:40], QUICK), "mine.safetensors")
    mine = load_model("mine.safetensors")
    before, after = (mine.errors[f"{k}_with_transition"] for k in ("before_transfer", "held_out"))
    assert after["cd_median_counts"] < before["cd_median_counts"] / 2
    assert evaluate(mine, validation[:40])["cd_mean_counts"] == pytest.approx(
        after["cd_mean_counts"], rel=0.2
    )
    assert mine.predict(rae, 0.7, 1, 1e7).cd == plain.predict(rae, 0.7, 1, 1e7).cd
    with pytest.raises(InputError, match="same `transition`"):
        transfer(plain, turbulent, turbulent, QUICK)
    with pytest.raises(InputError, match="predicts `cf`"):
        transfer(load_model(RELEASED), validation, validation, QUICK)
