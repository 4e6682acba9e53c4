"""Fit some of a network's layers to examples."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from omsurrogate.arrays import Array, Named
from omsurrogate.cfd.variables import COUNT
from omsurrogate.errors import InputError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.settings import Fit
from omsurrogate.surrogate.soap import Soap

WARM_UP = 0.05  # of the steps; the learning rate then falls to zero along a line
USUAL_ERROR, ERROR_WEIGHT = 0.02, 0.02  # of a network that learns its error, on the learned scale


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def learning_rate_at(step: int, steps: int) -> float:
    """As a share of the greatest."""
    return min(min((step + 1) / WARM_UP, (steps - step) / (1 - WARM_UP)) / steps, 1)


def check_examples(examples: Examples, settings: Fit, offset: float) -> None:
    """Raise `InputError` if they lack an output that is to be learned, or a drag's logarithm."""
    for name in settings.outputs:
        if not examples.having(name).any():
            raise InputError(f"No training case has `{name}`. Take it out of `outputs`.")
    lowest = float(examples.outputs["cd"].min()) / COUNT
    if lowest + offset <= 0:
        raise InputError(
            f"A case has {lowest:.1f} counts of drag, which has no logarithm with a `drag_offset` "
            f"of {offset:g}. Check the case, or raise the offset."
        )


def fit(
    network: Network,
    names: list[str],
    examples: Examples,
    settings: Fit,
    on_step: Callable[[], None],
    rows: slice | np.ndarray = slice(None),
    extra_loss: Callable[[Network], torch.Tensor] | None = None,
) -> None:
    """Train the layers of these ``names`` in place, on all of the examples or on some ``rows``.

    Each member draws batches of its own. Any ``extra_loss`` is added at each step.
    """
    in_numpy, columns = network.in_numpy(), network.columns

    def prepare(block: Examples) -> Named:
        shape = in_numpy.encode(block.inputs["ordinates"])
        weights = [block.having(name) * settings.weight_of(name) for name in columns.names]
        parts = {
            "features": in_numpy.features(shape, block.inputs, block.coarseness()),
            "targets": in_numpy.targets(block.outputs, shape),
            "weights": np.column_stack(weights),
        }
        return {name: np.nan_to_num(part).astype(np.float32) for name, part in parts.items()}

    features, targets, weights = map(torch.from_numpy, examples.in_blocks(prepare).values())
    gains = torch.tensor(np.nan_to_num(_gains(network, examples.outputs["cd"][rows]))).float()
    used = torch.from_numpy(np.arange(len(examples))[rows])

    free = [network.weights[name].requires_grad_() for name in names]
    optimizer = Soap(free, settings.weight_decay)
    for step in range(settings.steps):
        draws = torch.randint(len(used), (network.settings.members, settings.batch))
        batch = used[draws]
        latest = network.with_weights(network.weights)
        found = latest.members(features[batch])
        apart = columns.split(found.outputs - targets[batch])
        sizes = torch.stack(list(map(_size, apart.values())), dim=-1) * gains[draws]
        loss = (_huber(sizes, settings.huber) * weights[batch]).sum() / settings.batch
        if found.log_error is not None:
            error = sizes.detach()[..., :2].abs().sum(-1)  # in Cl and Cd
            loss = loss + ERROR_WEIGHT * _surprise(found.log_error, error).sum() / settings.batch
        if extra_loss:
            loss = loss + extra_loss(latest)
        if not loss.isfinite():
            raise InputError("Training diverged. Lower `learning_rate`.")
        rate = settings.learning_rate * learning_rate_at(step, settings.steps)
        optimizer.step(torch.autograd.grad(loss, free), rate)
        on_step()
    for layer in free:
        layer.requires_grad_(False)


def _huber(apart: torch.Tensor, width: float) -> torch.Tensor:
    zero = torch.zeros_like(apart)
    return torch.nn.functional.smooth_l1_loss(apart, zero, reduction="none", beta=width)


def _surprise(log_error: torch.Tensor, error: torch.Tensor) -> torch.Tensor:
    """How far the expected error is from the true one, in the logarithm."""
    return _huber(log_error - (error / USUAL_ERROR + 0.01).log(), 1.0)


def _size(apart: torch.Tensor) -> torch.Tensor:
    """A scalar's error for each member and case, or the root mean square of a distribution's."""
    return apart if apart.ndim == 2 else (apart.square().mean(-1) + 1e-12).sqrt()


def _gains(network: Network, cd: Array) -> Array:
    """What magnifies each case's errors in each output: the offset hides small drags."""
    drag, offset = np.abs(cd) / COUNT, network.drag_offset
    floor = min(network.settings.drag_floor or float(np.quantile(drag, 0.75)), offset)
    gains = np.ones((len(cd), len(network.columns.names)))
    gains[:, network.columns.names.index("cd")] = (drag + offset) / (drag + floor)
    return gains
