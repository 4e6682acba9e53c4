"""Pre-train a base, and transfer a model to other cases. Both calibrate it on held-out ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from omsurrogate.arrays import Named, take
from omsurrogate.cfd.transition import is_laminar
from omsurrogate.errors import InputError
from omsurrogate.surrogate import edge
from omsurrogate.surrogate.calibration import calibrate, predictions
from omsurrogate.surrogate.domain import Domain, quantities
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import check_examples, fit, seeded
from omsurrogate.surrogate.metrics import errors
from omsurrogate.surrogate.mirror import BLEND
from omsurrogate.surrogate.model import WITH_TRANSITION, Model
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings
from omsurrogate.surrogate.untrained import new_base, with_adapter

MIN_CASES = 10  # to train on
MIN_VALIDATION = 20  # with fewer, some training cases are held out instead
FOLDS = 5
OVERLAP = 2 * BLEND  # degrees below zero lift, down to which a symmetric network is trained

OnProgress = Callable[[float], None]
"""Called with the share of the work that was just done."""


def train(
    examples: Examples,
    validation: Examples,
    settings: BaseSettings,
    on_progress: OnProgress = lambda share: None,
) -> Model:
    """Fit a new base. It does not see the Reynolds number, so RANS examples must share one.

    Parameters
    ----------
    examples, validation
        As `Examples.for_training` gives them. With fewer than 20 validation cases, a fifth of the
        examples is held out in their place.
    settings
        The network's size, and how it is fitted.
    on_progress
        Called with the share of the work that was just done.

    Returns
    -------
    Model
        Its ``errors["held_out"]`` are those on the validation cases.
    """
    examples = (
        examples.finest().attached(settings.most_separation).at_least(MIN_CASES, "to train on")
    )
    validation = validation.finest().attached(settings.most_separation)
    check_examples(examples, settings, settings.offset_for(settings.physics))
    if settings.physics == "rans" and np.ptp(examples.inputs["reynolds"]) > 0:
        raise InputError(
            "A base does not see the Reynolds number, and these RANS cases have several. "
            "Train it on Euler cases, and `transfer` it to these."
        )
    if len(validation) < MIN_VALIDATION:
        aside = examples.folds(FOLDS) == 0
        examples, validation = examples[~aside], examples[aside]
    counts = examples.counts()
    if settings.mirror:
        examples, validation = examples.upright(OVERLAP), validation.upright()
    with seeded(settings.seed):
        network = new_base(settings, examples.inputs, examples.outputs)
        layers = [name for name in network.weights if name.startswith("base.")]
        fit(network, layers, examples, settings, partial(on_progress, 1 / settings.steps))
    held_out = predictions(network.in_numpy(), validation, validation.known_outputs())
    return _finish(network, examples, held_out, validation, counts, None)


def transfer(
    model: Model,
    examples: Examples,
    validation: Examples,
    settings: AdapterSettings,
    on_progress: OnProgress = lambda share: None,
) -> Model:
    """Freeze ``model``, and fit one more adapter on it to the examples.

    Parameters
    ----------
    model
        What to start from. It is not changed.
    examples, validation
        As `Examples.for_training` gives them. With fewer than 20 validation cases, each fifth of
        the examples is left out in turn in their place.
    settings
        The adapter's size, and how it is fitted.
    on_progress
        Called with the share of the work that was just done.

    Returns
    -------
    Model
        Its ``errors`` has ``before_transfer`` and ``held_out``, both on the validation cases. Those
        on coarser meshes help to calibrate its uncertainty, but are not in these errors.

    Notes
    -----
    An adapter with ``transition`` takes the place of any earlier one, and changes no turbulent
    answer. The names of its errors end in ``_with_transition``. Any other adapter changes the
    flows that such a one was fitted on, so it gives a model for turbulent flows alone.
    """
    examples, validation = (
        some.attached(settings.most_separation) for some in (examples, validation)
    )
    examples.finest().at_least(MIN_CASES, "to adapt to")
    if is_laminar(examples.inputs).all() != settings.transition:
        raise InputError("Give `for_training` and the settings the same `transition`.")
    counts = Counter({k: n for k, n in model.trained_on.items() if not k.endswith(WITH_TRANSITION)})
    counts += {r + WITH_TRANSITION * settings.transition: n for r, n in examples.counts().items()}
    mirror = model.network.settings.mirror
    if mirror:
        examples, validation = examples.upright(), validation.upright()
    check_examples(examples, settings, model.network.settings.offset_for(settings.physics))
    by_folds = len(validation.finest()) < MIN_VALIDATION
    on_step = partial(on_progress, 1 / (settings.steps * (1 + FOLDS * by_folds)))

    def adapted_to(rows: slice | np.ndarray) -> Network:
        with seeded(settings.seed):
            frozen = model.network.converted(torch.Tensor.float)
            network = with_adapter(frozen, settings, examples.outputs)
            layers = [name for name in network.weights if name not in frozen.weights]
            if mirror:
                fit(network, layers, examples[rows].upright(OVERLAP), settings, on_step)
            else:
                fit(network, layers, examples, settings, on_step, rows)
        return network

    network = adapted_to(slice(None))
    if by_folds:
        held_out, validation = _cross_validate(adapted_to, examples), examples.finest()
    else:
        held_out = predictions(network.in_numpy(), validation, validation.known_outputs())
    adapted = _finish(network, examples, held_out, validation, counts, model.domain)
    del held_out  # as large as the predictions that follow
    judged = validation.finest()
    earlier = model.laminar.in_numpy() if settings.transition and model.laminar else model.in_numpy
    before = predictions(earlier, judged, judged.known_outputs())
    adapted.errors["before_transfer"] = errors(before, judged.outputs)
    return _joined(model, adapted) if settings.transition else adapted


def errors_key(name: str, transition: bool) -> str:
    """Where a model keeps its errors of this name on turbulent cases, or on the others."""
    return name + "_with_transition" * transition


def _joined(turbulent: Model, laminar: Model) -> Model:
    kept = {k: v for k, v in turbulent.errors.items() if not k.endswith(errors_key("", True))}
    return Model(
        turbulent.network,
        replace(turbulent.domain, laminar=laminar.domain),
        laminar.trained_on,
        kept | {errors_key(name, True): found for name, found in laminar.errors.items()},
        laminar=laminar.network,
    )


def _cross_validate(adapted_to: Callable[[np.ndarray], Network], examples: Examples) -> Named:
    """Predict each of the finest examples with a network that was fitted without its fold."""
    folds, finest = examples.folds(FOLDS), examples.finest()
    found: Named = {}
    for fold in range(FOLDS):
        network = adapted_to(folds != fold).in_numpy()
        rows = folds[examples.is_finest()] == fold
        for name, part in predictions(network, finest[rows], finest.known_outputs()).items():
            if name not in found:
                found[name] = np.empty((len(finest), *part.shape[1:]))
            found[name][rows] = part
    return found


def _finish(
    network: Network,
    examples: Examples,
    held_out: Named,
    truth: Examples,
    counts: Mapping[Any, int],
    parent: Domain | None,
) -> Model:
    if network.settings.mirror and len(examples) >= edge.LEAST_CASES:
        with seeded(network.settings.seed):
            network = edge.with_edge(network, examples)
    in_numpy = network.in_numpy()
    weights = calibrate(in_numpy, held_out, truth.outputs)
    network.weights |= {name: torch.tensor(value).float() for name, value in weights.items()}

    def limited(block: Examples) -> Named:
        shape = in_numpy.encode(block.inputs["ordinates"])
        beyond = in_numpy.beyond_edge(in_numpy.features(shape, block.inputs), block.inputs)
        return quantities(block.inputs, shape, block.outputs["cl"], beyond)

    values = examples.in_blocks(limited)
    domain = Domain.around(values, network, parent)
    finest = truth.is_finest()
    predicted = held_out if finest.all() else take(held_out, finest)
    measured = {"held_out": errors(predicted, truth.finest().outputs)}
    return Model(network, domain, {str(name): n for name, n in counts.items()}, measured)
