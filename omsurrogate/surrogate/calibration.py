"""Fit the weights of the uncertainty's terms to the errors of held-out cases."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.stats.mstats import hdquantiles

from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COUNT
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.transforms import FORCES, OUTPUTS
from omsurrogate.surrogate.uncertainty import variance_of

COVERAGE = 0.9
TAIL = 4.0  # degrees of freedom of the Student distribution that the errors are fitted with
PRIOR = 0.1  # pulls the three terms' logarithms toward equal shares


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What a network said of cases that it was not trained on."""

    outputs: Array
    variances: Array
    drag_offset: float

    @classmethod
    def of(cls, network: Network, examples: Examples) -> HeldOut:
        def predict(block: Examples) -> tuple[Array, Array]:
            ordinates, flow = split_inputs(block.inputs)
            shape = network.see(ordinates)
            members = network.members(network.features(shape, flow, block.coarseness()))
            return network.outputs(members, shape), variance_of(members)

        outputs, variances = examples.in_blocks(predict)
        return cls(outputs, variances, network.drag_offset)


def calibrate(held_out: HeldOut, truth: Array) -> Array:
    """The weights ``doubt``: of each output's variance, and last the floor, for each force."""
    errors = held_out.outputs[:, :FORCES] - truth[:, :FORCES]
    errors[:, 1] /= held_out.outputs[:, 1] + held_out.drag_offset * COUNT
    variances = np.column_stack([held_out.variances, np.ones(len(truth))])
    weights = np.zeros((OUTPUTS + 1, FORCES))
    for force in range(FORCES):
        terms = np.zeros((OUTPUTS + 1, 3))
        terms[force, 0] = terms[FORCES:-1, 1] = terms[-1, 2] = 1
        terms /= np.median(variances @ terms, axis=0).clip(min=1e-12)
        weights[:, force] = terms @ _mix(variances @ terms, errors[:, force])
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
