"""A group of fully connected networks of one size, evaluated together."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn

from omsurrogate.surrogate.recipe import Activation


class Perceptrons(nn.Module):
    """Maps (members, cases, ``sizes[0]``) to (members, cases, ``sizes[-1]``).

    The last layer starts at zero, so a new residual network changes nothing.
    """

    def __init__(self, members: int, sizes: list[int], activation: Activation) -> None:
        super().__init__()
        weights = [torch.randn(members, m, n) / m**0.5 for m, n in pairwise(sizes)]
        weights[-1].zero_()
        self.weights = nn.ParameterList(weights)
        self.biases = nn.ParameterList(torch.zeros(members, 1, n) for n in sizes[1:])
        self._activation = {"gelu": nn.functional.gelu, "relu": torch.relu}[activation]

    def forward(self, values: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = torch.baddbmm(bias, self._activation(values) if layer else values, weight)
        return values
