"""The optimizer: Adam in the eigenbasis of each layer's gradient covariance.

This is SOAP (Vyas and others, 2024). Its steps cost about twice Adam's on these small networks,
and it reaches a lower error in far fewer of them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM, VARIANCE_MEMORY, COVARIANCE_MEMORY = 0.95, 0.99, 0.9
OBSERVE_EVERY, TURN_EVERY = 4, 20  # steps
DAMPING = 1e-3  # of the mean gradient, so that directions with none stay still


class Soap:
    """Updates ``layers``, each (members, inputs, outputs), in place."""

    def __init__(self, layers: Sequence[Tensor], weight_decay: float) -> None:
        self._layers = [_Layer(layer) for layer in layers]
        self._weight_decay = weight_decay
        self._steps = 0

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], learning_rate: float) -> None:
        self._steps += 1
        steps = self._steps
        unbiased = math.sqrt(1 - VARIANCE_MEMORY**steps) / (1 - MOMENTUM**steps)
        for layer, gradient in zip(self._layers, gradients, strict=True):
            if steps % OBSERVE_EVERY == 0 or steps < TURN_EVERY:
                layer.observe(gradient)
            if steps % TURN_EVERY == 0 or steps in (3, 10):
                layer.turn()
            layer.weights.mul_(1 - learning_rate * self._weight_decay)
            layer.weights.sub_(layer.direction(gradient), alpha=learning_rate * unbiased)


class _Layer:
    """Adam's two moments, held in the bases of the layer's input side and its output side."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self._mean, self._square = torch.zeros(weights.shape), torch.zeros(weights.shape)
        members, *sizes = weights.shape
        self._covariances = [torch.zeros(members, size, size) for size in sizes]
        self._bases = [torch.eye(size).repeat(members, 1, 1) for size in sizes]

    def observe(self, gradient: Tensor) -> None:
        for covariance, side in zip(self._covariances, (gradient, gradient.mT), strict=True):
            covariance.lerp_(side @ side.mT, 1 - COVARIANCE_MEMORY)

    def turn(self) -> None:
        """One step of power iteration toward the eigenvectors. The moments turn with them."""
        before, self._bases = self._bases, []
        for covariance, basis in zip(self._covariances, before, strict=True):
            size = covariance.diagonal(dim1=1, dim2=2).mean(dim=1)[:, None, None] + 1e-30
            self._bases.append(torch.linalg.qr(covariance / size @ basis + 1e-6 * basis)[0])
        left, right = (new.mT @ old for new, old in zip(self._bases, before, strict=True))
        self._mean = left @ self._mean @ right.mT
        self._square = left.square() @ self._square @ right.square().mT

    def direction(self, gradient: Tensor) -> Tensor:
        left, right = self._bases
        turned = left.mT @ gradient @ right
        self._mean.lerp_(turned, 1 - MOMENTUM)
        self._square.lerp_(turned.square_(), 1 - VARIANCE_MEMORY)
        spread = self._square.sqrt()
        return left @ (self._mean / spread.add_(DAMPING * spread.mean() + 1e-20)) @ right.mT
