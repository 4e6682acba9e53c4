"""How far toward stall and buffet the training cases reach, for each shape, Mach and Reynolds.

Over a wide domain no one limit on alpha will do: a thick section at low speed has cases up to 25
degrees, and the same section in transonic flow only up to 3. So a small network learns that edge of
the data, as a high quantile of the `lifting_angle`. It does not see alpha, so the alphas that it
admits form one unbroken range. A quantile overshoots for sections that stall early, so the edge is
also drawn in where the model predicts more separation than any of its cases has.
"""

from __future__ import annotations

import numpy as np
import torch

from omsurrogate.arrays import Array, Named, Values
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import learning_rate_at
from omsurrogate.surrogate.layers import new_layers
from omsurrogate.surrogate.mirror import lifting_angle
from omsurrogate.surrogate.network import EDGE_DEPTH, Network
from omsurrogate.surrogate.soap import Soap

LEAST_CASES = 2000  # with fewer, an edge in so many dimensions is mostly chance
QUANTILE = 0.99
SEPARATING, SEPARATING_WEIGHT = 0.03, 20  # so that a crowd of attached cases does not draw it in
DEEP_WEIGHT, DEEP_ANGLES = 0.05, np.arange(1.0, 32)
WIDTH, STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 24, 1500, 512, 0.01, 1.0


def with_edge(network: Network, examples: Examples) -> Network:
    """A symmetric network, with an edge that is fitted to these upright examples."""
    turbulent = Network(network.settings, network.adapters, network.weights)
    in_numpy, separation = turbulent.in_numpy().brief(), examples.outputs["separation"]
    most_separation = separation[examples.having("separation")].max(initial=0)

    def prepare(block: Examples) -> Named:
        features = in_numpy.features(in_numpy.encode(block.inputs["ordinates"]), block.inputs)
        return {
            "seen": in_numpy.without_alpha(features),
            "angles": lifting_angle(block.inputs),
            "deep": _deep_stall(in_numpy, block.inputs, most_separation),
        }

    seen, angles, deep = (torch.tensor(v).float() for v in examples.in_blocks(prepare).values())
    chances = torch.tensor(np.where(separation > SEPARATING, SEPARATING_WEIGHT, 1.0))
    layers = new_layers(1, [seen.shape[1], *[WIDTH] * EDGE_DEPTH, 1])
    weights = network.weights | {f"edge.{n}": layer for n, layer in enumerate(layers)}
    free = [layer.requires_grad_() for layer in layers]
    optimizer = Soap(free, WEIGHT_DECAY)
    for step in range(STEPS):
        batch = torch.multinomial(chances, BATCH, replacement=True)
        limit = turbulent.with_weights(weights).edge(seen[batch])
        loss = (_pinball(angles[batch] - limit) + DEEP_WEIGHT * (limit - deep[batch]).relu()).mean()
        optimizer.step(
            torch.autograd.grad(loss, free), LEARNING_RATE * learning_rate_at(step, STEPS)
        )
    return network.with_weights(weights).converted(torch.Tensor.detach)


def _deep_stall(network: Network, inputs: Named, most_separation: float) -> Array:
    """For each case, the least lifting angle past its own with more predicted separation."""
    own = lifting_angle(inputs)
    deep = np.full(len(own), np.inf)
    if most_separation > SEPARATING and "separation" in network.columns.names:
        shape = network.encode(inputs["ordinates"])
        for angle in DEEP_ANGLES[::-1]:
            features = network.features(shape, inputs | {"alpha": inputs["alpha"] - own + angle})
            found = network.outputs(network.members(features).outputs, shape)
            deep[(found["separation"] > most_separation) & (angle > own)] = angle
    return deep


def _pinball(beyond: Values) -> Values:
    """The loss whose minimum is the `QUANTILE`."""
    return torch.maximum(QUANTILE * beyond, (QUANTILE - 1) * beyond)
