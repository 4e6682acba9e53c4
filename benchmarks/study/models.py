"""Train and measure the models of models.toml, with the calls that the product's commands make."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from common import median_seconds

from omsurrogate.data.cases import Case, Split
from omsurrogate.data.store import read_cases
from omsurrogate.settings import convert, read_toml
from omsurrogate.surrogate import metrics, training
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings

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
    cases: int | None = None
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
def examples_of(data: str, split: Split) -> Examples:
    return Examples.select(cases_of(data), cases_of(data)[0].physics, split)


def training_cases(name: str, count: int | None = None) -> list[Case]:
    """Those that were solved for a model, failed ones too. A ``count`` replaces its `cases`."""
    entry = ENTRIES[name]
    cases = [case for case in cases_of(entry.data) if case.split == "train"]
    if count := count or entry.cases:
        return [case for case in cases if case.campaign == "train" and case.index < count]
    return cases


@cache
def training_examples(name: str, count: int | None = None) -> Examples:
    cases = training_cases(name, count)
    return Examples.select(cases, cases[0].physics, "train")


def recipe_of(name: str, recipe: str, seed: int) -> BaseSettings | AdapterSettings:
    entry = ENTRIES[name]
    path = HERE / "recipes" / f"{recipe}-{'adapter' if entry.start else 'base'}.toml"
    table = read_toml(path) | entry.changes | {"seed": seed}
    return convert(table, AdapterSettings if entry.start else BaseSettings, str(path))


@cache
def trained(name: str, recipe: str, seed: int, count: int | None = None) -> Model:
    entry, settings = ENTRIES[name], recipe_of(name, recipe, seed)
    examples, validation = training_examples(name, count), examples_of(entry.data, "validation")
    if entry.start is None:
        return training.train(examples, validation, settings)
    return training.transfer(trained(entry.start, recipe, seed), examples, validation, settings)


def measured(name: str, model: Model, split: Split, count: int | None = None) -> Figures:
    """What `omsurrogate evaluate` prints, and the paper's other figures."""
    data = ENTRIES[name].data
    truth = examples_of(data, split)
    found = metrics.evaluate(model, truth)
    cp_errors = metrics.case_errors(model.in_numpy(truth.inputs)["cp"], truth.outputs["cp"])
    batches = {f"seconds_for_{n}": truth[np.arange(n) % len(truth)].inputs for n in (100, 300)}
    calls = {key: partial(model.assess, rows) for key, rows in batches.items()}
    found |= median_seconds(calls, repeats=1)
    paid = training_cases(name, count) + [c for c in cases_of(data) if c.split == "validation"]
    return found | {
        "cp_rmse_least": float(cp_errors.min()),
        "rans_cases": sum(case.physics == "rans" for case in paid),
    }
