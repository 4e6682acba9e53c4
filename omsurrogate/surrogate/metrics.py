"""How far a model is from its solver."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COEFFICIENTS, COUNT
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.transforms import FORCES

PERCENT_BANDS = {"cl": (1, 5, 10), "cd": (5, 10, 20), "cm": (5, 10, 20)}
COUNT_BANDS = (1, 2)


def evaluate(model: Model, examples: Examples) -> dict[str, float]:
    """`errors` and `scores` over all the examples, in the domain or not, and the coverage."""
    outputs, doubts, values = examples.in_blocks(
        lambda block: model.assess(*split_inputs(block.inputs))
    )
    covered = np.abs(outputs[:, :FORCES] - examples.outputs[:, :FORCES]) <= doubts
    shares = dict(zip(COEFFICIENTS, 100 * covered.mean(axis=0), strict=True))
    return (
        errors(outputs, examples.outputs)
        | scores(outputs, examples.outputs)
        | {f"{name}_covered_percent": float(share) for name, share in shares.items()}
        | {"outside_domain": int((model.domain.margins(values).min(axis=1) < 0).sum())}
    )


def errors(outputs: Array, truth: Array) -> dict[str, float]:
    """Absolute errors at equal alpha. That of Cp is left out if the cases have none."""
    cl, cd, cm = np.abs(outputs[:, :FORCES] - truth[:, :FORCES]).T
    cp = np.median(cp_rmse(outputs, truth))
    return {
        "cases": len(truth),
        "cd_median_counts": float(np.median(cd) / COUNT),
        "cd_mean_counts": float(cd.mean() / COUNT),
        "cd_worst_counts": float(cd.max() / COUNT),
        "cl_mean": float(cl.mean()),
        "cm_mean": float(cm.mean()),
    } | ({"cp_rmse_median": float(cp)} if np.isfinite(cp) else {})


def scores(outputs: Array, truth: Array) -> dict[str, float]:
    """R squared, and the percentage of cases whose error is within each band."""
    found = {}
    for name, ours, theirs in zip(COEFFICIENTS, outputs.T, truth.T, strict=False):
        apart = np.abs(ours - theirs)
        if np.ptp(theirs) > 0:
            found[f"{name}_r2"] = float(1 - np.mean(apart**2) / theirs.var())
        bands = {f"{n}_percent": n / 100 * np.abs(theirs) for n in PERCENT_BANDS[name]}
        if name == "cd":
            bands |= {f"{n}_counts": np.full(len(truth), n * COUNT) for n in COUNT_BANDS}
        for band, width in bands.items():
            found[f"{name}_within_{band}"] = float(100 * np.sum(apart < width) / len(truth))
    return found


def cp_rmse(outputs: Array, truth: Array) -> Array:
    """The root mean square error of each case's Cp, over its stations. NaN if it has no Cp."""
    apart = outputs[:, FORCES:] - truth[:, FORCES:]
    return np.asarray(np.sqrt(np.square(apart, out=apart).mean(axis=1)))
