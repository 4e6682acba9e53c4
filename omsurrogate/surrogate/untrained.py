"""Networks with layers that are still to be fitted: a new base, or one more adapter."""

from __future__ import annotations

from dataclasses import replace

import torch
from torch import Tensor

from omsurrogate.arrays import Named
from omsurrogate.cfd.variables import BASIC_OUTPUTS
from omsurrogate.errors import InputError
from omsurrogate.surrogate.columns import Columns
from omsurrogate.surrogate.laminar import LaminarNetwork, layer_sizes
from omsurrogate.surrogate.layers import new_layers
from omsurrogate.surrogate.modes import cage_modes, principal_modes
from omsurrogate.surrogate.network import Network, context_of, lead_of, seen_by
from omsurrogate.surrogate.scaling import standardization
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings, Fit


def new_base(settings: BaseSettings, inputs: Named, outputs: Named) -> Network:
    """A base with the shape modes and the output scales of these cases."""
    ordinates, cage = inputs["ordinates"], settings.cage
    modes = cage_modes(ordinates, cage) if cage else principal_modes(ordinates, settings.modes)
    columns = Columns(BASIC_OUTPUTS + settings.outputs)
    scales = standardization(outputs, columns.names, settings.offset_for(settings.physics))
    weights = {name: torch.tensor(value).float() for name, value in (modes | scales).items()}
    sizes = settings.modes + 3, lead_of(settings) + columns.size
    return Network(settings, (), weights | _layers("base", settings, settings, *sizes))


def with_adapter(network: Network, adapter: AdapterSettings, outputs: Named) -> Network:
    """The network under one more adapter, which as yet changes nothing.

    ``outputs`` are those of its training cases. They scale any output that it adds.
    """
    if adapter.transition:
        return _with_transition(network, adapter)
    n, base, before = len(network.adapters), network.settings, network.columns
    after, context = Columns(before.names + adapter.outputs), context_of(base, adapter)
    sizes = lead_of(base) + seen_by(adapter, before).size + context, lead_of(base) + after.size
    weights = network.weights | _layers(f"adapter{n}", base, adapter, *sizes)
    if context:
        narrow = replace(adapter, width=adapter.shift_width or adapter.width)
        weights |= _layers(f"shift{n}", base, narrow, context, base.modes + 1)
    if added := after.names[len(before.names) :]:
        for name, values in standardization(outputs, added, 0.0).items():
            weights[name] = torch.cat([weights[name], torch.tensor(values).float()])
    return Network(base, (*network.adapters, adapter), weights)


def _with_transition(network: Network, adapter: AdapterSettings) -> LaminarNetwork:
    if network.physics != "rans" or "cf" not in network.columns.names:
        raise InputError(
            "An adapter for `transition` needs a model that predicts `cf` in turbulent flow. "
            "Start from the shipped one, or first transfer yours with `cf` among the `outputs`."
        )
    weights = dict(network.weights)
    for name, sizes in layer_sizes(network, adapter).items():
        weights |= _named_layers(name, network.settings, sizes)
    return LaminarNetwork(network.settings, network.adapters, weights, adapter)


def _layers(
    name: str, base: BaseSettings, size: Fit, inputs: int, outputs: int
) -> dict[str, Tensor]:
    return _named_layers(name, base, [inputs, *[size.width] * size.depth, outputs])


def _named_layers(name: str, base: BaseSettings, sizes: list[int]) -> dict[str, Tensor]:
    layers = new_layers(base.members, sizes)
    if base.skips:  # so that their sum starts at about the size of one
        layers[1:-1] = [layer / 2 for layer in layers[1:-1]]
    return {f"{name}.{number}": layer for number, layer in enumerate(layers)}
