"""How far a model is from its solver."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from omsurrogate.cfd.flow import COUNT
from omsurrogate.data.cases import Case
from omsurrogate.errors import InputError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.transforms import FORCES


def evaluate(model: Model, examples: Examples) -> dict[str, float]:
    """Absolute errors at equal alpha, over all the examples, whether in the domain or not."""
    errors = (model.network(examples.inputs) - examples.outputs).abs().numpy()
    cl, cd, cm = errors[:, :FORCES].T
    return {
        "cases": len(examples),
        "cd_median_counts": float(np.median(cd) / COUNT),
        "cd_mean_counts": float(cd.mean() / COUNT),
        "cd_worst_counts": float(cd.max() / COUNT),
        "cl_mean": float(cl.mean()),
        "cm_mean": float(cm.mean()),
        "cp_rmse_median": float(np.median(np.sqrt((errors[:, FORCES:] ** 2).mean(axis=1)))),
    }


def held_out_errors(model: Model, cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """`evaluate` on whichever of the validation and the test split have cases."""
    errors: dict[str, dict[str, float]] = {}
    for split in ("validation", "test"):
        with suppress(InputError):
            errors[split] = evaluate(model, Examples.select(cases, model.physics, split))
    return errors
