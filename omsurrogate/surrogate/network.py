"""The network: an ensemble of bases, and adapters that take their results to other solvers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from omsurrogate.arrays import Array, Named, Values, library_of, side_by_side
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.variables import BASIC_OUTPUTS, COEFFICIENTS, COUNT, INPUTS
from omsurrogate.geometry import encoding
from omsurrogate.surrogate import shocks
from omsurrogate.surrogate.columns import Columns
from omsurrogate.surrogate.layers import Perceptrons
from omsurrogate.surrogate.mirror import either_way_up, lifting_angle, mirrored_inputs
from omsurrogate.surrogate.scaling import from_learned, to_learned
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings

ROUGHNESS_PENALTY = (3.0, 10.0)  # counts, for the square and the fourth power of the roughness
DISTRIBUTION_WEIGHT = 0.2  # of each of Cp's many stations, among an adapter's inputs
EDGE_DEPTH, EDGE_MODES = 2, 12

# The features that follow the shape's modes, each with its centre and its scale.
_CONDITIONS = {
    "alpha": (INPUTS["alpha"].centre, INPUTS["alpha"].scale),
    "mach": (INPUTS["mach"].centre, INPUTS["mach"].scale),
    "prandtl_glauert": (1.3, 0.15),
    "reynolds": (INPUTS["reynolds"].centre, INPUTS["reynolds"].scale),
    "te_gap": (0.002, 0.004),
    "coarseness": (0.0, 1.0),
}


class Shape(NamedTuple):
    """A shape as the network sees it.

    Attributes
    ----------
    modes, te_gap
        The scaled modes of its slope, and the thickness of its trailing edge per unit chord.
    unseen
        The square of its roughness: the slope, in degrees, that the modes leave out.
    penalty
        The counts that are added to its drag, so that an optimizer does not use that detail.
    """

    modes: Values
    te_gap: Values
    unseen: Values
    penalty: Values


class Members(NamedTuple):
    """What each member says of each case.

    Attributes
    ----------
    outputs
        On the scale that they are trained on, as (members, cases, columns).
    log_error
        How large it expects its error to be, if it ``learns_error``.
    """

    outputs: Values
    log_error: Values | None


class _Stage(NamedTuple):
    """An adapter. It sees the start of a row, times ``gains``, and the features from ``start``."""

    gains: Values
    start: int
    shift: Perceptrons | None
    residual: Perceptrons


class Network:
    """Maps named inputs to named outputs. It takes the kind of `Values` that its weights are.

    A row of *features* holds the Prandtl-Glauert factor, the shape's modes, and then the scaled
    conditions. Each adapter may shift the modes and alpha that the base is given, adds a residual
    to the outputs, and may add outputs of its own. Ahead of the outputs in each row lie the numbers
    of any `shocks`, and then any expected error.

    Attributes
    ----------
    weights
        By name, as they are stored.
    is_brief
        Whether it leaves out the distributions. See `brief`.
    columns
        Its outputs.
    """

    def __init__(
        self,
        settings: BaseSettings,
        adapters: Sequence[AdapterSettings],
        weights: Mapping[str, Values],
        is_brief: bool = False,
    ) -> None:
        self.settings, self.adapters, self.weights = settings, tuple(adapters), dict(weights)
        like = weights["modes"]
        self._xp, constant = library_of(like), self._constant
        self.feature_count = 1 + settings.modes + len(_CONDITIONS)
        self._mode_slopes = weights.get("mode_slopes", like.T)  # orthonormal modes are their own
        self._centres, self._scales = map(constant, zip(*_CONDITIONS.values(), strict=True))
        self._own, self._before = map(constant, encoding.SLOPE_BANDS)
        self._for_each_member = constant(np.zeros((settings.members, 1, 1)))
        self._edge = self._perceptrons("edge", EDGE_DEPTH) if "edge.0" in weights else None
        self._shocks = shocks.Shocks(like) if settings.shocks and not is_brief else None
        self._lead, self.is_brief = lead_of(settings), is_brief

        whole = Columns(BASIC_OUTPUTS + settings.outputs)
        self._base, self._stages = self._giving(whole, "base", settings.depth), []
        for n, adapter in enumerate(adapters):
            seen = seen_by(adapter, whole)
            gains = dict.fromkeys(seen.names, DISTRIBUTION_WEIGHT) | dict.fromkeys(seen.scalars, 1)
            whole = Columns(whole.names + adapter.outputs)
            stage = _Stage(
                constant([1] * self._lead + seen.spread(gains).tolist()),
                -context_of(settings, adapter),
                None if adapter.outputs_only else self._perceptrons(f"shift{n}", adapter.depth),
                self._giving(whole, f"adapter{n}", adapter.depth),
            )
            self._stages.append(stage)
        self.columns = Columns(whole.scalars) if is_brief else whole
        self._kept = self._kept_of(whole)
        self._mean = weights["output_mean"][self._kept]
        self._scale = weights["output_scale"][self._kept]

    def __reduce__(self) -> tuple[type[Network], tuple[object, ...]]:
        return Network, (self.settings, self.adapters, self.weights, self.is_brief)

    def with_weights(self, weights: Mapping[str, Values]) -> Network:
        return Network(self.settings, self.adapters, weights, self.is_brief)

    def converted(self, convert: Callable[[Values], Values]) -> Network:
        """This network with ``convert`` applied to each of its weights."""
        return self.with_weights({name: convert(value) for name, value in self.weights.items()})

    def brief(self) -> Network:
        """A quicker twin with the scalar outputs alone; itself, if those depend on Cp."""
        if not self.settings.learns_error or any(adapter.sees_cp for adapter in self.adapters):
            return self
        return Network(self.settings, self.adapters, self.weights, is_brief=True)

    def in_numpy(self) -> Network:
        """Of one in torch: its twin for arrays, in double precision."""
        return self.converted(lambda weights: weights.detach().double().numpy())

    @cached_property
    def uncertainty_weights(self) -> tuple[Values, Values, Values]:
        """For each scalar: of the expected error, of each column's variance, and the floor."""
        weights, first = self.weights["uncertainty"], int(self.settings.learns_error)
        return weights[0], weights[first:-1][self._kept], weights[-1]

    @property
    def has_edge(self) -> bool:
        return self._edge is not None

    def base_alone(self) -> Network:
        """This network without its adapters."""
        size = Columns(BASIC_OUTPUTS + self.settings.outputs).size
        scales = {name: self.weights[name][:size] for name in ("output_mean", "output_scale")}
        return Network(self.settings, (), self.weights | scales)

    def __call__(self, inputs: Named) -> Named:
        return (
            either_way_up(self._upright, inputs) if self.settings.mirror else self._upright(inputs)
        )

    def _upright(self, inputs: Named) -> Named:
        shape = self.encode(inputs["ordinates"])
        return self.outputs(self.members(self.features(shape, inputs)).outputs, shape)

    def encode(self, ordinates: Values) -> Shape:
        """What the network sees of one shape, or of a row for each."""
        apart, vectors = ordinates - self.weights["mean_shape"], self.weights["modes"]
        slopes = apart * self._own
        slopes[..., 1:] += apart[..., :-1] * self._before
        modes = slopes @ vectors
        rest = slopes - modes @ self._mode_slopes
        unseen = (rest * rest).sum(-1)
        penalty = unseen * (ROUGHNESS_PENALTY[0] + ROUGHNESS_PENALTY[1] * unseen)
        te_gap = ordinates[..., encoding.SIZE // 2 - 1] - ordinates[..., -1]
        return Shape(modes * self.weights["mode_scale"], te_gap, unseen, penalty)

    def features(self, shape: Shape, flow: Named, coarseness: Values = 0.0) -> Values:
        """A row for each flow. ``coarseness`` is that of `Examples`; 0 is the finest mesh."""
        xp, mach = self._xp, flow["mach"]
        factor = 1 / xp.sqrt(1 - self.settings.prandtl_glauert * mach * mach)
        known = {name: variable.transform.forward(flow[name]) for name, variable in INPUTS.items()}
        known |= {"prandtl_glauert": factor, "te_gap": shape.te_gap, "coarseness": coarseness}
        conditions = side_by_side(*[known[name] for name in _CONDITIONS])
        modes = shape.modes
        if conditions.ndim > 1:
            modes = xp.broadcast_to(modes, (len(conditions), modes.shape[-1]))
        scaled = (conditions - self._centres) / self._scales
        return xp.concatenate([factor[..., None], modes, scaled], axis=-1)

    def members(self, features: Values) -> Members:
        rows = self._rows(features)
        return self._members_of(rows[:, 0] if features.ndim == 1 else rows)

    def _rows(self, features: Values) -> Values:
        xp, end = self._xp, self.settings.modes + 2
        features = features if features.ndim == 3 else features + self._for_each_member
        # To first order, shape and alpha act through the Prandtl-Glauert factor.
        parts = [self._shifted(features) * features[..., :1], features[..., end : end + 2]]
        rows = self._base(xp.concatenate(parts, axis=-1))
        for stage in self._stages:
            seen = rows[..., : len(stage.gains)] * stage.gains
            if stage.shift is not None:
                seen = xp.concatenate([seen, features[..., stage.start :]], axis=-1)
            below, rows = rows, stage.residual(seen)
            rows[..., : below.shape[-1]] += below
        return rows

    def _members_of(self, rows: Values) -> Members:
        """It adds any shocks to the rows, in place."""
        outputs = rows[..., self._lead :]
        if self._shocks:
            copy = rows[..., : shocks.SIZE] + 0
            outputs[..., self.columns.places["cp"]] += self._shocks(copy)
        return Members(outputs, rows[..., self._lead - 1] if self.settings.learns_error else None)

    def outputs(self, members: Values, shape: Shape) -> Named:
        """The members' mean as a prediction, with the shape's penalty added to the drag."""
        learned = members.sum(0) * (self._scale / len(members)) + self._mean
        return from_learned(self.columns.split(learned), self.drag_offset - shape.penalty)

    def without_alpha(self, features: Values) -> Values:
        """The main modes and the other conditions, which are what the `edge` sees."""
        alpha = self.settings.modes + 1
        parts = features[..., max(alpha - EDGE_MODES, 1) : alpha], features[..., alpha + 1 : -1]
        return self._xp.concatenate(parts, axis=-1)

    def edge(self, seen: Values) -> Values:
        """The `lifting_angle` that the training cases reach, in degrees."""
        assert self._edge is not None
        return 10 * (1 + self._edge(seen.reshape(1, -1, seen.shape[-1])).reshape(seen.shape[:-1]))

    def beyond_edge(self, features: Values, inputs: Named) -> Values:
        """How many degrees upright flows lie past the `edge`. Without one, that is 0."""
        if self._edge is None:
            return 0 * inputs["alpha"]
        return lifting_angle(inputs) - self.edge(self.without_alpha(features))

    def targets(self, outputs: Named, shape: Shape) -> Array:
        """A solver's outputs as rows on the scale of `members`. The inverse of `outputs`."""
        penalty = np.minimum(shape.penalty, (outputs["cd"] / COUNT + self.drag_offset) / 2)
        own = {name: outputs[name] for name in self.columns.names}
        learned = self.columns.join(to_learned(own, self.drag_offset - penalty))
        return np.asarray((learned - self._mean) / self._scale)

    def displaced(self, inputs: Named) -> Named:
        """What the base is given in place of one flow's inputs: the shape with a boundary layer."""
        if self.settings.mirror and lifting_angle(inputs) < 0:
            return mirrored_inputs(self.displaced(mirrored_inputs(inputs)))
        features = self.features(self.encode(inputs["ordinates"]), inputs) + self._for_each_member
        given = features[..., 1 : self.settings.modes + 2]
        shift = (self._shifted(features) - given).mean(axis=(0, 1))
        return inputs | {
            "ordinates": inputs["ordinates"] + shift[:-1] @ self.mode_shapes(),
            "alpha": inputs["alpha"] + shift[-1] * INPUTS["alpha"].scale,
        }

    def mode_shapes(self) -> Array:
        """The change of ordinates that raises each mode by 1."""
        slopes = self._mode_slopes.T / self.weights["mode_scale"]
        return np.linalg.solve(encoding.SLOPES.T, slopes).T

    @property
    def physics(self) -> Physics:
        """That of the cases that it was last fitted to."""
        return self.adapters[-1].physics if self.adapters else self.settings.physics

    @property
    def drag_offset(self) -> float:
        """The counts that are added to Cd before its logarithm is learned."""
        return self.settings.offset_for(self.physics)

    def _constant(self, values: object) -> Values:
        return self._xp.asarray(np.array(values), dtype=self.weights["modes"].dtype)

    def _shifted(self, features: Values) -> Values:
        """The modes and alpha, as the adapters shift them."""
        given = features[..., 1 : self.settings.modes + 2]
        for stage in self._stages:
            if stage.shift is not None:
                given = given + stage.shift(features[..., stage.start :])
        return given

    def _kept_of(self, columns: Columns) -> list[int] | slice:
        """Which of a whole row's outputs this network gives."""
        if not self.is_brief:
            return slice(None)
        return columns.scalar_places

    def _giving(self, columns: Columns, name: str, depth: int) -> Perceptrons:
        """The base or an adapter, less any outputs that this network leaves out."""
        *layers, last = (self.weights[f"{name}.{layer}"] for layer in range(depth + 1))
        if self.is_brief:
            lead, outputs = last[..., : self._lead], last[..., self._lead :]
            last = self._xp.concatenate([lead, outputs[..., self._kept_of(columns)]], axis=-1)
        return Perceptrons([*layers, last], self.settings.activation, self.settings.skips)

    def _perceptrons(self, name: str, depth: int) -> Perceptrons:
        layers = [self.weights[f"{name}.{layer}"] for layer in range(depth + 1)]
        return Perceptrons(layers, self.settings.activation, self.settings.skips)


def lead_of(settings: BaseSettings) -> int:
    """How many numbers lie ahead of the outputs in a row."""
    return shocks.SIZE * settings.shocks + settings.learns_error


def seen_by(adapter: AdapterSettings, below: Columns) -> Columns:
    """The outputs that an adapter sees. They are the first of a row."""
    return below if adapter.sees_cp else Columns(COEFFICIENTS)


def context_of(base: BaseSettings, adapter: AdapterSettings) -> int:
    """How many features an adapter sees: the last modes, which are the main ones, and on."""
    return 0 if adapter.outputs_only else min(adapter.modes, base.modes) + len(_CONDITIONS)
