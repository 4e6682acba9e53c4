"""How far a model is from its solver."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array, Named
from omsurrogate.cfd.variables import COEFFICIENTS, COUNT, OUTPUTS, distributions
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.model import Model

PERCENT_BANDS = {"cl": (1, 5, 10), "cd": (5, 10, 20), "cm": (5, 10, 20)}
COUNT_BANDS = (1, 2)


def evaluate(model: Model, examples: Examples) -> dict[str, float]:
    """`errors` and `scores` over all the examples, whether in the model's domain or not.

    It adds the percentage of cases inside each coefficient's uncertainty, and the number that lie
    outside the domain.
    """

    known = set(examples.known_outputs())

    def assess(block: Examples) -> Named:
        found = model.assess(block.inputs)
        unknown = set(distributions()) - known  # each would take a kilobyte a case
        values = {name: value for name, value in found.values.items() if name not in unknown}
        return values | {"margin": model.domain.margins(found.quantities).min(axis=1)}

    found, truth = examples.in_blocks(assess), examples.outputs
    covered = {
        name: np.abs(found[name] - truth[name]) <= found[f"{name}_uncertainty"]
        for name in COEFFICIENTS
    }
    return (
        errors(found, truth)
        | scores(found, truth)
        | {f"{name}_covered_percent": float(100 * is_in.mean()) for name, is_in in covered.items()}
        | {"outside_domain": int((found["margin"] < 0).sum())}
    )


def errors(outputs: Named, truth: Named) -> dict[str, float]:
    """Absolute errors at equal alpha, of each output that is predicted and that some case has."""
    drag = np.abs(outputs["cd"] - truth["cd"]) / COUNT
    found = {
        "cases": len(drag),
        "cd_median_counts": float(np.median(drag)),
        "cd_mean_counts": float(drag.mean()),
        "cd_worst_counts": float(drag.max()),
    }
    if np.isfinite(truth.get("xtr_upper", np.nan)).any():  # laminar drags are the most varied
        found["cd_median_percent"] = float(100 * COUNT * np.median(drag / truth["cd"]))
    for name in (name for name in OUTPUTS if name in outputs and name != "cd"):
        sizes = case_errors(outputs[name], truth[name])
        if (sizes := sizes[np.isfinite(sizes)]).size and OUTPUTS[name].along_surface:
            found[f"{name}_rmse_median"] = float(np.median(sizes))
        elif sizes.size:
            found[f"{name}_mean"] = float(sizes.mean())
    return found


def scores(outputs: Named, truth: Named) -> dict[str, float]:
    """R squared of each coefficient, and the percentage of cases within each band of error."""
    found = {}
    for name, percents in PERCENT_BANDS.items():
        solved, apart = truth[name], case_errors(outputs[name], truth[name])
        if np.ptp(solved) > 0:
            found[f"{name}_r2"] = float(1 - np.mean(apart**2) / solved.var())
        bands = {f"{n}_percent": n / 100 * np.abs(solved) for n in percents}
        if name == "cd":
            bands |= {f"{n}_counts": n * COUNT for n in COUNT_BANDS}
        for band, width in bands.items():
            found[f"{name}_within_{band}"] = float(100 * np.sum(apart < width) / len(solved))
    return found


def case_errors(predicted: Array, solved: Array) -> Array:
    """The size of each case's error. For a distribution it is the root mean square."""
    apart = predicted - solved
    if apart.ndim == 1:
        return np.abs(apart)
    return np.asarray(np.sqrt(np.square(apart, out=apart).mean(axis=1)))
