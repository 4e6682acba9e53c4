"""The network: a base, and an adapter that takes its results to a second solver.

A row of inputs is the shape's encoding, then Mach, alpha of the chord, and the Reynolds number.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from omsurrogate.cfd.flow import CP_X
from omsurrogate.geometry import encoding
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.layers import Perceptrons
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe
from omsurrogate.surrogate.transforms import FORCES, from_learned, to_learned

OUTPUTS = FORCES + len(CP_X)
MAIN_MODES = 8  # of the shape, for the adapter


def input_rows(section: Section, mach: Tensor, alpha: Tensor, reynolds: Tensor) -> Tensor:
    """One row for each flow, given as 1D tensors with alpha from the x axis of the points."""
    shape = encoding.encode(section).expand(len(mach), -1)
    return torch.cat([shape, torch.stack([mach, alpha + section.pitch, reynolds], dim=1)], dim=1)


def split_inputs(rows: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Ordinates, Mach, alpha and Reynolds number; the last three keep a dimension of one."""
    ordinates, mach, alpha, reynolds = rows.split([encoding.SIZE, 1, 1, 1], dim=-1)
    return ordinates, mach, alpha, reynolds


class Network(nn.Module):
    """Maps rows of inputs to Cl, Cd, Cm and Cp."""

    slope_mean: Tensor
    modes: Tensor
    output_mean: Tensor
    output_scale: Tensor

    def __init__(self, recipe: BaseRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.adapter_recipe: AdapterRecipe | None = None
        self.register_buffer("slope_mean", torch.zeros(encoding.SIZE))
        self.register_buffer("modes", torch.zeros(encoding.SIZE, recipe.modes))
        self.register_buffer("output_mean", torch.zeros(OUTPUTS))
        self.register_buffer("output_scale", torch.ones(OUTPUTS))
        self.base = self._perceptrons(recipe.modes + 3, recipe, OUTPUTS)
        self.adapter: Perceptrons | None = None
        self.shift: Perceptrons | None = None

    def fit_scales(self, inputs: Tensor, outputs: Tensor) -> None:
        """Take the shape modes and the outputs' mean and spread from the training cases."""
        slopes = encoding.slopes_of(split_inputs(inputs)[0])
        self.slope_mean.copy_(slopes.mean(dim=0))
        variances, vectors = torch.linalg.eigh(slopes.T.cov())
        spread = variances.flip(0)[: self.recipe.modes].clamp(min=1e-6).sqrt()
        # Half-way to equal variance: small modes are heard, but noise in them is not amplified.
        self.modes.copy_(vectors.flip(1)[:, : self.recipe.modes] / (spread * spread[0]).sqrt())
        learned = to_learned(outputs, self.recipe.drag_offset)
        self.output_mean.copy_(learned.mean(dim=0))
        self.output_scale.copy_(learned.std(dim=0).clamp(min=1e-6))
        self.output_scale[FORCES:] = self.output_scale[FORCES:].mean()

    def add_adapter(self, recipe: AdapterRecipe) -> None:
        """Freeze the base and put a new adapter on it, in place of any that was there."""
        self.base.requires_grad_(False)
        self.adapter_recipe = recipe
        context = min(MAIN_MODES, self.recipe.modes) + 5
        seen = OUTPUTS if recipe.outputs_only else OUTPUTS + context
        self.adapter = self._perceptrons(seen, recipe, OUTPUTS)
        self.shift = (
            None
            if recipe.outputs_only
            else self._perceptrons(context, recipe, self.recipe.modes + 1)
        )

    def forward(self, rows: Tensor) -> Tensor:
        learned = self.standardized(rows).mean(dim=0) * self.output_scale + self.output_mean
        return from_learned(learned, self._drag_offset)

    def standardize(self, outputs: Tensor) -> Tensor:
        """A solver's outputs, on the scale of `standardized`."""
        return (to_learned(outputs, self._drag_offset) - self.output_mean) / self.output_scale

    def standardized(self, rows: Tensor) -> Tensor:
        """Each member's outputs on the scale that it is trained on: (members, cases, outputs)."""
        rows = rows.expand(self.recipe.members, -1, -1)
        ordinates, mach, alpha, reynolds = split_inputs(rows)
        shape = (encoding.slopes_of(ordinates) - self.slope_mean) @ self.modes
        alpha = (alpha - 1.5) / 2
        # Inputs are centred and scaled by round numbers that suit airfoils in general.
        compressibility = (1 - mach**2).clamp(min=0.02).rsqrt()
        speed = torch.cat([(mach - 0.6) / 0.15, (compressibility - 1.3) / 0.15], dim=-1)
        gap = encoding.thickness_of(ordinates)[..., -1:] / 0.004 - 0.5
        viscous = torch.cat([(reynolds / 1e7).log(), gap], dim=-1)
        context = torch.cat([shape[..., :MAIN_MODES], alpha, speed, viscous], dim=-1)

        given = torch.cat([shape, alpha], dim=-1)
        if self.shift is not None:
            given = given + 0.3 * self.shift(context)
        outputs: Tensor = self.base(torch.cat([given * compressibility, speed], dim=-1))
        if self.adapter is None:
            return outputs
        seen = torch.cat([outputs[..., :FORCES], 0.2 * outputs[..., FORCES:]], dim=-1)
        if self.shift is not None:
            seen = torch.cat([seen, context], dim=-1)
        return outputs + self.adapter(seen)

    @property
    def _drag_offset(self) -> float:
        """Friction stands in for the offset once the network is adapted."""
        return self.recipe.drag_offset if self.adapter is None else 0.0

    def _perceptrons(
        self, inputs: int, size: BaseRecipe | AdapterRecipe, outputs: int
    ) -> Perceptrons:
        sizes = [inputs, *[size.width] * size.depth, outputs]
        return Perceptrons(self.recipe.members, sizes, self.recipe.activation)
