"""The shipped model's errors, by regime and beside NeuralFoil. Solves nothing.

pip install neuralfoil; python benchmarks/accuracy.py [--split test] [--model FILE]

The validation cases are the default, so that the test cases are scored only once a model is final.
For the default model it also draws docs/surrogate-errors.png.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import aerosandbox
import numpy as np
from common import DATA, ROOT, record
from matplotlib.figure import Figure

from omsurrogate import cl_max, load_model
from omsurrogate.arrays import Named
from omsurrogate.cfd.variables import COUNT, CP_X
from omsurrogate.data.cases import Case
from omsurrogate.data.polars import polars_of, reaches_peak
from omsurrogate.data.store import read_cases
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.metrics import case_errors, evaluate
from omsurrogate.surrogate.model import Assessment, Model

SEPARATED = 0.1  # of the chord
TRANSONIC = 0.65


def neuralfoil_drag(case: Case) -> float:
    """With AeroSandbox's compressibility model, and the boundary layer tripped at the nose."""
    airfoil = aerosandbox.Airfoil(coordinates=np.column_stack([case.x, case.y]))
    found = airfoil.get_aero_from_neuralfoil(
        case.alpha, case.reynolds, case.mach, xtr_upper=0.01, xtr_lower=0.01, model_size="xlarge"
    )
    return float(np.ravel(found["CD"])[0])


def draw(truth: Named, found: Assessment, mach: np.ndarray) -> None:
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    units = {"cl": ("Cl", 1), "cd": ("Cd, counts", COUNT), "cm": ("Cm", 1)}
    for axes, (name, (label, unit)) in zip(top, units.items(), strict=True):
        solved, spread = truth[name] / unit, found.values[f"{name}_uncertainty"] / unit
        error = found.values[name] / unit - solved
        axes.vlines(solved, error - spread, error + spread, color="0.8", linewidth=0.6)
        dots = axes.scatter(solved, error, 9, mach, zorder=2)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(xlabel=f"Solved {label}", ylabel="Error, with its 90% interval" * (name == "cl"))
    figure.colorbar(dots, ax=top, label="Mach")
    order = case_errors(found.values["cp"], truth["cp"]).argsort()
    for axes, (title, share) in zip(
        bottom, {"Best": 0, "Median": 0.5, "Worst": 1}.items(), strict=True
    ):
        row = order[round(share * (len(order) - 1))]
        axes.plot(CP_X, truth["cp"][row], color="black", linewidth=1, label="Solved")
        axes.plot(CP_X, found.values["cp"][row], color="C3", linewidth=1, label="Model")
        axes.set(title=f"{title} Cp: Mach {mach[row]:.2f}", xlabel="x/c")
        axes.invert_yaxis()
    bottom[0].legend()
    figure.savefig(ROOT / "docs" / "surrogate-errors.png", dpi=90)


def cruise_errors(model: Model, split: str) -> dict[str, object]:
    cases = [case for case in read_cases(DATA / f"rans-{split}") if not case.failure]
    examples = Examples.select(cases, "rans", split)
    mach, separation = examples.inputs["mach"], examples.outputs["separation"]
    attached, fast = separation < SEPARATED, mach >= TRANSONIC
    regimes = {
        "all": np.full(len(cases), True),
        "attached, below Mach 0.65": attached & ~fast,
        "attached, Mach 0.65 and above": attached & fast,
        "separated": ~attached,
    }
    results: dict[str, object] = {k: evaluate(model, examples[rows]) for k, rows in regimes.items()}
    theirs = np.array([neuralfoil_drag(case) - case.cd for case in cases])[fast]
    results["Mach 0.65 and above"] = {
        "cases": int(fast.sum()),
        "cd_median_counts": evaluate(model, examples[fast])["cd_median_counts"],
        "neuralfoil_cd_median_counts": np.median(np.abs(theirs)) / COUNT,
    }
    if model.name == "default":
        draw(examples.outputs, model.assess(examples.inputs), mach)
    return results


def wide_errors(model: Model, split: str) -> dict[str, object]:
    """Separated cases count only if the model answers them."""
    examples = Examples.select(read_cases(DATA / f"rans-wide-{split}"), "rans", split)
    found = model.assess(examples.inputs)
    attached = examples.outputs["separation"] < SEPARATED
    answered = model.domain.margins(found.quantities).min(axis=1) >= 0
    percent = 100 * np.abs(found.values["cd"] / examples.outputs["cd"] - 1)
    return {
        name: evaluate(model, examples[rows]) | {"cd_median_percent": np.median(percent[rows])}
        for name, rows in {
            "wide, attached": attached,
            "wide, separated": ~attached & answered,
        }.items()
    }


def stall_errors(model: Model, split: str) -> dict[str, float]:
    polars = list(filter(reaches_peak, polars_of(read_cases(DATA / f"rans-stall-{split}"))))
    polars = list({polar[0].name: polar for polar in polars}.values())  # one for each section
    errors = [
        abs(found.value - max(case.cl or 0 for case in polar))
        for polar in polars
        if (found := cl_max(model, polar[0].airfoil, polar[0].mach, polar[0].reynolds))
    ]
    sizes = {"median": np.median(errors), "worst": max(errors)}
    return {"polars": len(polars), "answered": len(errors)} | sizes


def main(split: str, model: Model) -> None:
    results = cruise_errors(model, split)
    if "separation" in model.outputs:
        results |= wide_errors(model, split) | {"cl_max": stall_errors(model, split)}
    record(f"accuracy_{Path(model.name).stem}_{split}", results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--model", type=load_model, default="default")
    main(**vars(parser.parse_args()))
