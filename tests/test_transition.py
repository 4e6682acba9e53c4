"""Free and forced transition: the laminar layer, the solver, and all that must tell flows apart."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import openmdao.api as om
import pytest
from fakes import SkewedSolver
from hypothesis import given
from hypothesis import strategies as st

from omsurrogate import (
    SU2,
    ADflow,
    Airfoil,
    Builtin,
    Flow,
    Ledger,
    RANSAero,
    SurrogateAero,
    load_model,
    trim,
)
from omsurrogate.cfd.builtin import levels
from omsurrogate.cfd.builtin.kernels.laminar import RAMP, onset
from omsurrogate.data.plan import read_plan
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.surrogate.examples import Examples

FREE = Flow(0.1, 0.0, 4e6, "free")
COARSE = Builtin(mesh="coarse")
PLAN = """
[sections]
train = ["naca2412", "nlf416"]

[[campaign]]
name = "mine"
mesh = "coarse"
mach = [0.2, 0.4]
drag_rise_share = 0
cl = [0.2, 0.5]
ncrit = [5, 11]
count = 2
seed = 1
"""


@pytest.fixture(scope="module")
def nlf():
    return Airfoil.load("nlf416")


@pytest.fixture(scope="module")
def clean(nlf):
    return Builtin().solve(nlf, FREE)


def onset_in(speed, reynolds, ncrit=9.0, mach=0.05):
    """Of a layer that starts at a stagnation point, and then has this speed along x."""
    x = np.linspace(0, 1, 400) ** 2
    edge = mach * speed(x) * np.tanh(x / 1e-4)
    pressure = (1 + 0.2 * (mach**2 - edge**2)) ** 3.5 / 1.4
    return onset(pressure, np.diff(x), x, mach, reynolds, ncrit)


def test_a_flat_plate_turns_turbulent_at_the_known_reynolds_number():
    """Schubauer and Skramstad's quiet tunnel has 2.8 to 3.9 million."""
    assert 2.8e6 < 1e7 * onset_in(np.ones_like, 1e7) < 4.2e6
    assert onset_in(np.ones_like, 1e6) == pytest.approx(1)


def test_a_falling_pressure_delays_the_onset_and_separation_brings_it_on():
    assert onset_in(lambda x: 1 + 0.2 * x, 1e7) > onset_in(np.ones_like, 1e7) + 0.2
    # Howarth's retarded flow separates at 0.12 of its length, which here is at x = 0.24.
    assert onset_in(lambda x: 1 - x / 2, 1e6, ncrit=20.0) == pytest.approx(0.27, abs=0.05)


@given(st.floats(-0.3, 0.3), st.floats(6, 7.5), st.floats(2, 12))
def test_the_onset_moves_aft_with_ncrit_and_has_no_jumps(slope, size, ncrit):
    places = [onset_in(lambda x: 1 + slope * x, 10**size, ncrit + d) for d in (0, 0.001, 1)]
    assert places == sorted(places) and places[1] - places[0] < 1e-3


def test_the_nlf_section_has_the_drag_of_its_tunnel(nlf, clean):
    """NASA measured 59 counts at Cl 0.49. XFOIL's onsets there are 0.427 and 0.622."""
    assert (clean.cl, clean.cd) == pytest.approx((0.49, 59e-4), rel=0.04)
    assert (clean.xtr_upper, clean.xtr_lower) == pytest.approx((0.427, 0.622), abs=0.04)
    turbulent = Builtin().solve(nlf, replace(FREE, transition="turbulent"))
    assert turbulent.cd == pytest.approx(98.4e-4, abs=1e-5)
    assert turbulent.xtr_upper == turbulent.xtr_lower == 0


@pytest.mark.parametrize("mach, counts", [(0.482, 61.2), (0.64, 63.3), (0.695, 62.5)])
def test_the_naca_0012_keeps_the_drag_of_its_tunnel_up_to_sonic_flow(mach, counts):
    """Harris measured these, in NASA TM-81927."""
    found = Builtin().solve(Airfoil.load("naca0012"), Flow(mach, 0, 3e6, "free"))
    assert found.cd == pytest.approx(counts * 1e-4, rel=0.04)


def test_the_onset_lags_in_nearly_sonic_flow_but_not_into_a_shock():
    def lag(speed):
        fast, slow = (onset_in(speed, 1e7, 4.0, mach) for mach in (1.0, 0.5))
        return fast - slow

    def past_a_shock(x):
        return 1.1 - 0.15 * np.tanh((x - 0.08) / 0.002)

    assert lag(np.ones_like) > 0.9 * RAMP
    assert abs(lag(past_a_shock)) < 0.1 * RAMP


def test_a_trip_acts_only_ahead_of_the_free_onset_and_on_its_own_surface(nlf):
    free, late, upper, noisy = (
        COARSE.solve(nlf, replace(FREE, **change))
        for change in ({}, {"transition": 0.9}, {"transition": "0.1,1"}, {"ncrit": 3})
    )
    assert late.cd == pytest.approx(free.cd, abs=1e-7)
    assert (upper.xtr_upper, upper.xtr_lower) == pytest.approx((0.1, free.xtr_lower), abs=5e-3)
    assert upper.cd > free.cd + 15e-4
    assert noisy.xtr_upper < free.xtr_upper - 0.02 and noisy.cd > free.cd


@pytest.mark.parametrize(
    "name, flow", [("nlf416", FREE), ("rae2822", Flow(0.7, 1, 6e6, "free", 7))]
)
def test_the_adjoint_follows_the_onsets(name, flow, monkeypatch):
    """The drags differ by a hundredth of a count, so the flows are converged further than usual."""
    monkeypatch.setattr(levels, "FINAL", levels.FINAL._replace(norm=levels.POLISHED.norm))
    airfoil = Airfoil.load(name)
    bump = 1e-5 * np.outer(np.sin(3 * np.pi * airfoil.coords[:, 0]), [0, 1])
    steps = {"mach": 1e-4, "alpha": 1e-2 if flow.mach < 0.5 else 2e-3, "reynolds": -1e4}
    solution, ends = COARSE.solve(airfoil, flow), []
    for way in (1, -1):
        moved = replace(flow, **{key: getattr(flow, key) + way * h for key, h in steps.items()})
        ends.append(COARSE.solve(Airfoil(airfoil.coords + way * bump), moved))
    for output in ("cd", "xtr_upper", "xtr_lower"):
        slopes = COARSE.gradient(solution, output)
        change = np.vdot(slopes.coords, bump) + sum(getattr(slopes, k) * steps[k] for k in steps)
        difference = (getattr(ends[0], output) - getattr(ends[1], output)) / 2
        assert change == pytest.approx(difference, rel=0.01)


def test_a_lift_is_held_with_transition(nlf, clean):
    found = trim(Builtin(), nlf, replace(FREE, alpha=1.0), clean.cl)
    assert found.flow.transition == "free" and found.cd == pytest.approx(clean.cd, abs=2e-6)


@pytest.mark.parametrize(
    "given, text",
    [(" Free", "free"), (1, "free"), ("0,0", "turbulent"), ("5%", "0.05"), ([0.05, 0.05], "0.05")]
    + [(given, "0.05,0.3") for given in ("0.05, 0.3", ".05 .3", (0.05, 0.3), "5%;30%")],
)
def test_each_spelling_is_one_flow(given, text):
    flow = Flow(0.3, 1, 1e6, given)
    assert flow.transition == text and Flow.of(flow.inputs) == flow


@pytest.mark.parametrize("given", ["laminar", "", 5, -0.1, "0,05,0,3", "0,05", "nan", None, True])
def test_what_is_no_transition_is_refused(given):
    with pytest.raises(InputError, match="Give turbulent, free"):
        Flow(0.3, 1, 1e6, given)


@pytest.mark.parametrize("solver", [SU2(), ADflow(), Builtin("euler"), Ledger(SkewedSolver())])
def test_a_solver_with_no_transition_refuses_it_by_name(nlf, solver):
    for solve in (lambda: solver.solve(nlf, FREE), lambda: trim(solver, nlf, FREE, 0.5)):
        with pytest.raises(InputError, match=f"{solver.recipe} cannot solve"):
            solve()


def test_no_turbulent_prediction_is_passed_off_as_laminar(nlf, command, released):
    with pytest.raises(OutsideDomainError, match="--solver builtin"):
        load_model().derivatives(nlf, FREE)
    for line in (
        "analyze --alpha 1",
        "analyze --cl 0.5",
        "polar --alpha 0,1",
        "polar --cl 0.4,0.5",
    ):
        with pytest.raises(OutsideDomainError, match="transition"):
            command(f"{line} nlf416 --mach 0.2 --reynolds 4e6 --transition free")
    with pytest.raises(InputError, match="no effect"):
        command("analyze nlf416 --alpha 1 --mach 0.2 --reynolds 4e6 --ncrit 5")
    point = 'mach = 0.2, reynolds = 4e6, cl = 0.5, transition = "free"'
    Path("case.toml").write_text(f'airfoil = "nlf416"\npoint = {{ {point} }}')
    with pytest.raises(InputError, match="needs a model that predicts it"):
        command("optimize case.toml")
    prob = om.Problem()
    prob.model.add_subsystem("aero", SurrogateAero(airfoil=nlf, transition="free"))
    with pytest.raises(OutsideDomainError, match="transition"):
        prob.setup()


def test_stored_solves_of_other_transitions_or_methods_are_not_reused(nlf, monkeypatch):
    flows = [FREE, replace(FREE, ncrit=5), replace(FREE, transition="turbulent")]
    first = [Ledger(COARSE, folder="solves").solve(nlf, flow) for flow in flows]
    again = Ledger(COARSE, warm=True, folder="solves")
    found = [again.solve(nlf, flow) for flow in flows]
    assert again.reused == 3 and len({solution.cd for solution in found}) == 3
    assert [(s.flow, s.xtr_upper) for s in found] == [(s.flow, s.xtr_upper) for s in first]
    monkeypatch.setattr("omsurrogate.cfd.archive.METHOD_VERSION", 0)
    other = Ledger(COARSE, folder="solves")
    for flow in flows[1:]:
        other.solve(nlf, flow)
    assert other.reused == 1


def test_the_commands_say_which_transition_they_solved(command):
    flow = "nlf416 --mach 0.1 --reynolds 4e6 --solver builtin --mesh coarse --transition 0.2,1"
    found = json.loads(command(f"analyze {flow} --ncrit 7 --alpha 0 --json"))
    assert (found["transition"], found["ncrit"]) == ("0.2,1.0", 7)
    assert found["xtr_upper"] == pytest.approx(0.2) and found["xtr_lower"] > 0.5
    text = command(f"polar {flow} --ncrit 7 --alpha 0,1 --out out --table xfoil")
    assert "trips at x/c 0.2 above" in text and "fully turbulent" not in text
    lines = Path("out/polar.pol").read_text().splitlines()
    assert "0.200 (top)        1.000" in lines[7] and "Ncrit =   7.000" in lines[8]
    onsets = [float(cell) for cell in lines[12].split()[-2:]]
    assert onsets == pytest.approx([0.2, found["xtr_lower"]], abs=1e-4)


def test_a_component_names_a_transition_that_does_not_fit(nlf):
    for options, words in [
        ({"transition": [0.05, 0.3]}, "for 1 nodes"),
        ({"solver": SU2()}, "su2"),
    ]:
        prob = om.Problem()
        prob.model.add_subsystem("aero", RANSAero(airfoil=nlf, **{"transition": "free"} | options))
        with pytest.raises(InputError, match=words):
            prob.setup()


def test_a_campaign_stores_its_transitions_and_no_turbulent_model_learns_them(command):
    Path("plan.toml").write_text(PLAN)
    command("generate plan.toml --workers 1")
    cases, (campaign,) = read_cases("mine"), read_plan(Path("plan.toml")).campaigns
    assert [case.flow for case in cases] == [campaign.draw(n)[1] for n in range(2)]
    assert all(5 <= case.ncrit <= 11 and case.xtr_lower > 0 for case in cases)
    assert not len(Examples.select(cases, "rans", "train"))
    Path("plan.toml").write_text(PLAN.replace("[5, 11]", "[4, 12]"))
    with pytest.raises(InputError, match="other settings"):
        command("generate plan.toml --workers 1")


def test_each_node_of_a_rans_component_has_its_own_transition(nlf):
    aero = RANSAero(airfoil=nlf, solver=COARSE, num_nodes=2, mach=0.1, reynolds=4e6)
    aero.options["transition"] = ["free", 0.05]
    prob = om.Problem()
    prob.model.add_subsystem("aero", aero, promotes=["*"])
    prob.setup().run_model()
    assert prob["cd"][0] == pytest.approx(COARSE.solve(nlf, FREE).cd)
    assert prob["xtr_upper"][1] == pytest.approx(0.05)


def test_drag_has_no_jump_where_an_onset_moves_through_nearly_sonic_flow(rae):
    """An onset that drew itself forward would add five counts between two of these lifts."""
    flow = Flow(0.715, 1.0, 1.2e7, "free")
    found = [trim(Builtin(), rae, flow, cl) for cl in np.linspace(0.45, 0.6, 7)]
    assert found[0].xtr_upper - found[-1].xtr_upper > 0.1
    assert np.abs(np.diff([one.cd for one in found])).max() < 4e-4
