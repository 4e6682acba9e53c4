"""The library of sections, and the campaigns of the wide domain that draw on it."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from test_data import DATA, store

from omsurrogate import Airfoil, Builtin, Flow
from omsurrogate.cfd.builtin import stall
from omsurrogate.data.jobs import Job
from omsurrogate.data.library import NEAR_COPY, Library, split_library, upside_down
from omsurrogate.data.plan import read_plan
from omsurrogate.data.polars import Polar, polars_of, reaches_peak
from omsurrogate.data.sampling import STATIONS
from omsurrogate.data.store import read_cases
from omsurrogate.errors import Failure, InputError

PLAN = """
[library]
file = "own.npz"
test = ["naca00*"]

[[campaign]]
name = "mine"
library = true
polars = true
mesh = "coarse"
mach = [0.68, 0.7]
reynolds = [2e6, 3e6]
reach = [0.7, 0.8]
negative_share = 0
plain_share = 1
step_limit = 45
count = 2
seed = 1
"""


@pytest.fixture(scope="module")
def shipped():
    return {campaign.name: campaign for campaign in read_plan(DATA / "campaigns.toml").campaigns}


@pytest.fixture
def plan():
    Library.of(["naca0012", "naca2410", "rae2822"]).save(Path("own.npz"), "NACA and RAE")
    Path("plan.toml").write_text(PLAN)
    return Path("plan.toml")


def test_no_shipped_split_has_a_near_copy_of_a_section_of_another(shipped):
    names = "rans-wide", "rans-wide-validation", "rans-wide-test"
    wide = [shipped[name].space.parents.sections for name in names]
    names = "rans-train", "rans-validation", "rans-test"
    listed = [Library.of(shipped[name].space.sections) for name in names]
    for one, other in permutations(range(3), 2):
        assert (wide[other] + listed[other]).distances(wide[one].sides).min() >= NEAR_COPY
    assert [len(some) for some in wide] == [1682, 107, 163]


def test_shapes_span_the_domain_and_avoid_the_held_out_sections(shipped):
    campaign = shipped["rans-wide"]
    airfoils, flows = zip(*map(campaign.draw, range(400)), strict=True)
    sides = np.array([airfoil.section.sample(STATIONS).imag for airfoil in airfoils])
    drawn, parents = Library(("",) * 400, sides), campaign.space.parents
    assert drawn.thickness.min() < 0.045 < 0.29 < drawn.thickness.max()
    assert parents.held_out.distances(sides).min() > 0.95 * NEAR_COPY
    assert 0.2 < (parents.sections.distances(sides).min(axis=1) < 1e-4).mean() < 0.45
    mach, alpha, reynolds = np.array([(f.mach, f.alpha, f.reynolds) for f in flows]).T
    assert mach.min() == 0.05 < 0.8 < mach.max()
    assert alpha.min() < -10 < 13 < alpha.max()
    assert reynolds.min() < 5e5 < 1e8 < reynolds.max()
    assert np.array_equal(campaign.draw(7)[0].coords, airfoils[7].coords)


def test_a_copy_of_a_test_section_stays_out_of_training_even_upside_down():
    held, other = Library.of(["naca4412", "naca0009"]).sides
    sides = np.array([held, 1.01 * held, upside_down(held), other])
    library = Library(("held", "thicker", "inverted", "other"), sides)
    parents = split_library(library, {"test": ["h*"]}, {})
    assert parents["test"].sections.names == ("held",)
    assert parents["train"].sections.names == ("other",)


def test_a_library_is_built_of_the_usable_files():
    Path("files").mkdir()
    for name, source in {"a": "naca2412", "again": "naca2412", "plate": "naca0002"}.items():
        Airfoil.load(source).save(f"files/{name}.dat")
    Path("files/broken.dat").write_text("no points")
    command = [sys.executable, DATA / "build_library.py", "own.npz", "files"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    library = Library.read(Path("own.npz"))
    assert library.names == ("a",)
    assert library.sides == pytest.approx(Library.of(["naca2412"]).sides, abs=1e-7)
    assert all(name in printed for name in ("again", "plate", "broken"))


def test_a_newer_library_is_refused():
    np.savez("own.npz", format=99)
    with pytest.raises(InputError, match="Upgrade omsurrogate"):
        Library.read(Path("own.npz"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("own.npz", "plan.toml", "cannot be read as a section library"),
        ("own.npz", "absent.npz", "cannot be read as a section library"),
        ("naca00*", "du*", "names no section"),
        ('[library]\nfile = "own.npz"\ntest = ["naca00*"]', "", r"needs a \[library\] table"),
        ("seed = 1", 'seed = 1\nsplit = "validation"', "Name its families"),
        ("plain_share = 1", "plain_share = 35", "Give 0 to 1"),
        ("polars = true", "peak_step = 0.5", "needs `polars = true`"),
        ("polars = true", "polars = true\npeak_step = 0", "in degrees"),
        ("seed = 1", 'seed = 1\nphysics = "euler"', "seek stall"),
        ("seed = 1", 'seed = 1\nsolver = "su2"', "built-in solver"),
    ],
)
def test_a_bad_wide_plan_names_the_fault(plan, old, new, message):
    plan.write_text(PLAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_plan(plan)


def test_a_campaign_of_polars_passes_buffet_onset_and_resumes(plan, cli):
    plan.write_text(PLAN.replace("count = 2", "count = 1"))
    cli("generate plan.toml --workers 1")
    plan.write_text(PLAN)
    assert read_plan(plan).campaigns[0].missing(Path()) == [1]
    tally = json.loads(cli("generate plan.toml --workers 1 --json"))
    polars = polars_of(read_cases(Path("mine")))
    assert tally == {"mine": {"converged": sum(map(len, polars))}}
    assert len(polars) == 2
    for polar in polars:
        slopes = np.diff([case.cl for case in polar]) / np.diff([case.alpha for case in polar])
        assert slopes[-1] < slopes[0] / 2
    plan.write_text(PLAN.replace("3e6", "4e6"))
    assert "other settings" in cli("generate plan.toml", fails=True)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_polar_that_starts_too_high_finds_the_peak_with_the_flows_of_single_solves(direction):
    solver, airfoil = Builtin(mesh="coarse"), Airfoil.load("naca0012")
    job = Job(solver, airfoil, Flow(0.48, direction * 9.2, 1e6), "mine", 3, "train", step_limit=60)
    cases = job.polar(Polar(peak_step=0.5), direction)
    assert [case.index for case in cases] == list(range(300, 300 + len(cases)))
    (polar,) = polars_of(cases)
    assert reaches_peak(polar) == (direction == 1)
    lifts = [direction * case.cl for case in polar]
    peak = np.argmax(lifts)
    assert 0 < peak < len(polar) - 1
    assert np.diff([case.alpha for case in polar])[peak - 1 : peak + 1].min() == pytest.approx(0.5)
    stall._memory_of.cache_clear()
    deepest = max(polar, key=lambda case: case.separation)
    assert deepest.separation > 0.25
    assert solver.solve(airfoil, deepest.flow).cl == deepest.cl


def test_a_flow_past_the_step_limit_is_not_tried_again_but_a_polar_out_of_time_is(plan):
    (campaign,) = read_plan(plan).campaigns
    hurried = replace(campaign, solver=replace(campaign.solver, timeout=0))
    limited = replace(campaign, step_limit=1).job(0, *campaign.draw(0))()
    late = hurried.job(1, *campaign.draw(1))()
    assert {case.failure for case in limited} == {Failure.NOT_CONVERGED}
    assert [(case.index, case.failure) for case in late] == [(100, Failure.TIMEOUT)]
    store("mine", limited + late)
    assert campaign.missing(Path()) == [1]
