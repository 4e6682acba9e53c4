"""The `generate`, `train`, `transfer` and `evaluate` commands."""

from __future__ import annotations

from collections import Counter
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from omsurrogate.cli.display import progress_bar, show
from omsurrogate.cli.options import AsJson, ModelName, Overwrite
from omsurrogate.errors import InputError
from omsurrogate.settings import convert, read_toml

if TYPE_CHECKING:
    from omsurrogate.data.cases import Case
    from omsurrogate.surrogate.model import Model

_Recipe = TypeVar("_Recipe")
DataFolder = Annotated[Path, Argument(help="A folder that `generate` filled.")]
ModelFile = Annotated[Path, Option(help="The model file to write (.safetensors).")]
RecipeFile = Annotated[Path | None, Option(help="A TOML file of training settings.")]


class SplitName(StrEnum):
    train = "train"
    validation = "validation"
    test = "test"


def generate(
    plan: Annotated[Path, Argument(help="A TOML file of campaigns. Cases are stored beside it.")],
    workers: Annotated[int | None, Option(min=1, help="Solves at once; all cores.")] = None,
    as_json: AsJson = False,
) -> None:
    """Solve the cases of a plan. Stop it at any time: the same command goes on."""
    from omsurrogate.cfd.ledger import available_cores
    from omsurrogate.data import campaign
    from omsurrogate.data.plan import read_plan
    from omsurrogate.data.store import read_cases

    campaigns, folder = read_plan(plan), plan.parent
    with progress_bar() as bar:
        tasks = {
            c.name: bar.add_task(c.name, total=c.count, completed=c.count - len(c.missing(folder)))
            for c in campaigns
        }
        for case in campaign.generate(campaigns, folder, workers or available_cores()):
            bar.advance(tasks[case.campaign])
    tallies = {
        name: Counter(case.failure or "converged" for case in read_cases(folder / name))
        for name in tasks
    }
    lines = {
        name: ", ".join(f"{n} {end}" for end, n in t.most_common()) for name, t in tallies.items()
    }
    show(tallies if as_json else lines, as_json, f"Cases in {folder}")


def train(
    data: DataFolder,
    out: ModelFile,
    recipe: RecipeFile = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Pre-train a base model on the Euler cases of a data set."""
    from omsurrogate.data.store import read_cases
    from omsurrogate.surrogate import training
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.recipe import BaseRecipe

    _check_free(out, overwrite)
    settings, cases = _recipe(recipe, BaseRecipe), read_cases(data)
    examples = Examples.select(cases, "euler", "train")
    with progress_bar() as bar:
        on_step = partial(bar.advance, bar.add_task("Training", total=settings.steps))
        model = training.train(examples, settings, on_step)
    _save(model, cases, out, as_json)


def transfer(
    data: DataFolder,
    out: ModelFile,
    model: ModelName = "default",
    recipe: RecipeFile = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Adapt a model's frozen base to the RANS cases of a data set."""
    from omsurrogate.data.store import read_cases
    from omsurrogate.surrogate import training
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.files import load_model
    from omsurrogate.surrogate.recipe import AdapterRecipe

    _check_free(out, overwrite)
    base, settings, cases = load_model(model), _recipe(recipe, AdapterRecipe), read_cases(data)
    examples = Examples.select(cases, "rans", "train")
    with progress_bar() as bar:
        on_step = partial(bar.advance, bar.add_task("Adapting", total=settings.steps))
        adapted = training.transfer(base, examples, settings, on_step)
    _save(adapted, cases, out, as_json)


def evaluate(
    data: DataFolder,
    model: ModelName = "default",
    split: Annotated[SplitName, Option(help="The cases to measure on.")] = SplitName.test,
    as_json: AsJson = False,
) -> None:
    """Measure a model's errors against the cases of a data set."""
    from omsurrogate.data.store import read_cases
    from omsurrogate.surrogate import metrics
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.files import load_model

    loaded = load_model(model)
    examples = Examples.select(read_cases(data), loaded.physics, split.value)
    title = f"Errors against {examples.recipe}, {split} split"
    show(metrics.evaluate(loaded, examples), as_json, title)


def _recipe(path: Path | None, kind: type[_Recipe]) -> _Recipe:
    return convert(read_toml(path), kind, str(path)) if path else kind()


def _check_free(out: Path, overwrite: bool) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another --out, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)


def _save(model: Model, cases: list[Case], out: Path, as_json: bool) -> None:
    """Store the model with its held-out errors. Only validation is shown: tune on that."""
    from omsurrogate.surrogate.files import save_model
    from omsurrogate.surrogate.metrics import held_out_errors

    model.errors = held_out_errors(model, cases)
    save_model(model, out)
    errors = model.errors.get("validation", {"cases": 0})
    show(errors, as_json, f"Wrote {out}. Errors on the validation split:")
