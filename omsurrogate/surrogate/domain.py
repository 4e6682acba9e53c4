"""The ranges that a model was trained in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor

from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.encoding import thickness_of
from omsurrogate.surrogate.network import split_inputs

if TYPE_CHECKING:
    from omsurrogate.surrogate.examples import Examples

SLACK = 0.03  # of each range, since a random sample stops short of the limits it was drawn from
_LABELS = {
    "mach": "Mach",
    "reynolds": "The Reynolds number",
    "thickness": "Thickness",
    "te_gap": "The trailing-edge gap",
    "alpha": "Alpha",
    "cl": "The predicted Cl",
}


@dataclass(frozen=True)
class Domain:
    """The least and the greatest training value of each quantity."""

    ranges: dict[str, tuple[float, float]]

    @classmethod
    def around(cls, examples: Examples) -> Domain:
        quantities = _quantities(examples.inputs, examples.outputs)
        if examples.physics == "euler":
            del quantities["reynolds"]
        return cls({name: (float(v.min()), float(v.max())) for name, v in quantities.items()})

    def check(self, inputs: Tensor, outputs: Tensor) -> None:
        """Raise for the first quantity that is out of range."""
        for name, values in _quantities(inputs, outputs).items():
            if name not in self.ranges:
                continue
            low, high = self.ranges[name]
            if name == "reynolds":
                factor = (high / low) ** SLACK
                inside = (values >= low / factor) & (values <= high * factor)
            else:
                inside = (values - (low + high) / 2).abs() <= (0.5 + SLACK) * (high - low) + 1e-6
            if not inside.all():
                raise OutsideDomainError(
                    f"{_LABELS[name]} {float(values[~inside][0]):.3g} is outside the model's "
                    f"range, {low:.3g} to {high:.3g}. Solve this case with `--solver su2` or SU2()."
                )


def _quantities(inputs: Tensor, outputs: Tensor) -> dict[str, Tensor]:
    ordinates, mach, alpha, reynolds = split_inputs(inputs)
    thickness = thickness_of(ordinates)
    values = (mach, reynolds, thickness.amax(dim=1), thickness[:, -1], alpha, outputs[:, 0])
    return {name: value.flatten() for name, value in zip(_LABELS, values, strict=True)}
