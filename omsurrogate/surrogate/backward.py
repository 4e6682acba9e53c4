"""The forces' derivatives by the inputs, written out in numpy.

For one case this is several times quicker than autograd, which the tests hold it to.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COUNT
from omsurrogate.geometry import encoding
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.layers import Tape
from omsurrogate.surrogate.network import DETAIL_PRICE, SEEN, SPREADS, Network, Shape
from omsurrogate.surrogate.transforms import FORCES, OUTPUTS, force_slopes

_SEEDS = np.eye(FORCES, OUTPUTS)


def force_jacobian(network: Network, row: Array) -> tuple[Shape, Array, Array, Array]:
    """For one row of inputs: its `Shape`, the members' outputs, their mean, and (forces, row)."""
    ordinates, flow = split_inputs(row)
    tape: Tape = []
    shape = network.see(ordinates)
    features = network.features(shape, flow)
    members = network.members(features, tape)
    outputs = network.outputs(members, shape)

    slopes = force_slopes(outputs, network.drag_offset - shape.price)
    by_member = _SEEDS * (slopes[:, None] * network.weights["output_scale"] / len(members))
    by_feature = _through_members(network, features, tape, by_member)
    by_modes, by_scaled = by_feature[:, 1 : -len(SPREADS)], by_feature[:, -len(SPREADS) :] / SPREADS
    by_alpha, by_mach, by_factor, by_log_reynolds, by_gap, _ = by_scaled.T

    by_row = np.empty((FORCES, len(row)))
    by_row[:, : encoding.SIZE] = _through_modes(network, shape, by_modes)
    by_row[:, encoding.SIZE // 2 - 1] += by_gap
    by_row[:, encoding.SIZE - 1] -= by_gap
    mach, _, reynolds = flow
    factor_slope = network.recipe.prandtl_glauert * mach * features[0] ** 3
    by_mach = by_mach + (by_factor + by_feature[:, 0]) * factor_slope
    by_row[:, encoding.SIZE :].T[:] = by_mach, by_alpha, by_log_reynolds / reynolds
    return shape, members, outputs, by_row


def _through_modes(network: Network, shape: Shape, by_modes: Array) -> Array:
    """Retrace `Network.see`, for the modes and for the price on drag."""
    vectors, (own, before) = network.weights["modes"], encoding.SLOPE_BANDS
    by_unseen = COUNT * (DETAIL_PRICE[0] + 2 * DETAIL_PRICE[1] * shape.unseen)
    by_rest = _SEEDS[:, 1:2] * (2 * by_unseen * shape.rest)
    by_unscaled = by_modes * network.weights["mode_scale"] - by_rest @ network.mode_slopes.T
    by_slope = by_rest + by_unscaled @ vectors.T
    by_ordinate: Array = by_slope * own
    by_ordinate[:, :-1] += by_slope[:, 1:] * before
    return by_ordinate


def _through_members(network: Network, features: Array, tape: Tape, by_output: Array) -> Array:
    """Retrace `Network.members` from its end, and add up the members."""
    by_feature = np.zeros((network.recipe.members, FORCES, len(features)))
    for start, shift, residual in reversed(network.stages):
        by_seen = residual.pull_back(by_output, tape)
        by_output = by_output + by_seen[..., :OUTPUTS] * SEEN
        if shift is not None:
            by_feature[..., start:] += by_seen[..., OUTPUTS:]
    end = network.recipe.modes + 2
    by_input = network.base.pull_back(by_output, tape)
    by_given = by_input[..., :-2] * features[0]
    by_feature[..., 0] = (by_input[..., :-2] * tape.pop()).sum(axis=-1)
    by_feature[..., 1:end] += by_given
    by_feature[..., end : end + 2] += by_input[..., -2:]
    for start, shift, _ in reversed(network.stages):
        if shift is not None:
            by_feature[..., start:] += shift.pull_back(by_given, tape)
    return np.asarray(by_feature.sum(axis=0))
