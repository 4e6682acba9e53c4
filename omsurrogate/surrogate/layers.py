"""Fully connected networks, several of one size evaluated together, in torch or in numpy.

torch trains, differentiates and runs large batches. For one case its overhead is most of the time,
so the same forward pass runs on numpy arrays too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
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

    Each layer is (members, inputs + 1, outputs), with the bias as its last row. With ``skips``,
    each hidden layer after the first adds to its input.
    """

    def __init__(
        self, layers: Sequence[Values], activation: Activation, skips: bool = False
    ) -> None:
        # numpy is several times as fast with contiguous arrays.
        is_numpy = isinstance(layers[0], np.ndarray)
        tidy = np.ascontiguousarray if is_numpy else lambda part: part
        self._first, *self._hidden, self._last = (
            (tidy(layer[:, -1:]), tidy(layer[:, :-1])) for layer in layers
        )
        self._linear: Callable[..., Values] = _linear if is_numpy else torch.baddbmm
        self._activate, self._skips = _ACTIVATIONS[activation][is_numpy], skips

    def __call__(self, values: Values) -> Values:
        linear, activate = self._linear, self._activate
        values = activate(linear(self._first[0], values, self._first[1]))
        for bias, weight in self._hidden:
            found = activate(linear(bias, values, weight))
            values = values + found if self._skips else found
        return linear(self._last[0], values, self._last[1])


def _linear(bias: Values, values: Values, weight: Values) -> Values:
    return values @ weight + bias


_ACTIVATIONS: dict[Activation, tuple[Callable[[Values], Values], ...]] = {
    "gelu": (torch.nn.functional.gelu, lambda values: values * ndtr(values)),
    "relu": (torch.relu, lambda values: values * (values > 0)),
}
