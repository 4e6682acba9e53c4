"""Fit the weights of the uncertainty's terms to the errors of held-out cases."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from scipy.optimize import minimize
from scipy.stats.mstats import hdquantiles

from omsurrogate.arrays import Array, Named
from omsurrogate.errors import InputError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.uncertainty import error_unit, expected_square, variance_of

COVERAGE = 0.9
TAIL = 4.0  # degrees of freedom of the Student distribution that the errors are fitted with
PRIOR = 0.1  # pulls the three terms' logarithms toward equal shares


def predictions(network: Network, examples: Examples, wanted: Collection[str]) -> Named:
    """The scalar outputs and any other ``wanted`` ones, each on its case's own mesh.

    ``variances`` has the members' variance in each scalar, and last the steadier measure.
    """
    columns = network.columns

    def predict(block: Examples) -> Named:
        shape = network.encode(block.inputs["ordinates"])
        members = network.members(network.features(shape, block.inputs, block.coarseness()))
        outputs = network.outputs(members.outputs, shape)
        variances = columns.split(variance_of(members.outputs))
        steadier = variances["cp"].sum(axis=1)
        if members.log_error is not None:
            steadier = expected_square(members.log_error)
        terms = [*(variances[name] for name in columns.scalars), steadier]
        kept = {name: outputs[name] for name in outputs if name in (*columns.scalars, *wanted)}
        return kept | {"variances": np.column_stack(terms)}

    return examples.in_blocks(predict)


def calibrate(network: Network, held_out: Named, truth: Named) -> Array:
    """The network's weights ``uncertainty``, from `predictions` of cases that it has not seen.

    They have a column for each scalar output: the weight of any expected error, that of each
    variance, and last the floor.
    An output that no case has, such as one that a table lacks, keeps the weights that it had.
    """
    columns, variances = network.columns, held_out["variances"]
    first = int(network.settings.learns_error)
    weights = np.zeros((first + columns.size + 1, len(columns.scalars)))
    for number, name in enumerate(columns.scalars):
        errors = (held_out[name] - truth[name]) / error_unit(name, held_out, network.drag_offset)
        known, earlier = np.isfinite(errors), network.weights.get("uncertainty", weights[:, :0])
        if not known.any() and number < earlier.shape[1]:
            weights[: len(earlier) - 1, number], weights[-1, number] = (
                earlier[:-1, number],
                earlier[-1, number],
            )
            continue
        if not known.any():
            raise InputError(f"No validation case has `{name}`. Add some that do.")
        terms = np.column_stack([variances[:, [number, -1]], np.ones(len(errors))])[known]
        usual = np.median(terms, axis=0).clip(min=1e-12)
        own, steadier, floor = _mix(terms / usual, errors[known]) / usual
        column = weights[:, number]
        column[first:][columns.places[name]], column[-1] = own, floor
        column[0 if first else columns.places["cp"]] = steadier
    return weights


def _mix(terms: Array, errors: Array) -> Array:
    """The most likely mix of the terms, scaled so that it covers `COVERAGE` of new errors."""
    size = np.median(errors**2) + 1e-20

    def surprise(logs: Array) -> float:
        variance = size * terms @ np.exp(logs)
        fit = np.log(variance) / 2 + (TAIL + 1) / 2 * np.log1p(errors**2 / (TAIL * variance))
        return float(fit.sum() + PRIOR * logs.var() * len(logs))

    mix = np.exp(minimize(surprise, np.zeros(3), bounds=[(-12, 12)] * 3).x)
    # The quantile of a small sample falls short of the population's; this level makes up for it.
    level = min(COVERAGE * (1 + 1 / len(errors)), 0.99)
    ratio = hdquantiles(np.abs(errors) / np.sqrt(terms @ mix), [level])[0]
    return np.asarray(mix * max(ratio, 1e-9) ** 2)
