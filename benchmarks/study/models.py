"""Train and measure the models of models.toml, with the calls that the product's commands make."""

from __future__ import annotations

import time
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from omsurrogate.cfd.flow import Physics
from omsurrogate.data.cases import Case, Split
from omsurrogate.data.store import read_cases
from omsurrogate.settings import convert, read_toml
from omsurrogate.surrogate import metrics, training
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe

HERE = Path(__file__).parent
RECIPES = ("paper", "default")
Figures = dict[str, float]


@dataclass(frozen=True)
class Entry:
    """One table of models.toml."""

    data: str
    start: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    recipes: tuple[str, ...] = RECIPES
    without: str | None = None
    instead_of: str | None = None
    shown: bool = True


ENTRIES = {
    name: convert(table, Entry, name)
    for name, table in tomllib.loads((HERE / "models.toml").read_text()).items()
}


@cache
def cases_of(data: str) -> list[Case]:
    return read_cases(HERE / data)


@cache
def examples_of(data: str, split: Split, without: str | None = None) -> Examples:
    cases = [case for case in cases_of(data) if case.campaign != without]
    physics: Physics = cases[0].physics
    return Examples.select(cases, physics, split)


def recipe_of(name: str, recipe: str, seed: int) -> BaseRecipe | AdapterRecipe:
    entry = ENTRIES[name]
    path = HERE / "recipes" / f"{recipe}-{'adapter' if entry.start else 'base'}.toml"
    table = read_toml(path) | entry.changes | {"seed": seed}
    return convert(table, AdapterRecipe if entry.start else BaseRecipe, str(path))


@cache
def trained(name: str, recipe: str, seed: int, cases: int | None = None) -> Model:
    """On all the entry's training cases, or on the first ``cases`` of them."""
    entry, settings = ENTRIES[name], recipe_of(name, recipe, seed)
    examples = examples_of(entry.data, "train", entry.without)[:cases]
    validation = examples_of(entry.data, "validation")
    if entry.start is None:
        return training.train(examples, validation, settings)
    return training.transfer(trained(entry.start, recipe, seed), examples, validation, settings)


def figures_of(outputs: np.ndarray, truth: Examples) -> Figures:
    least = {}
    if np.isfinite(cp_errors := metrics.cp_rmse(outputs, truth.outputs)).all():
        least["cp_rmse_least"] = float(cp_errors.min())
    return metrics.errors(outputs, truth.outputs) | metrics.scores(outputs, truth.outputs) | least


def measured(name: str, recipe: str, seed: int, split: Split) -> Figures:
    model, data = trained(name, recipe, seed), ENTRIES[name].data
    truth = examples_of(data, split)
    found = figures_of(model.in_numpy(truth.inputs), truth) | metrics.evaluate(model, truth)
    for count in (100, 300):
        rows = np.resize(truth.inputs, (count, truth.inputs.shape[1]))
        start = time.perf_counter()
        model.assess(*split_inputs(rows))
        found[f"seconds_for_{count}"] = time.perf_counter() - start
    # Failed solves and validation cases were paid for too.
    paid = [case for case in cases_of(data) if case.physics == "rans" and case.split != "test"]
    return found | {"rans_cases": len(paid)}
