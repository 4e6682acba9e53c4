"""*Position*: a section's surface slopes and its flow, all measured in degrees.

A degree of position is a change that alters the flow about as much as a degree of alpha does. It
does not depend on how the user has parameterized or scaled the design. The corrections are
functions of position, and the trust region is measured in it.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array, Named
from omsurrogate.cfd.variables import inputs_given
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.geometry.section import Section

_SLOPES = torch.from_numpy(SLOPES)
_TRANSITION_DEGREES = {"trip_upper": 10.0, "trip_lower": 10.0, "ncrit": 2.0}  # for each one's root


def positions(inputs: Named) -> Tensor:
    """A row for each flow, from the tensors that an `Adjustment` is given."""
    flow = _of_flow(inputs)
    return torch.cat([(inputs["ordinates"] @ _SLOPES).expand(len(flow), -1), flow], dim=1)


def position_of(section: Section, conditions: Mapping[str, float]) -> Array:
    """Of one node. An ``alpha`` among the conditions is from the x axis of the section's points."""
    flow = _of_flow(_on_chord(section, conditions))
    return np.append(section.ordinates.ravel() @ SLOPES, flow.numpy())


def shifts_of(section: Section, conditions: Mapping[str, float], moves: Named) -> Array:
    """The changes of position that small changes of a node's inputs make, one in each column.

    ``moves`` has those changes for ``coords``, flattened, and for each of the conditions.
    """
    flow = {name: value.requires_grad_() for name, value in _on_chord(section, conditions).items()}
    with torch.enable_grad():
        rates = torch.autograd.grad(_of_flow(flow).sum(), list(flow.values()))
    of_section = section.jacobian @ moves["coords"]
    ordinates, pitch = of_section[:-1], of_section[-1]
    changes = {name: moves[name] + pitch * (name == "alpha") for name in flow}
    by_name = {name: rate.item() * changes[name] for name, rate in zip(flow, rates, strict=True)}
    return np.vstack([SLOPES.T @ ordinates, *(by_name[name] for name in _variables(flow))])


def of_transition(inputs: Named) -> list[Array]:
    """Further columns for any of `TRANSITION`. No design changes them, but they set nodes apart."""
    return [_TRANSITION_DEGREES[name] * values**0.5 for name, values in inputs.items()]


def _on_chord(section: Section, conditions: Mapping[str, float]) -> dict[str, Tensor]:
    return {
        name: torch.tensor([value + section.pitch * (name == "alpha")], dtype=torch.float64)
        for name, value in conditions.items()
    }


def _variables(inputs: Named) -> Named:
    return inputs_given("cl" if "cl" in inputs else "alpha")


def _of_flow(inputs: Named) -> Tensor:
    variables = _variables(inputs).values()
    return torch.stack([v.degrees * v.transform.forward(inputs[v.name]) for v in variables], dim=1)
