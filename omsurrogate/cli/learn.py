"""The `train`, `transfer` and `evaluate` commands."""

from __future__ import annotations

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from omsurrogate.cli.display import progress_bar, show, status
from omsurrogate.cli.options import AsJson, ModelName, Overwrite
from omsurrogate.cli.outputs import check_free

if TYPE_CHECKING:
    from omsurrogate.cfd.recipe import Recipe
    from omsurrogate.data.cases import Case
    from omsurrogate.surrogate.model import Model

_Settings = TypeVar("_Settings")
Data = Annotated[Path, Argument(help="A folder from `generate` or `optimize`, or a CSV table.")]
ModelFile = Annotated[Path, Option(help="The model file to write (.safetensors).")]
SettingsFile = Annotated[
    Path | None, Option("--settings", "--recipe", help="A TOML file of training settings.")
]
_JUDGED = {"cd_mean_counts": "Cd", "cl_mean": "Cl", "cm_mean": "Cm"}


class SplitName(StrEnum):
    train = "train"
    validation = "validation"
    test = "test"


def train(
    data: Data,
    out: ModelFile,
    settings_file: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Pre-train a base model on the Euler cases of a data set."""
    from omsurrogate.surrogate import training
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.settings import BaseSettings

    check_free(out, overwrite, inputs=(data, settings_file))
    settings, cases = _settings(settings_file, BaseSettings), _read(data)
    examples, validation = Examples.for_training(cases, settings.physics)
    with progress_bar(counted=False) as bar:
        on_progress = partial(bar.advance, bar.add_task("Training", total=1))
        model = training.train(examples, validation, settings, on_progress)
    _save(model, cases, examples.recipe, out)
    show(model.errors["held_out"], as_json, f"Wrote {out}. Errors on held-out cases:")


def transfer(
    data: Data,
    out: ModelFile,
    model: ModelName = "default",
    settings_file: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Adapt a model to your own RANS cases, and show its held-out errors before and after."""
    from omsurrogate.surrogate import training
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.files import load_model
    from omsurrogate.surrogate.settings import AdapterSettings

    check_free(out, overwrite, inputs=(data, settings_file, model))
    start, settings, cases = (
        load_model(model),
        _settings(settings_file, AdapterSettings),
        _read(data),
    )
    examples, validation = Examples.for_training(cases, settings.physics, settings.transition)
    with progress_bar(counted=False) as bar:
        on_progress = partial(bar.advance, bar.add_task("Adapting", total=1))
        adapted = training.transfer(start, examples, validation, settings, on_progress)
    _save(adapted, cases, examples.recipe, out, settings.transition)

    before, after = (
        adapted.errors[training.errors_key(name, settings.transition)]
        for name in ("before_transfer", "held_out")
    )
    worse = [label for name, label in _JUDGED.items() if after[name] > before[name]]
    if as_json:
        show({"before": before, "after": after, "worse": worse}, as_json)
    else:
        earlier = {name: f"{value:.3g}" for name, value in before.items()}
        rows = {
            name: f"{earlier.get(name, 'none'):>8} -> {after[name]:.3g}" for name in list(after)[1:]
        }
        show(rows, as_json, f"Wrote {out}. Errors on {after['cases']} held-out cases:")
    if worse:
        status.print(
            f"The transfer made {' and '.join(worse)} worse. "
            "Add cases, or keep the model that you started from."
        )


def evaluate(
    data: Data,
    model: ModelName = "default",
    split: Annotated[SplitName, Option(help="The cases to measure on.")] = SplitName.test,
    laminar: Annotated[
        bool, Option("--laminar", help="Measure on the cases with transition instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure a model's errors against the cases of a data set."""
    from omsurrogate.surrogate import metrics
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.files import load_model

    loaded = load_model(model)
    examples = Examples.select(_read(data), loaded.physics, split.value, (), laminar).finest()
    examples.at_least(1, f"in the {split} split (see --split)")
    title = f"Errors against {examples.recipe}, {split} split"
    show(metrics.evaluate(loaded, examples), as_json, title)


def _read(data: Path) -> list[Case]:
    from omsurrogate.data.runs import read_runs
    from omsurrogate.data.store import read_cases
    from omsurrogate.data.table import read_table

    return read_table(data) if data.is_file() else read_cases(data) + read_runs(data)


def _settings(path: Path | None, kind: type[_Settings]) -> _Settings:
    from omsurrogate.settings import convert, read_toml

    return convert(read_toml(path), kind, str(path)) if path else kind()


def _save(
    model: Model, cases: list[Case], recipe: Recipe, out: Path, transition: bool = False
) -> None:
    """Store the model with its test errors. They are not shown, so that they steer no tuning."""
    from omsurrogate.surrogate import metrics
    from omsurrogate.surrogate.examples import Examples
    from omsurrogate.surrogate.files import save_model
    from omsurrogate.surrogate.training import errors_key

    if test := Examples.select(cases, model.physics, "test", [recipe], transition):
        model.errors[errors_key("test", transition)] = metrics.evaluate(model, test)
    save_model(model, out)
