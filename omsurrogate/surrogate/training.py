"""Pre-train a base, and transfer it to a second solver."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from omsurrogate.cfd.flow import COUNT, CP_X
from omsurrogate.errors import InputError
from omsurrogate.surrogate.domain import Domain
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe, Fit

OnStep = Callable[[], None]


def train(examples: Examples, recipe: BaseRecipe, on_step: OnStep = lambda: None) -> Model:
    """Fit a new base. It does not see the Reynolds number, so the examples should be Euler's."""
    with _seeded(recipe.seed):
        network = Network(recipe)
        _check_drag(examples, recipe.drag_offset)
        network.fit_scales(examples.inputs, examples.outputs)
        _fit(network, examples, recipe, on_step)
    return Model(network, Domain.around(examples), {examples.recipe: len(examples)})


def transfer(
    model: Model, examples: Examples, recipe: AdapterRecipe, on_step: OnStep = lambda: None
) -> Model:
    """Fit a new adapter to RANS examples, on a frozen copy of the base of ``model``."""
    _check_drag(examples, 0)
    with _seeded(recipe.seed):
        network = copy.deepcopy(model.network).float()
        network.add_adapter(recipe)
        _fit(network, examples, recipe, on_step)
    base = next(iter(model.trained_on.items()))
    return Model(network, Domain.around(examples), dict([base, (examples.recipe, len(examples))]))


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def _check_drag(examples: Examples, offset: float) -> None:
    lowest = float(examples.outputs[:, 1].min()) / COUNT
    if lowest + offset <= 0:
        raise InputError(
            f"A case has {lowest:.1f} counts of drag, which has no logarithm with a `drag_offset` "
            f"of {offset:g}. Check the case, or raise the offset."
        )


def _fit(network: Network, examples: Examples, fit: Fit, on_step: OnStep) -> None:
    """AdamW under a one-cycle schedule. Each member draws batches of its own."""
    inputs = examples.inputs.float()
    targets = network.standardize(examples.outputs).float()
    cp_weights = [fit.cp_weight / len(CP_X)] * len(CP_X)
    weights = torch.tensor([fit.cl_weight, fit.cd_weight, fit.cm_weight, *cp_weights])
    free = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(free, weight_decay=fit.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, fit.learning_rate, total_steps=fit.steps + 20, pct_start=0.1
    )
    for _ in range(fit.steps):
        batch = torch.randint(len(inputs), (network.recipe.members, fit.batch))
        errors = torch.nn.functional.smooth_l1_loss(
            network.standardized(inputs[batch]), targets[batch], reduction="none", beta=fit.huber
        )
        optimizer.zero_grad()
        (errors @ weights).mean().backward()
        optimizer.step()
        schedule.step()
        on_step()
    if not all(parameter.isfinite().all() for parameter in free):
        raise InputError("Training diverged. Lower `learning_rate`.")
