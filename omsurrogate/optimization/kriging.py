"""A Gaussian process that interpolates values and directional derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg import block_diag, cho_factor, cho_solve
from torch import Tensor

from omsurrogate.arrays import Array

LENGTHS = (0.5, 1.0, 2.0, 4.0, 8.0)  # the length scales to choose from
USUAL_LENGTH = 2.0  # the centre of a weak prior over them, which decides while there is one sample
AMPLITUDES = (0.1, 0.3, 1.0, 3.0, 10.0)  # relative to the size of the data


@dataclass(frozen=True, eq=False)
class Sample:
    """A value at ``point``, and the slopes along the orthonormal columns of ``directions``."""

    point: Array
    value: float
    value_noise: float
    directions: Array
    slopes: Array
    slope_noise: float


class Kriging:
    """A plane plus a Matern 5/2 process, with the length and amplitude that are most likely.

    It passes exactly through the value of the first sample.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._origin = torch.tensor(samples[0].point)
        points = np.array([sample.point - samples[0].point for sample in samples])
        slopes = np.hstack([sample.slopes for sample in samples])
        data = np.hstack([[sample.value - samples[0].value for sample in samples], slopes])
        noise = np.hstack(
            [[s.value_noise for s in samples], *([s.slope_noise] * len(s.slopes) for s in samples)]
        )
        directions = np.hstack([sample.directions for sample in samples])
        owner = np.repeat(np.arange(len(samples)), [len(sample.slopes) for sample in samples])

        fits = []
        for length in LENGTHS:
            covariance = _covariance(points, directions, owner, length)
            size = np.sqrt(np.mean(data**2 / np.diag(covariance))) + 1e-12
            for amplitude in size * np.array(AMPLITUDES):
                nugget = (noise / amplitude) ** 2 + 1e-10 * np.diag(covariance)
                factor = cho_factor(covariance + np.diag(nugget))
                weights = cho_solve(factor, data)
                surprise = data @ weights / (2 * amplitude**2) + len(data) * np.log(amplitude)
                surprise += np.log(np.diag(factor[0])).sum() + np.log(length / USUAL_LENGTH) ** 2
                fits.append((surprise, length, weights))
        _, length, weights = min(fits, key=lambda fit: fit[0])

        by_value, by_slope = np.split(weights, [len(samples)])
        pulls = (block_diag(*[np.ones(len(s.slopes)) for s in samples]) * by_slope) @ directions.T
        self._rate = np.sqrt(5) / length
        self._points, self._by_value, self._pulls = map(torch.tensor, (points, by_value, pulls))
        self._plane = torch.tensor((by_value @ points + pulls.sum(axis=0)) / length**2)
        self._level = 0.0
        self._level = samples[0].value - float(self(self._origin))

    def __call__(self, point: Tensor) -> Tensor:
        point = point - self._origin
        apart = point - self._points
        r = self._rate * (apart.square().sum(dim=1) + 1e-24).sqrt()
        values = (1 + r + r**2 / 3) * self._by_value
        slopes = self._rate**2 / 3 * (1 + r) * (apart * self._pulls).sum(dim=1)
        local: Tensor = (values + slopes) @ torch.exp(-r)
        return self._level + self._plane @ point + local


def _covariance(points: Array, directions: Array, owner: np.ndarray, length: float) -> Array:
    """Between all values and then all slopes; slope ``k`` was taken at ``points[owner[k]]``."""
    rate = np.sqrt(5) / length
    r = rate * np.linalg.norm(points[:, None] - points, axis=-1)
    first = rate**2 / 3 * (1 + r) * np.exp(-r)
    second = rate**4 / 3 * np.exp(-r)
    along = points @ directions
    apart = along - along[owner, np.arange(len(owner))]  # (point i - point of k) . direction k

    values = 1 + points @ points.T / length**2 + (1 + r + r**2 / 3) * np.exp(-r)
    mixed = along / length**2 + first[:, owner] * apart
    pairs = np.ix_(owner, owner)
    slopes = (first[pairs] + 1 / length**2) * (directions.T @ directions)
    slopes += second[pairs] * apart[owner] * apart[owner].T
    return np.block([[values, mixed], [mixed.T, slopes]])
