"""How far a model is from its solver."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import COEFFICIENTS, COUNT
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.transforms import FORCES


def evaluate(model: Model, examples: Examples) -> dict[str, float]:
    """`errors` over all the examples, in the domain or not, and how often the intervals hold."""
    outputs, doubts, values = model.assess(*split_inputs(examples.inputs))
    covered = np.abs(outputs - examples.outputs)[:, :FORCES] <= doubts
    shares = dict(zip(COEFFICIENTS, 100 * covered.mean(axis=0), strict=True))
    return (
        errors(outputs, examples.outputs)
        | {f"{name}_covered_percent": float(share) for name, share in shares.items()}
        | {"outside_domain": int((model.domain.margins(values).min(axis=1) < 0).sum())}
    )


def errors(outputs: Array, truth: Array) -> dict[str, float]:
    """Absolute errors at equal alpha. That of Cp is left out if the cases have none."""
    apart = np.abs(outputs - truth)
    cl, cd, cm = apart[:, :FORCES].T
    cp = np.median(np.sqrt((apart[:, FORCES:] ** 2).mean(axis=1)))
    return {
        "cases": len(truth),
        "cd_median_counts": float(np.median(cd) / COUNT),
        "cd_mean_counts": float(cd.mean() / COUNT),
        "cd_worst_counts": float(cd.max() / COUNT),
        "cl_mean": float(cl.mean()),
        "cm_mean": float(cm.mean()),
    } | ({"cp_rmse_median": float(cp)} if np.isfinite(cp) else {})
