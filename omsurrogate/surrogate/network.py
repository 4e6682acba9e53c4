"""The network: an ensemble of bases, and adapters that take their results to other solvers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.variables import COUNT
from omsurrogate.geometry import encoding
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.layers import (
    Perceptrons,
    Tape,
    Values,
    library_of,
    new_layers,
    side_by_side,
)
from omsurrogate.surrogate.modes import cage_modes, principal_modes
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe
from omsurrogate.surrogate.transforms import FORCES, OUTPUTS, from_learned, to_learned

DETAIL_PRICE = (3.0, 10.0)  # counts, for the square and the fourth power of the unseen slope
SEEN = np.where(np.arange(OUTPUTS) < FORCES, 1, 0.2)  # scales Cp's many stations for an adapter

# After the modes come alpha, two measures of speed, Reynolds, the gap and the mesh's coarseness.
# Each is centred and scaled by round numbers that suit airfoils in general.
_CENTRES = np.array([1.5, 0.6, 1.3, np.log(1e7), 0.002, 0.0])
SPREADS = np.array([2.0, 0.15, 0.15, 1.0, 0.004, 1.0])


class Shape(NamedTuple):
    """A shape as the network sees it.

    Attributes
    ----------
    rest, unseen
        The slopes that the modes leave out, in degrees, and the sum of their squares.
    price
        The drag, in counts, that keeps an optimizer from using that detail.
    """

    modes: Values
    gap: Values
    rest: Values
    unseen: Values
    price: Values


class Network:
    """Maps rows of inputs to Cl, Cd, Cm and Cp. It takes the kind of `Values` that it holds.

    Attributes
    ----------
    weights
        By name, as they are stored.
    mode_slopes
        The slopes of a unit of each mode, unscaled. Orthonormal modes are their own.
    """

    def __init__(
        self, recipe: BaseRecipe, adapters: Sequence[AdapterRecipe], weights: Mapping[str, Values]
    ) -> None:
        self.recipe, self.adapters, self.weights = recipe, tuple(adapters), dict(weights)
        like = weights["modes"]
        self.mode_slopes = weights.get("mode_slopes", like.T)
        self._xp = library_of(like)
        self._centres, self._spreads, self._seen, self._own, self._before = (
            self._xp.asarray(values, dtype=like.dtype)
            for values in (_CENTRES, SPREADS, SEEN, *encoding.SLOPE_BANDS)
        )
        self._zeros = self._xp.zeros((recipe.members, 1, 1), dtype=like.dtype)
        self.base = self._perceptrons("base", recipe.depth)
        self.stages = [
            (
                -(min(adapter.modes, recipe.modes) + len(_CENTRES)),
                None if adapter.outputs_only else self._perceptrons(f"shift{n}", adapter.depth),
                self._perceptrons(f"adapter{n}", adapter.depth),
            )
            for n, adapter in enumerate(adapters)
        ]

    @classmethod
    def new(cls, recipe: BaseRecipe, inputs: Array, outputs: Array) -> Network:
        """An untrained base, with the shape modes and the output scales of these cases."""
        ordinates = split_inputs(inputs)[0]
        cage = recipe.cage
        modes = cage_modes(ordinates, cage) if cage else principal_modes(ordinates, recipe.modes)
        learned = to_learned(outputs, recipe.offset_for(recipe.physics))
        # Cases from a table have no Cp.
        mean, scale = np.nan_to_num([learned.mean(axis=0), learned.std(axis=0)])
        scale[FORCES:] = scale[FORCES:].mean()
        scales = modes | {"output_mean": mean, "output_scale": scale.clip(min=1e-6)}
        weights = {name: torch.tensor(value).float() for name, value in scales.items()}
        return cls(recipe, (), weights | _new("base", recipe, recipe, recipe.modes + 3, OUTPUTS))

    def with_adapter(self, adapter: AdapterRecipe) -> Network:
        """This network under one more adapter, which as yet changes nothing."""
        n, recipe = len(self.adapters), self.recipe
        context = 0 if adapter.outputs_only else min(adapter.modes, recipe.modes) + len(_CENTRES)
        weights = self.weights | _new(f"adapter{n}", recipe, adapter, OUTPUTS + context, OUTPUTS)
        if context:
            weights |= _new(f"shift{n}", recipe, adapter, context, recipe.modes + 1)
        return Network(recipe, (*self.adapters, adapter), weights)

    def converted(self, convert: Callable[[Values], Values]) -> Network:
        weights = {name: convert(value) for name, value in self.weights.items()}
        return Network(self.recipe, self.adapters, weights)

    def in_numpy(self) -> Network:
        """Of one in torch: its twin for arrays, in double precision."""
        return self.converted(lambda weights: weights.detach().double().numpy())

    def base_alone(self) -> Network:
        return Network(self.recipe, (), self.weights)

    def __call__(self, rows: Values) -> Values:
        ordinates, flow = split_inputs(rows)
        shape = self.see(ordinates)
        return self.outputs(self.members(self.features(shape, flow)), shape)

    def see(self, ordinates: Values) -> Shape:
        apart, vectors = ordinates - self.weights["mean_shape"], self.weights["modes"]
        slopes = apart * self._own
        slopes[..., 1:] += apart[..., :-1] * self._before
        modes = slopes @ vectors
        rest = slopes - modes @ self.mode_slopes
        unseen, gap = (rest * rest).sum(-1), ordinates.T[encoding.SIZE // 2 - 1] - ordinates.T[-1]
        price = unseen * (DETAIL_PRICE[0] + DETAIL_PRICE[1] * unseen)
        return Shape(modes * self.weights["mode_scale"], gap, rest, unseen, price)

    def features(self, shape: Shape, flow: Values, coarseness: Values = 0.0) -> Values:
        """One row for each flow. There is one shape for all of them, or one for each."""
        xp = self._xp
        mach, alpha, reynolds = flow.T
        factor = (1 - self.recipe.prandtl_glauert * mach * mach) ** -0.5
        others = side_by_side(alpha, mach, factor, xp.log(reynolds), shape.gap, coarseness)
        modes = shape.modes if flow.ndim == 1 else shape.modes + xp.zeros_like(flow[:, :1])
        scaled = (others - self._centres) / self._spreads
        return xp.concatenate([factor[..., None], modes, scaled], axis=-1)

    def members(self, features: Values, tape: Tape | None = None) -> Values:
        """Each member's outputs on the scale that it is trained on: (members, cases, outputs)."""
        xp, end = self._xp, self.recipe.modes + 2
        alone, features = features.ndim == 1, self._for_each_member(features)
        given = self._given(features, tape)
        if tape is not None:
            tape.append(given)
        # To first order, shape and alpha act through the Prandtl-Glauert factor.
        parts = [given * features[..., :1], features[..., end : end + 2]]
        outputs = self.base(xp.concatenate(parts, axis=-1), tape)
        for start, shift, residual in self.stages:
            seen = outputs * self._seen
            if shift is not None:
                seen = xp.concatenate([seen, features[..., start:]], axis=-1)
            outputs = outputs + residual(seen, tape)
        return outputs[:, 0] if alone else outputs

    def outputs(self, members: Values, shape: Shape) -> Values:
        """The members' mean as a prediction, with drag added for the shape's unseen detail."""
        scale = self.weights["output_scale"] / len(members)
        learned = members.sum(0) * scale + self.weights["output_mean"]
        return from_learned(learned, self.drag_offset - shape.price)

    def displaced(self, row: Array) -> Array:
        """What the base is given in place of ``row``: the shape with a boundary layer."""
        ordinates, flow = split_inputs(row)
        features = self._for_each_member(self.features(self.see(ordinates), flow))
        shift = (self._given(features) - features[..., 1 : self.recipe.modes + 2]).mean(axis=(0, 1))
        return row + np.append(shift[:-1] @ self.mode_shapes(), [0, SPREADS[0] * shift[-1], 0])

    def mode_shapes(self) -> Array:
        """The change of ordinates that raises each mode by 1."""
        slopes = self.mode_slopes.T / self.weights["mode_scale"]
        return np.linalg.solve(encoding.SLOPES.T, slopes).T

    def targets(self, outputs: Array, shape: Shape) -> Array:
        """A solver's outputs, on the scale of `members`. The inverse of `outputs`."""
        price = np.minimum(shape.price, (outputs[:, 1] / COUNT + self.drag_offset) / 2)
        learned = to_learned(outputs, self.drag_offset - price)
        return (learned - self.weights["output_mean"]) / self.weights["output_scale"]

    @property
    def physics(self) -> Physics:
        """That of the cases that it was last fitted to."""
        return self.adapters[-1].physics if self.adapters else self.recipe.physics

    @property
    def drag_offset(self) -> float:
        return self.recipe.offset_for(self.physics)

    def _for_each_member(self, features: Values) -> Values:
        return features if features.ndim == 3 else features + self._zeros

    def _given(self, features: Values, tape: Tape | None = None) -> Values:
        """The modes and alpha, as the adapters shift them."""
        given = features[..., 1 : self.recipe.modes + 2]
        for start, shift, _ in self.stages:
            if shift is not None:
                given = given + shift(features[..., start:], tape)
        return given

    def _perceptrons(self, name: str, depth: int) -> Perceptrons:
        layers = [self.weights[f"{name}.{layer}"] for layer in range(depth + 1)]
        return Perceptrons(layers, self.recipe.activation)


def _new(
    name: str, recipe: BaseRecipe, size: BaseRecipe | AdapterRecipe, inputs: int, outputs: int
) -> dict[str, Tensor]:
    layers = new_layers(recipe.members, [inputs, *[size.width] * size.depth, outputs])
    return {f"{name}.{number}": layer for number, layer in enumerate(layers)}
