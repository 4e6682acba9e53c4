"""Clmax, buffet onset and divergence, and what a report says of them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver, use_in_commands

from omsurrogate import (
    Airfoil,
    Builtin,
    Flow,
    Ledger,
    buffet_onset,
    cl_max,
    divergence_mach,
    load_model,
)
from omsurrogate.analysis import boundaries
from omsurrogate.analysis.batch import Refused
from omsurrogate.analysis.off_design import Change, OffDesign
from omsurrogate.analysis.point import Analysis
from omsurrogate.cfd.variables import CP_X
from omsurrogate.errors import InputError
from omsurrogate.report.page import Page

OPTIMIZE = "optimize rae2822 --mach 0.73 --reynolds 6.5e6 --cl 0.7 --out run"


def point(alpha, cl, cp=-1.5):
    return Analysis(None, Flow(0.73, alpha, 6e6), cl, 0.01, 0.0, np.full_like(CP_X, cp))


def breaking(alphas, cp=-1.5):
    """A lift curve that is straight up to 3 degrees, and 0.1 degree off that line at 3.2."""
    return [point(a, 0.2 * (a - max(a - 3, 0) / 2), cp) for a in alphas]


def test_a_steep_lift_curve_at_low_lift_does_not_pass_for_buffet():
    model, airfoil = load_model(), Airfoil.load("sc20712")
    onsets = [buffet_onset(model, airfoil, mach, 2e7).value for mach in (0.72, 0.74, 0.76)]
    assert onsets == pytest.approx([1.15, 1.0, 0.87], abs=0.06)
    stalled_below = buffet_onset(model, Airfoil.load("sc20714"), 0.74, 2e7)
    assert stalled_below.value == pytest.approx(0.88, abs=0.06)


def test_buffet_onset_is_the_break_of_a_lift_curve_with_a_shock():
    onset = boundaries.buffet(breaking(np.arange(-1, 6, 0.5)))
    assert (onset.alpha, onset.value) == pytest.approx((3.2, 0.62), abs=0.25)
    assert onset.value == pytest.approx(0.62, abs=0.025)
    assert boundaries.buffet(breaking(np.arange(-1, 6, 0.5), cp=-0.5)) is None
    assert boundaries.buffet(breaking(np.arange(-1, 3.1, 0.5))) is None
    assert boundaries.buffet(breaking(np.arange(2.5, 6, 0.5))) is None
    assert boundaries.buffet(breaking([0, 1, 2, 3, 6])) is None


@pytest.mark.parametrize(
    ("beyond", "found"),
    [([(12, 1.19)], 1.2), ([(11.5, 1.21), (12, 1.19)], 1.2), ([(12, 1.3), (13, 1.0)], None)],
)
def test_a_predicted_peak_may_be_confirmed_a_degree_beyond_the_domain(beyond, found):
    peak = boundaries.stall([point(10, 1.1), point(11, 1.2), *(Refused(*at) for at in beyond)])
    assert (peak and peak.value) == found


def test_the_models_boundaries_are_near_the_solvers_and_end_with_its_domain(rae):
    model, solver = load_model(), Ledger(Builtin(mesh="coarse"))
    for find, at, within in ((buffet_onset, 0.75, 0.08), (divergence_mach, 0.6, 0.01)):
        predicted, solved = (find(model, rae, at, 6.5e6, source) for source in (None, solver))
        assert (predicted.verified, solved.verified) == (False, True)
        assert predicted.value == pytest.approx(solved.value, abs=within)
    assert solver.flow_solves <= 16
    model.domain = replace(model.domain, ranges=model.domain.ranges | {"cl": (-0.3, 0.5)})
    assert buffet_onset(model, rae, 0.75, 6.5e6) is None
    assert divergence_mach(model, rae, 0.6, 6.5e6) is None
    assert cl_max(model, rae, 0.2, 6.5e6) is None


def test_a_solver_finds_clmax():
    found = cl_max(load_model(), Airfoil.load("naca0012"), 0.15, 6e6, Builtin(mesh="coarse"))
    assert (found.value, found.verified) == (pytest.approx(1.55, abs=0.05), True)


@pytest.mark.parametrize(
    ("name", "after", "uncertainty", "worse"),
    [
        ("cl_max", 0.9, 0.05, True),
        ("cl_max", 0.9, 0.15, False),
        ("cl_max", 0.99, 0, False),
        ("cl_max", None, 0, False),
        ("cd", 0.9, 0, False),
        ("cd", 1.1, 0, True),
    ],
)
def test_a_loss_is_clear_beyond_its_uncertainty(name, after, uncertainty, worse):
    assert Change(name, 0.2, None, 6e6, False, 1.0, after, uncertainty).is_worse is worse


def test_the_summary_names_a_loss_and_the_result_holds_the_figures(command, released):
    printed = command(f"{OPTIMIZE} --verify none")
    figures = json.loads(Path("run/result.json").read_text())["off_design"]["figures"]
    assert not any(figure["verified"] for figure in figures)
    assert printed.count("Clearly worse, predicted") == sum(f["worse"] for f in figures) > 0
    slower = figures[5]
    line = f"--mach {slower['mach']} --cl {slower['cl']} --reynolds 6.5e6 --json"
    for design, file in (("baseline", "rae2822"), ("optimum", "run/optimized.dat")):
        alone = json.loads(command(f"analyze {file} {line}"))
        assert slower[design] == pytest.approx(alone["cd"], abs=1e-6)
    with pytest.raises(InputError, match="need a solver"):
        command(f"{OPTIMIZE} --verify none --solve-off-design --overwrite")


def test_solved_figures_are_stored_with_the_run(command, monkeypatch):
    solver = use_in_commands(SkewedSolver(), monkeypatch)
    line = f"{OPTIMIZE} --max-solves 8 --solve-off-design --json --overwrite"
    found = json.loads(command(line))["off_design"]
    assert found["recipe"] == "skewed"
    assert all(figure["verified"] and figure["uncertainty"] == 0 for figure in found["figures"])
    assert "The dots are solved by skewed" in Path("run/report.html").read_text("utf-8")
    attempts = solver.attempts
    assert json.loads(command(line))["off_design"] == found
    assert solver.attempts == attempts


def test_clmax_is_compared_where_the_case_file_limits_it(command):
    point = "[[point]]\nmach = 0.3\nreynolds = 6e6\ncl = 0.6"
    limit = '[constraints]\ncl_max = { mach = 0.25, reynolds = 4e6, min = "50%" }'
    Path("case.toml").write_text(f'airfoil = "naca2412"\n{point}\n{limit}\n[cage]\ncolumns = 5')
    assert "Mach 0.25, Re 4e+06, at stall" in command("optimize case.toml --verify none")
    stall, *_ = json.loads(Path("case/result.json").read_text())["off_design"]["figures"]
    assert (stall["name"], stall["mach"], stall["reynolds"]) == ("cl_max", 0.25, 4e6)


def test_a_design_outside_the_domain_with_many_flows_has_a_short_report(rae):
    thick = Airfoil(rae.coords * [1, 4], "thick")
    before = replace(point(1, 0.5), airfoil=thick)
    flows = [(f"flow {n}", before, replace(before, cd=0.01 + np.sin(n) / 1e3)) for n in range(300)]
    found = OffDesign.of(load_model(), None, thick, before)
    assert {(change.baseline, change.optimum) for change in found.changes} == {(None, None)}
    html = Page("thick", "", "", [], flows, [], None, ("cd", 1), [], found).render()
    assert html.count("<img") == 8
    assert "<b>300</b> flow 299" in html
