"""Fully connected networks, several of one size evaluated together, in torch or in numpy.

torch trains, differentiates and runs large batches. For one case its overhead is most of the time,
so the same code runs on numpy arrays too. There a lone case may have no axis for the cases, which
turns most of its arithmetic into that of plain numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.surrogate.recipe import Activation

_BELL_HEIGHT = (2 * np.pi) ** -0.5

Values: TypeAlias = Any
"""A tensor or a numpy array. What comes out of a function is of the kind that went in."""

Tape: TypeAlias = list[Array]
"""What a pass in numpy leaves for the way back."""


def library_of(values: Values) -> ModuleType:
    return torch if isinstance(values, Tensor) else np


def side_by_side(*columns: Values) -> Values:
    """A row for each entry of the first column. The others broadcast to it."""
    if isinstance(columns[0], float):
        return np.array(columns)
    xp = library_of(columns[0])
    zero = xp.zeros_like(columns[0])
    return xp.stack([column + zero for column in columns], -1)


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
        tidy = np.ascontiguousarray if library_of(layers[0]) is np else lambda bias: bias
        self._layers: list[tuple[Values, Values]] = [
            (tidy(layer[:, -1:]), layer[:, :-1]) for layer in layers
        ]
        self._smooth = activation == "gelu"

    def __call__(self, values: Values, tape: Tape | None = None) -> Values:
        if isinstance(values, Tensor):
            activate = torch.nn.functional.gelu if self._smooth else torch.relu
            for number, (bias, weight) in enumerate(self._layers):
                values = torch.baddbmm(bias, activate(values) if number else values, weight)
            return values
        for number, (bias, weight) in enumerate(self._layers):
            if number:
                gate = ndtr(values) if self._smooth else values > 0
                if tape is not None:
                    bell = np.exp(-0.5 * values * values) * _BELL_HEIGHT * self._smooth
                    tape.append(gate + values * bell)
                values *= gate
            values = values @ weight
            values += bias
        return values

    def pull_back(self, by_output: Array, tape: Tape) -> Array:
        """From derivatives by the outputs of the last pass on ``tape``, to those by its inputs."""
        for number, (_, weight) in enumerate(reversed(self._layers)):
            by_output = by_output * tape.pop() if number else by_output
            # A few products with a vector are quicker than one with a thin matrix.
            by_output = (weight[:, None] @ by_output[..., None])[..., 0]
        return by_output
