"""Pre-train a base, and transfer a model to other cases. Both calibrate it on held-out ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.surrogate.calibration import HeldOut, calibrate
from omsurrogate.surrogate.domain import Domain, quantities
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import check_drag, fit, seeded
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.metrics import errors
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe

MIN_CASES = 10  # to train on
MIN_VALIDATION = 20  # with fewer, some training cases are held out instead
FOLDS = 5

OnProgress = Callable[[float], None]
"""Called with the share of the work that was just done."""


def train(
    examples: Examples,
    validation: Examples,
    recipe: BaseRecipe,
    on_progress: OnProgress = lambda share: None,
) -> Model:
    """Fit a new base. It does not see the Reynolds number, so RANS examples must share one."""
    examples = examples.finest().at_least(MIN_CASES, "to train on")
    validation = validation.finest()
    check_drag(examples, recipe.offset_for(recipe.physics))
    if recipe.physics == "rans" and np.ptp(examples.inputs[:, -1]) > 0:
        raise InputError(
            "A base does not see the Reynolds number, and these RANS cases have several. "
            "Train it on Euler cases, and `transfer` it to these."
        )
    if len(validation) < MIN_VALIDATION:
        aside = examples.folds(FOLDS) == 0
        examples, validation = examples[~aside], examples[aside]
    with seeded(recipe.seed):
        network = Network.new(recipe, examples.inputs, examples.outputs)
        layers = [name for name in network.weights if name.startswith("base.")]
        fit(network, layers, examples, recipe, partial(on_progress, 1 / recipe.steps))
    return _finish(network, examples, HeldOut.of(network.in_numpy(), validation), validation, None)


def transfer(
    model: Model,
    examples: Examples,
    validation: Examples,
    recipe: AdapterRecipe,
    on_progress: OnProgress = lambda share: None,
) -> Model:
    """Freeze ``model``, and fit one more adapter on it to the examples.

    The result's ``errors`` has ``before_transfer`` and ``held_out``. Both are on ``validation``,
    or with too few cases there, on each fold of the examples as it is left out in turn.
    Validation cases on coarser meshes help to calibrate it, but are not in those errors.
    """
    examples.finest().at_least(MIN_CASES, "to adapt to")
    check_drag(examples, model.network.recipe.offset_for(recipe.physics))
    by_folds = len(validation.finest()) < MIN_VALIDATION
    on_step = partial(on_progress, 1 / (recipe.steps * (1 + FOLDS * by_folds)))

    def adapted_to(rows: slice | np.ndarray) -> Network:
        with seeded(recipe.seed):
            frozen = model.network.converted(torch.Tensor.float)
            network = frozen.with_adapter(recipe)
            layers = [name for name in network.weights if name not in frozen.weights]
            fit(network, layers, examples, recipe, on_step, rows)
        return network

    network = adapted_to(slice(None))
    if by_folds:
        held_out, validation = _cross_validate(adapted_to, examples), examples.finest()
    else:
        held_out = HeldOut.of(network.in_numpy(), validation)
    adapted = _finish(network, examples, held_out, validation, model)
    del held_out  # as large as the predictions that follow
    judged = validation.finest()
    (before,) = judged.in_blocks(lambda block: [model.in_numpy(block.inputs)])
    adapted.errors["before_transfer"] = errors(before, judged.outputs)
    return adapted


def _cross_validate(adapted_to: Callable[[np.ndarray], Network], examples: Examples) -> HeldOut:
    """Predict each of the finest examples with a network that was fitted without its fold."""
    folds, finest = examples.folds(FOLDS), examples.finest()
    outputs, variances = np.empty((2, *finest.outputs.shape))
    for fold in range(FOLDS):
        network = adapted_to(folds != fold).in_numpy()
        rows = folds[examples.is_finest()] == fold
        if rows.any():
            part = HeldOut.of(network, finest[rows])
            outputs[rows], variances[rows] = part.outputs, part.variances
    return HeldOut(outputs, variances, network.drag_offset)


def _finish(
    network: Network, examples: Examples, held_out: HeldOut, truth: Examples, parent: Model | None
) -> Model:
    network.weights["doubt"] = torch.tensor(calibrate(held_out, truth.outputs)).float()
    in_numpy = network.in_numpy()

    def limited(block: Examples) -> list[Array]:
        ordinates, flow = split_inputs(block.inputs)
        return [quantities(ordinates, in_numpy.see(ordinates), flow, block.outputs[:, 0])]

    (values,) = examples.in_blocks(limited)
    domain = Domain.around(values, examples.physics == "rans", parent.domain if parent else None)
    counts = Counter(parent.trained_on if parent else {}) + examples.counts()
    finest = truth.is_finest()
    predicted = held_out.outputs if finest.all() else held_out.outputs[finest]
    measured = {"held_out": errors(predicted, truth.finest().outputs)}
    return Model(network, domain, dict(counts), measured)
