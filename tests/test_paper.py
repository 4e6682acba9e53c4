"""The data of benchmarks/paper.py, and how it scores a model."""

from dataclasses import replace

import pytest
from study import score
from study.models import (
    ENTRIES,
    HERE,
    cases_of,
    examples_of,
    measured,
    recipe_of,
    training_cases,
    training_examples,
)

from omsurrogate.data.plan import read_plan
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings
from omsurrogate.surrogate.training import train, transfer


@pytest.mark.parametrize("data", sorted({entry.data for entry in ENTRIES.values()}))
def test_each_plan_has_all_its_cases_and_none_is_there_twice(data):
    for campaign in read_plan(HERE / data / "campaigns.toml").campaigns:
        assert not campaign.missing(HERE / data)
    assert len({case.y.tobytes() for case in cases_of(data)}) == len(cases_of(data))


def test_the_default_recipe_is_the_products_own():
    assert recipe_of("C2", "default", 0) == BaseSettings()
    assert recipe_of("D1", "default", 2) == AdapterSettings(seed=2)


def test_a_model_takes_only_its_share_of_the_training_cases():
    assert {case.index for case in training_cases("E2")} == set(range(100))
    assert {case.split for case in training_cases("C2")} == {"train"}
    assert {case.campaign for case in training_cases("No targeted samples")} == {"train"}
    assert len(training_cases("G1", 25)) == 25


def test_a_poor_model_misses_the_papers_errors_and_is_charged_for_its_validation_cases():
    recipes = [replace(recipe_of(name, "paper", 0), steps=5, width=8) for name in ("C2", "D1")]
    base = train(training_examples("C2"), examples_of("euler", "validation"), recipes[0])
    model = transfer(base, training_examples("D1", 25), examples_of("d1", "validation"), recipes[1])
    found = measured("D1", model, "validation", 25)
    assert found["rans_cases"] == 25 + 50
    verdicts = score.verdicts("D1", found)
    assert verdicts["rans_cases"]
    assert not any(verdicts[key] for key in ("cl_r2", "cl_within_1_percent", "cp_rmse_least"))


def test_a_figure_is_met_by_its_equal_and_missed_by_a_worse_one():
    figures = {
        name: {"default": sides["at_least"] | sides["at_most"]}
        for name, sides in score.PAPER.items()
    }
    met, count = score.tally(figures, "default")
    assert met == count > 100
    figures["G2"]["default"]["cl_within_10_percent"] -= 1
    figures["E2"]["default"]["rans_cases"] += 1
    assert score.tally(figures, "default") == (count - 2, count)
    seeds = {
        name: {"default": [sides["at_least"] | sides["at_most"], figures[name]["default"]]}
        for name, sides in score.PAPER.items()
    }
    assert score.tallies_by_seed(seeds, "default") == [count, count - 2]


def test_half_of_the_papers_cases_includes_those_of_validation():
    curve = {size: {"rans_cases": size + 50} for size in (200, 300, 350, 500)}
    found = score.on_half_the_cases({"D1": {"default": curve}, "E2 revised": {"default": curve}})
    assert [recipes["default"]["rans_cases"] for recipes in found.values()] == [350, 250]
