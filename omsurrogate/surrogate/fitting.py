"""Fit some of a network's layers to examples."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import COUNT
from omsurrogate.errors import InputError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.recipe import Fit
from omsurrogate.surrogate.soap import Soap
from omsurrogate.surrogate.transforms import FORCES

WARM_UP = 0.05  # of the steps; the learning rate then falls to zero along a line


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def check_drag(examples: Examples, offset: float) -> None:
    lowest = float(examples.outputs[:, 1].min()) / COUNT
    if lowest + offset <= 0:
        raise InputError(
            f"A case has {lowest:.1f} counts of drag, which has no logarithm with a `drag_offset` "
            f"of {offset:g}. Check the case, or raise the offset."
        )


def fit(
    network: Network,
    names: list[str],
    examples: Examples,
    recipe: Fit,
    on_step: Callable[[], None],
    rows: slice | np.ndarray = slice(None),
) -> None:
    """Train the layers of these ``names`` in place, on all of the examples or on some ``rows``.

    Each member draws batches of its own.
    """
    in_numpy = network.in_numpy()
    shares = [recipe.cl_weight, recipe.cd_weight, recipe.cm_weight, recipe.cp_weight]

    def prepare(block: Examples) -> list[Array]:
        ordinates, flow = split_inputs(block.inputs)
        shape = in_numpy.see(ordinates)
        known = in_numpy.targets(block.outputs, shape)
        weighting = np.isfinite(known[:, : FORCES + 1]) * shares
        given = in_numpy.features(shape, flow, block.coarseness())
        return [np.nan_to_num(part).astype(np.float32) for part in (given, known, weighting)]

    features, targets, weights = map(torch.from_numpy, examples.in_blocks(prepare))
    gains = torch.tensor(np.nan_to_num(_gains(network, examples.outputs[rows, 1]))).float()
    used = torch.from_numpy(np.arange(len(examples))[rows])

    free = [network.weights[name].requires_grad_() for name in names]
    optimizer = Soap(free, recipe.weight_decay)
    for step in range(recipe.steps):
        draws = torch.randint(len(used), (network.recipe.members, recipe.batch))
        batch = used[draws]
        outputs = Network(network.recipe, network.adapters, network.weights).members(
            features[batch]
        )
        apart = outputs - targets[batch]
        cp = (apart[..., FORCES:].square().mean(-1, keepdim=True) + 1e-12).sqrt()
        sizes = torch.cat([apart[..., :FORCES], cp], dim=-1) * gains[draws]
        errors = torch.nn.functional.smooth_l1_loss(
            sizes, torch.zeros_like(sizes), reduction="none", beta=recipe.huber
        )
        loss = (errors * weights[batch]).sum() / recipe.batch
        if not loss.isfinite():
            raise InputError("Training diverged. Lower `learning_rate`.")
        rate = min((step + 1) / WARM_UP, (recipe.steps - step) / (1 - WARM_UP)) / recipe.steps
        optimizer.step(torch.autograd.grad(loss, free), min(rate, 1) * recipe.learning_rate)
        on_step()
    for layer in free:
        layer.requires_grad_(False)


def _gains(network: Network, cd: Array) -> Array:
    """What magnifies each case's errors in the forces and Cp: the offset hides small drags."""
    drag, offset = np.abs(cd) / COUNT, network.drag_offset
    floor = min(network.recipe.drag_floor or float(np.quantile(drag, 0.75)), offset)
    gains = np.ones((len(cd), FORCES + 1))
    gains[:, 1] = (drag + offset) / (drag + floor)
    return gains
