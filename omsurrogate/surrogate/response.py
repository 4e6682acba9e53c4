"""What a model says of some sections in some flows, with its derivatives by their points."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from omsurrogate.arrays import Array, Named, Partials, in_blocks
from omsurrogate.cfd.transition import TRANSITION
from omsurrogate.cfd.trim import at_given_lift
from omsurrogate.cfd.variables import distributions
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.inputs import FLOWS_AT_ONCE, some_flows
from omsurrogate.surrogate.jacobian import jacobian
from omsurrogate.surrogate.lift import alphas_for, endless_lift

if TYPE_CHECKING:
    from omsurrogate.surrogate.model import Model

Adjustment = Callable[[np.ndarray, Named, Named], Named]
"""Takes the numbers of some flows, their inputs and their outputs, and gives other outputs.

The inputs are the network's, or with a given lift, have ``cl`` in place of ``alpha``. Alpha is from
the chord. The values are tensors when derivatives are being taken, and arrays otherwise.
"""


class Response:
    """A model's prediction at a given alpha or a given lift, whether in its domain or not.

    Parameters
    ----------
    sections
        One for all the flows, or one for each.
    flows
        ``mach``, ``reynolds``, and either ``alpha`` (degrees, from the x axis of the points) or
        ``cl``; and any of `TRANSITION`. Each is an array with an entry for each flow.
    adjust
        Applied to the outputs, and differentiated with them.

    Attributes
    ----------
    values
        The outputs, each scalar one's ``_uncertainty``, and ``domain_margin``. With a given lift,
        ``alpha`` is among them.
    quantities
        What the model's `Domain` limits, for each flow.
    """

    def __init__(
        self,
        model: Model,
        sections: Sequence[Section],
        flows: Mapping[str, Array],
        adjust: Adjustment | None = None,
    ) -> None:
        self._model, self._sections, self._adjust = model, sections, adjust
        self._lift_is_given = "cl" in flows
        count = len(flows["mach"])
        pitch = np.broadcast_to([section.pitch for section in sections], count)
        inputs = {"ordinates": np.array([section.ordinates.ravel() for section in sections])}
        inputs |= {name: values for name, values in flows.items() if name != "cl"}
        with np.errstate(all="ignore"):  # bad inputs show as values that are not finite
            if self._lift_is_given:
                inputs["alpha"] = alphas_for(model, inputs, flows["cl"]) - pitch
            self._inputs = inputs | {"pitch": pitch}
            nodes = np.arange(count)
            self.values = in_blocks(
                lambda rows: self._evaluate(some_flows(self._inputs, rows), nodes[rows], None),
                count,
                FLOWS_AT_ONCE,
            )
        self.quantities: Array = self.values.pop("quantities")

    def derivatives(self, of: Sequence[str]) -> Partials:
        """Of some of the ``values``, by ``coords`` and by the ``flows`` but for transition."""
        names = [*of, "cl"] if self._lift_is_given else of
        sizes = {name: self.values[name][0].size for name in names}
        count, ordinates = len(self.quantities), self._inputs["ordinates"]
        own = {"ordinates": np.broadcast_to(ordinates, (count, ordinates.shape[1]))}
        found = jacobian(
            lambda some, rows: self._evaluate(some, rows, of), self._inputs | own, sizes
        )
        found = {k: {n: v for n, v in by.items() if n not in TRANSITION} for k, by in found.items()}
        if self._lift_is_given:
            found = at_given_lift(found, of)
        self._carry_to_points(found)
        return found

    def _evaluate(self, inputs: Named, rows: np.ndarray, wanted: Sequence[str] | None) -> Named:
        model, inputs = self._model, dict(inputs)
        pitch = inputs.pop("pitch")
        inputs["alpha"] = inputs["alpha"] + pitch
        brief = wanted is not None and set(wanted).isdisjoint(distributions())
        if wanted is not None and set(wanted) <= {*model.outputs, "alpha"}:
            outputs = model.evaluate(inputs, brief)
        else:
            found = model.assess(inputs, brief)
            margin = model.domain.margin(found.quantities)
            outputs = found.values | {"domain_margin": margin, "quantities": found.quantities}
        if self._lift_is_given:
            outputs["alpha"] = inputs.pop("alpha")
            outputs["cl"] = inputs["cl"] = endless_lift(model, outputs["alpha"], outputs["cl"])
        if self._adjust:
            outputs = self._adjust(rows, inputs, outputs)
        if self._lift_is_given:
            outputs["alpha"] = outputs["alpha"] - pitch
        return outputs

    def _carry_to_points(self, found: Partials) -> None:
        """Replace the derivatives by ``ordinates`` and ``pitch`` with those by ``coords``."""
        by_ordinate, by_pitch = (
            np.concatenate([partials.pop(name) for partials in found.values()], axis=1)
            for name in ("ordinates", "pitch")
        )
        shares = (len(self._sections), -1)
        pairs = by_ordinate.reshape(*shares, by_ordinate.shape[-1]), by_pitch.reshape(shares)
        each = list(map(Section.pull_back_ordinates, self._sections, *pairs))
        by_point = (each[0] if len(each) == 1 else np.array(each)).reshape(*by_pitch.shape[:2], -1)
        ends = np.cumsum([partials["mach"].shape[1] for partials in found.values()])
        for partials, part in zip(found.values(), np.split(by_point, ends[:-1], 1), strict=True):
            partials["coords"] = part
