"""Fully connected networks, several of one size evaluated together, in torch or in numpy.

torch trains, differentiates and runs large batches. For one case its overhead is most of the time,
so the same forward pass runs on numpy arrays too.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from omsurrogate.arrays import Values
from omsurrogate.surrogate.settings import Activation


def new_layers(members: int, sizes: Sequence[int]) -> list[Tensor]:
    """The last layer is zero, so a new residual network changes nothing."""
    layers = [torch.randn(members, m + 1, n) / m**0.5 for m, n in pairwise(sizes)]
    for layer in layers:
        layer[:, -1] = 0
    layers[-1].zero_()
    return layers


class Perceptrons:
    """Maps (members, cases, inputs) to (members, cases, outputs).

    Each layer is (members, inputs + 1, outputs), with the bias as its last row.
    """

    def __init__(self, layers: Sequence[Values], activation: Activation) -> None:
        # numpy adds a contiguous bias several times as fast.
        tidy = np.ascontiguousarray if isinstance(layers[0], np.ndarray) else lambda bias: bias
        self._layers: list[tuple[Values, Values]] = [
            (tidy(layer[:, -1:]), layer[:, :-1]) for layer in layers
        ]
        self._smooth = activation == "gelu"

    def __call__(self, values: Values) -> Values:
        if isinstance(values, Tensor):
            activate = torch.nn.functional.gelu if self._smooth else torch.relu
            for number, (bias, weight) in enumerate(self._layers):
                values = torch.baddbmm(bias, activate(values) if number else values, weight)
            return values
        for number, (bias, weight) in enumerate(self._layers):
            if number:
                values *= ndtr(values) if self._smooth else values > 0
            values = values @ weight
            values += bias
        return values
