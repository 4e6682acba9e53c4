"""The study's plots."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from omsurrogate.arrays import Named
from omsurrogate.cfd.variables import COEFFICIENTS, COUNT, CP_X
from omsurrogate.surrogate.metrics import case_errors

Predictions = dict[str, dict[str, Named]]
"""By model: the outputs of ``SU2`` and of each recipe."""

COLOURS = {"paper": "C1", "default": "C0"}


def parity(models: Predictions, path: Path) -> None:
    figure, panels = _grid(len(COEFFICIENTS), len(models))
    for column, (name, outputs) in zip(panels.T, models.items(), strict=True):
        column[0].set_title(name)
        column[-1].set_xlabel("SU2")
        for axes, output, unit in zip(column, COEFFICIENTS, (1, COUNT, 1), strict=True):
            truth = outputs["SU2"][output] / unit
            axes.axline((truth[0], truth[0]), slope=1, color="0.7", linewidth=0.8)
            for recipe, colour in COLOURS.items():
                axes.plot(truth, outputs[recipe][output] / unit, ".", c=colour, label=recipe)
    for axes, label in zip(panels[:, 0], ("Cl", "Cd, counts", "Cm"), strict=True):
        axes.set_ylabel(label)
    _save(figure, path)


def pressures(models: Predictions, path: Path) -> None:
    """The best, the median and the worst case of the default recipe."""
    figure, panels = _grid(3, len(models))
    for column, (name, outputs) in zip(panels.T, models.items(), strict=True):
        errors = case_errors(outputs["default"]["cp"], outputs["SU2"]["cp"])
        for axes, case in zip(column, errors.argsort()[[0, len(errors) // 2, -1]], strict=True):
            for source, colour in (COLOURS | {"SU2": "k"}).items():
                style = {"c": colour, "ls": ":" if source == "SU2" else "-", "label": source}
                axes.plot(CP_X, outputs[source]["cp"][case], linewidth=1, **style)
            axes.set_title(f"{name}: {errors[case]:.2g}", fontsize="medium")
            axes.invert_yaxis()
        column[-1].set_xlabel("x/c")
    for axes, label in zip(panels[:, 0], ("best", "median", "worst"), strict=True):
        axes.set_ylabel(f"Cp, {label}")
    _save(figure, path)


def learning_curves(curves: dict[str, dict[str, dict[int, list[float]]]], path: Path) -> None:
    """``curves`` has each seed's mean drag error, by model, recipe and number of cases."""
    figure, (panels,) = _grid(1, len(curves))
    for axes, (name, recipes) in zip(panels, curves.items(), strict=True):
        for recipe, errors in recipes.items():
            low, middle, high = np.quantile(list(errors.values()), [0, 0.5, 1], axis=1)
            axes.loglog(list(errors), middle, ".-", color=COLOURS[recipe], label=recipe)
            axes.fill_between(list(errors), low, high, color=COLOURS[recipe], alpha=0.2)
        axes.set(title=name, xlabel="RANS training cases", ylim=(0.02, 10))
        axes.set_xticks(list(errors), map(str, errors), rotation=90)
        axes.set_xticks([], minor=True)
    panels[0].set_ylabel("Mean Cd error, counts")
    _save(figure, path)


def _grid(rows: int, columns: int) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(2.2 * columns + 0.4, 2 * rows + 0.6), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def _save(figure: Figure, path: Path) -> None:
    figure.axes[0].legend(fontsize="small")
    figure.savefig(path, dpi=80)
