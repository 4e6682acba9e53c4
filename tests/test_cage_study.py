"""Campaigns in an FFD cage, and the recipes that the paper's study needs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from omsurrogate import Airfoil
from omsurrogate.data.cage import NEARBY, CageSpace
from omsurrogate.data.hypercube import BLOCK
from omsurrogate.data.plan import read_plan
from omsurrogate.data.store import read_cases
from omsurrogate.errors import InputError
from omsurrogate.geometry.ffd import FFD
from omsurrogate.geometry.section import Section
from omsurrogate.settings import convert, read_toml
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.metrics import scores
from omsurrogate.surrogate.response import Response
from omsurrogate.surrogate.settings import BaseSettings
from omsurrogate.surrogate.training import train

STUDY = Path(__file__).parents[1] / "benchmarks" / "study"
SPACE = CageSpace(("rae2822",), (7, 2))
PLAN = """
[sections]
train = ["rae2822"]
validation = ["rae2822"]

[[campaign]]
name = "probe"
split = "validation"
cage = [7, 2]
count = 1
seed = 1

[[campaign]]
name = "mine"
count = 1
seed = 2
"""


def units(cases, rae):
    """Each case's Mach, alpha and rises, as shares of their ranges."""
    basis = FFD.around(rae.coords).basis
    rises = [np.linalg.lstsq(basis, (a.coords - rae.coords)[:, 1], rcond=None)[0] for a, _ in cases]
    flows = [((flow.mach - 0.4) / 0.25, flow.alpha / 4) for _, flow in cases]
    return np.column_stack([flows, np.array(rises) / 0.04 + 0.5])


def test_a_cage_is_sampled_as_a_latin_hypercube(rae):
    cases = [SPACE.draw(3, index) for index in range(BLOCK)]
    strata = np.sort(units(cases, rae), axis=0) * BLOCK - np.arange(BLOCK)[:, None]
    assert strata == pytest.approx(0.5, abs=0.51)
    assert {flow.reynolds for _, flow in cases} == {6.5e6}


def test_nearby_cases_stay_close_and_inside_the_space(rae):
    centre = SPACE.draw(3, 0)
    near = units([SPACE.nearby(*centre, 4, index) for index in range(30)], rae)
    assert NEARBY / 2 < np.abs(near - units([centre], rae)).max() <= NEARBY + 1e-3
    assert near == pytest.approx(0.5, abs=0.501)


def test_shapes_that_cross_themselves_are_drawn_again():
    wide = replace(SPACE, max_move=0.12)
    for index in range(20):
        upper, lower = wide.draw(1, index)[0].section.ordinates
        assert (upper - lower)[:-1].min() > 0


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("cage = [7, 2]\nthickness = [0.1, 0.2]", "unknown key `thickness`"),
        ("cage = [7, 2]\nalpha = [4, 0]", "Swap"),
        ("cage = [1, 2]", "A cage needs"),
        ('cage = [7, 2]\naim = "optima"\nper_round = 1', "can only be"),
        ('cage = [8, 2]\naim = "worst"\naround = "probe"\nper_round = 1', "`cage` of its own"),
    ],
)
def test_a_mistake_in_a_cage_campaign_is_named(lines, message):
    Path("plan.toml").write_text(PLAN + lines)
    with pytest.raises(InputError, match=message):
        read_plan(Path("plan.toml"))


def test_scores_count_the_cases_in_each_band():
    truth = np.array([[0.5, 0.01, -0.1], [1.0, 0.02, -0.05]] * 2)
    errors = [[0.004, 0.5e-4, 0], [0.02, 1.5e-4, 0], [-0.04, 6e-4, 0], [0, 0, 0.02]]
    named = [dict(zip(("cl", "cd", "cm"), rows.T, strict=True)) for rows in (truth + errors, truth)]
    found = scores(*named)
    assert [found[f"cl_within_{n}_percent"] for n in (1, 5, 10)] == [50, 75, 100]
    assert [found[f"cd_within_{n}"] for n in ("1_counts", "2_counts", "5_percent")] == [50, 75, 75]
    assert found["cm_within_20_percent"] == 75
    assert found["cm_r2"] == pytest.approx(1 - 0.02**2 / (4 * 0.025**2))


def test_the_papers_inputs_are_the_rises_of_the_cage_and_have_exact_slopes(rae):
    cases = read_cases(STUDY / "euler" / "validation")
    examples = Examples.select(cases, "euler", "validation")
    recipe = convert(read_toml(STUDY / "recipes" / "paper-base.toml"), BaseSettings, "the recipe")
    model = train(examples, examples, replace(recipe, steps=60, width=16))
    network = model.in_numpy
    rises = 0.01 * np.eye(14)[10] - 0.005 * np.eye(14)[3]
    before, after = (
        network.encode(Airfoil(coords).section.ordinates.ravel()).modes
        for coords in (rae.coords, FFD.around(rae.coords).deform(rises))
    )
    assert (after - before) / network.weights["mode_scale"] == pytest.approx(rises, abs=5e-4)

    flow = {"mach": np.array([0.5]), "alpha": np.array([2.0]), "reynolds": np.array([6.5e6])}
    step = 1e-8 * np.sin(np.arange(rae.coords.size)).reshape(-1, 2)
    at, above, below = (Response(model, [Section(rae.coords + k * step)], flow) for k in (0, 1, -1))
    for name, by in at.derivatives(["cl", "cd", "cm"]).items():
        change = above.values[name] - below.values[name]
        assert by["coords"].ravel() @ step.ravel() == pytest.approx(change.item() / 2, rel=1e-4)


def test_a_base_takes_rans_cases_only_at_one_reynolds_number():
    cases = read_cases(STUDY.parents[1] / "data" / "rans-validation")
    examples, recipe = Examples.select(cases, "rans", "validation"), BaseSettings(physics="rans")
    with pytest.raises(InputError, match="Reynolds"):
        train(examples, examples, recipe)
    examples.inputs["reynolds"][:] = 6.5e6
    model = train(examples, examples, replace(recipe, steps=5, width=8))
    assert (model.physics, model.network.drag_offset) == ("rans", 0)


def test_small_euler_drags_are_learned_more_closely_than_with_a_floor_at_the_offset():
    examples, validation = Examples.for_training(read_cases(STUDY / "euler"), "euler")
    recipe = BaseSettings(members=1, width=32, depth=3, steps=600, modes=16)
    own, at_offset = (
        train(examples, validation, replace(recipe, drag_floor=floor)).errors["held_out"]
        for floor in (None, recipe.drag_offset)
    )
    assert own["cd_median_counts"] < 0.75 * at_offset["cd_median_counts"]
