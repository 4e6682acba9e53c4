"""Gaussian processes that interpolate several outputs' values, and slopes of sums of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from omsurrogate.arrays import Array

USUAL_LENGTH = 2.0
MAX_FITS = 60  # in the search for the most likely length and amplitudes
# Priors on their logarithms: the length, all amplitudes together, and each one apart.
_PRIOR_SPREADS = (0.7, 2.0, 0.7)


@dataclass(frozen=True, eq=False)
class Slopes:
    """Of the outputs' sum with these ``weights``, along the orthonormal ``directions``' columns."""

    weights: Array
    directions: Array
    values: Array
    noise: float


@dataclass(frozen=True, eq=False)
class Sample:
    """Each output's value at ``point``, and any slopes that are known there."""

    point: Array
    values: Array
    noise: Array
    slopes: Sequence[Slopes] = ()


class Interpolant(NamedTuple):
    """A fitted process, or several with a first axis for them. Call it with a point for each."""

    origin: Tensor
    level: Tensor
    plane: Tensor
    rate: Tensor
    points: Tensor
    by_value: Tensor
    by_slope: Tensor

    @classmethod
    def stacked(cls, several: Sequence[Interpolant]) -> Interpolant:
        """Those with fewer samples are padded with samples of no weight."""
        return cls(
            *(pad_sequence(list(each), batch_first=True) for each in zip(*several, strict=True))
        )

    def take(self, rows: np.ndarray) -> Interpolant:
        return Interpolant(*(field[rows] for field in self))

    def __call__(self, point: Tensor) -> Tensor:
        point, rate = (point - self.origin)[..., None, :], self.rate[..., None]
        apart = point - self.points
        r = rate * (apart.square().sum(dim=-1, keepdim=True) + 1e-24).sqrt()
        values = (1 + r + r**2 / 3) * self.by_value
        slopes = rate**2 / 3 * (1 + r) * (apart[..., None, :] @ self.by_slope)[..., 0, :]
        local: Tensor = ((values + slopes) * torch.exp(-r)).sum(dim=-2)
        return self.level + (point @ self.plane)[..., 0, :] + local


def fit_kriging(samples: Sequence[Sample], amplitudes: Array) -> Interpolant:
    """For each output, a plane plus a Matern 5/2 process. It passes through the first sample.

    The outputs are independent, save where a slope of their sum ties them. They share a length.
    That and their amplitudes are the most likely ones, from a prior about ``amplitudes``.
    """
    first = samples[0]
    points = np.array([sample.point - first.point for sample in samples])
    slopes = [(n, one) for n, sample in enumerate(samples) for one in sample.slopes]
    directions = np.hstack([np.empty((len(first.point), 0)), *(s.directions for _, s in slopes)])
    owner = np.repeat([n for n, _ in slopes], [len(s.values) for _, s in slopes]).astype(int)

    # Each datum weighs the outputs, and is the value at a point or the slope along a direction.
    outputs = len(amplitudes)
    data = np.hstack([*(s.values - first.values for s in samples), *(s.values for _, s in slopes)])
    noise = np.hstack(
        [*(s.noise for s in samples), *([s.noise] * len(s.values) for _, s in slopes)]
    )
    mixes = np.vstack(
        [*[np.eye(outputs)] * len(samples), *([s.weights] * len(s.values) for _, s in slopes)]
    )
    kinds = np.append(np.arange(len(samples)).repeat(outputs), len(samples) + np.arange(len(owner)))

    def fit(logs: Array) -> tuple[float, float, Array]:
        length = USUAL_LENGTH * np.exp(logs[0])
        scaled = mixes * amplitudes * np.exp(logs[1:])
        covariance = _covariance(points, directions, owner, length)[np.ix_(kinds, kinds)]
        covariance *= scaled @ scaled.T
        covariance += np.diag(noise**2 + 1e-10 * np.diag(covariance))
        factor = cho_factor(covariance, check_finite=False)
        solved = cho_solve(factor, data, check_finite=False)
        common = logs[1:].mean()
        prior = np.array([logs[0], common, np.linalg.norm(logs[1:] - common)]) / _PRIOR_SPREADS
        surprise = (data @ solved + prior @ prior) / 2 + np.log(np.diag(factor[0])).sum()
        return surprise, length, solved[:, None] * scaled * amplitudes * np.exp(logs[1:])

    steps = np.vstack([np.zeros(outputs + 1), np.eye(outputs + 1)])
    options = {"maxfev": MAX_FITS, "initial_simplex": steps, "xatol": 0.1, "fatol": 0.1}
    best = minimize(lambda logs: fit(logs)[0], steps[0], method="Nelder-Mead", options=options)
    _, length, weights = fit(best.x)

    by_value = weights[: len(samples) * outputs].reshape(len(samples), outputs, -1).sum(axis=1)
    by_slope = weights[len(samples) * outputs :]
    pulls = np.array(
        [directions[:, owner == n] @ by_slope[owner == n] for n in range(len(samples))]
    )
    plane = (points.T @ by_value + pulls.sum(axis=0)) / length**2
    parts = first.point, 0 * first.values, plane, [np.sqrt(5) / length], points, by_value, pulls
    fitted = Interpolant(*(torch.tensor(np.array(part)) for part in parts))
    return fitted._replace(level=torch.tensor(first.values) - fitted(fitted.origin))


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
