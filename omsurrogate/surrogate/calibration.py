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
from omsurrogate.surrogate.uncertainty import (
    error_unit,
    expected_square,
    how_separated,
    variance_of,
)

COVERAGE = 0.9
TAIL = 4.0  # degrees of freedom of the Student distribution that the errors are fitted with
LEAST_OF_A_KIND = 30  # attached and separated cases, to tell their errors apart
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


def calibrate(network: Network, held_out: Named, truth: Named) -> Named:
    """The weights of the network's uncertainty, from `predictions` of cases that it has not seen.

    ``uncertainty`` has a column for each scalar output: the weight of any expected error, that of
    each variance, and last the floor. ``widening`` has each output's gain in separated flow.
    What the cases cannot tell, such as an output that a table lacks, keeps the weights that it had.
    """
    columns, variances = network.columns, held_out["variances"]
    first, share = int(network.settings.learns_error), how_separated(held_out)
    weights = np.zeros((first + columns.size + 1, len(columns.scalars)))
    earlier, gains = network.weights.get("uncertainty", weights[:, :0]), 0 * weights[0]
    earlier_gains = network.weights.get("widening", gains[:0])
    gains[: len(earlier_gains)] = earlier_gains
    for number, name in enumerate(columns.scalars):
        errors = (held_out[name] - truth[name]) / error_unit(name, held_out, network.drag_offset)
        known, column = np.isfinite(errors), weights[:, number]
        if not known.any():
            if number >= earlier.shape[1]:
                raise InputError(f"No validation case has `{name}`. Add some that do.")
            column[: len(earlier) - 1], column[-1] = earlier[:-1, number], earlier[-1, number]
            continue
        terms = np.column_stack([variances[:, [number, -1]], np.ones(len(errors))])
        usual = np.median(terms[known], axis=0).clip(min=1e-12)
        terms, attached, separated = terms / usual, known & (share <= 0.5), known & (share > 0.5)
        if min(attached.sum(), separated.sum()) >= LEAST_OF_A_KIND:
            sizes = np.sqrt(terms @ _mix(terms[attached], errors[attached]))
            needed = (np.abs(errors) / sizes - 1)[separated] / share[separated]
            gains[number] = max(_covering(needed), 0)
        errors = errors / (1 + gains[number] * share)
        own, steadier, floor = _mix(terms[known], errors[known]) / usual
        column[first:][columns.places[name]], column[-1] = own, floor
        column[0 if first else columns.places["cp"]] = steadier
    return {"uncertainty": weights} | (
        {"widening": gains} if gains.any() or len(earlier_gains) else {}
    )


def _mix(terms: Array, errors: Array) -> Array:
    """The most likely mix of the terms, scaled so that it covers `COVERAGE` of new errors."""
    size = np.median(errors**2) + 1e-20

    def surprise(logs: Array) -> float:
        variance = size * terms @ np.exp(logs)
        fit = np.log(variance) / 2 + (TAIL + 1) / 2 * np.log1p(errors**2 / (TAIL * variance))
        return float(fit.sum() + PRIOR * logs.var() * len(logs))

    mix = np.exp(minimize(surprise, np.zeros(3), bounds=[(-12, 12)] * 3).x)
    return np.asarray(mix * max(_covering(np.abs(errors) / np.sqrt(terms @ mix)), 1e-9) ** 2)


def _covering(sizes: Array) -> float:
    """What `COVERAGE` of new sizes stay under. A small sample's own quantile falls short."""
    return float(hdquantiles(sizes, [min(COVERAGE * (1 + 1 / len(sizes)), 0.99)])[0])
