"""Other kinds of model, on the same cases and the paper's inputs: 14 FFD values, Mach and alpha."""

from __future__ import annotations

from functools import cache

import numpy as np
import torch
from smt.applications import MFK
from smt.surrogate_models import KRG
from torch.nn.functional import pad, relu

from omsurrogate.arrays import Named
from omsurrogate.cfd.variables import COEFFICIENTS, CP_X
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import WARM_UP, seeded
from omsurrogate.surrogate.layers import Perceptrons, new_layers
from omsurrogate.surrogate.network import Network, Shape
from omsurrogate.surrogate.soap import Soap
from omsurrogate.surrogate.untrained import new_base
from study.models import recipe_of, training_examples

CHANNELS, KERNEL, CONVOLUTIONS = 32, 3, 3
KRIGING = {"corr": "matern52", "print_global": False}
LIKELIHOOD_STRIDE = 5


@cache
def _encoder() -> Network:
    """An untrained base of the paper's recipe, for its scales."""
    euler = training_examples("C2")
    return new_base(recipe_of("C2", "paper", 0), euler.inputs, euler.outputs).in_numpy()


def _shape(examples: Examples) -> Shape:
    return _encoder().encode(examples.inputs["ordinates"])


def _inputs(examples: Examples) -> np.ndarray:
    return _encoder().features(_shape(examples), examples.inputs)[:, 1:17]


def _targets(examples: Examples) -> np.ndarray:
    return _encoder().targets(examples.outputs, _shape(examples))


def _outputs(targets: np.ndarray, examples: Examples) -> Named:
    return _encoder().outputs(targets[None], _shape(examples))


def convolutional(seed: int, asked: Examples) -> Named:
    """C2 as convolutions along the cage, fitted as the paper's recipe is.

    Each column's channels are its two rises, and the flow.
    """
    recipe, euler = recipe_of("C2", "paper", seed), training_examples("C2")
    given, wanted = (torch.tensor(part).float() for part in (_inputs(euler), _targets(euler)))
    shares = {name: recipe.weight_of(name) for name in COEFFICIENTS}
    columns = _encoder().columns
    weights = torch.tensor(columns.spread(shares | {"cp": recipe.cp_weight / len(CP_X)})).float()

    def run(rows: torch.Tensor) -> torch.Tensor:
        values = torch.cat([rows[:, :14].view(-1, 2, 7).mT, rows[:, None, 14:].expand(-1, 7, 2)], 2)
        for kernel in kernels:
            patches = pad(values, (0, 0, 1, 1)).unfold(1, KERNEL, 1).flatten(2)
            values = relu(patches @ kernel[0, :-1] + kernel[0, -1])
        return Perceptrons(head, "relu")(values.flatten(1)[None])[0]

    with seeded(seed):
        widths = [4] + [CHANNELS] * (CONVOLUTIONS - 1)
        kernels = [new_layers(1, [KERNEL * width, CHANNELS, 1])[0] for width in widths]
        head = new_layers(1, [7 * CHANNELS, recipe.width, columns.size])
        free = [layer.requires_grad_() for layer in kernels + head]
        optimizer = Soap(free, recipe.weight_decay)
        for share in np.linspace(0, 1, recipe.steps + 2)[1:-1]:
            batch = torch.randint(len(euler), (recipe.batch,))
            loss = ((run(given[batch]) - wanted[batch]).square() @ weights).mean()
            rate = recipe.learning_rate * np.interp(share, [0, WARM_UP, 1], [0, 1, 0])
            optimizer.step(torch.autograd.grad(loss, free), rate)
    return _outputs(run(torch.tensor(_inputs(asked)).float()).detach().double().numpy(), asked)


def kriging(name: str, asked: Examples) -> Named:
    """SMT's multi-fidelity kriging of Cl, Cd and Cm, each on its learned scale. It gives no Cp."""
    euler, rans = training_examples("C2"), training_examples(name)
    found = np.full((len(asked), _encoder().columns.size), np.nan)
    for force in map(_encoder().columns.places.get, COEFFICIENTS):
        # SMT 2.15 takes one set of given lengths for both levels.
        model = MFK(theta0=_lengths(force), hyper_opt="NoOp", **KRIGING)
        model.set_training_values(_inputs(euler), _targets(euler)[:, force], name=0)
        model.set_training_values(_inputs(rans), _targets(rans)[:, force])
        model.train()
        found[:, force] = model.predict_values(_inputs(asked)).ravel()
    return _outputs(found, asked)


@cache
def _lengths(force: int) -> np.ndarray:
    """The likeliest for some of the Euler cases. A search on all of them takes too long."""
    some = training_examples("C2")[::LIKELIHOOD_STRIDE]
    model = KRG(theta0=[0.1], hyper_opt="Cobyla", n_start=1, **KRIGING)
    model.set_training_values(_inputs(some), _targets(some)[:, force])
    model.train()
    return np.asarray(model.optimal_theta)
