"""The adapter for transition: a learned e^N method on top of the frozen turbulent network.

Three small networks follow each other. The first gives the growth of waves at each station, from
the `boundary_layer` on the turbulent pressure. It is the same for all stations and both surfaces,
so each case teaches it many times. The second corrects the onsets that this growth implies. The
third takes the onsets to a change in every output, which vanishes as they near the nose.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from omsurrogate.arrays import Named, Values, side_by_side
from omsurrogate.cfd.transition import LAST_PLACE, USUAL_NCRIT, place_of, x_of
from omsurrogate.cfd.variables import ONSETS
from omsurrogate.geometry.stations import surface_order
from omsurrogate.surrogate.boundary_layer import (
    LENGTH,
    NOSE,
    PLACES,
    ROUND_NOSE,
    SEEN,
    Layer,
    Thwaites,
)
from omsurrogate.surrogate.columns import Columns
from omsurrogate.surrogate.network import Members, Network, Shape, context_of, lead_of
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings

WAVES_WIDTH, SMALL_DEPTH = 16, 2
USUAL_GROWTH = 0.002  # of N, over one momentum thickness of length
N_OFFSETS, N_WIDTH = (0.0, -2.0, 2.0), 0.4  # the onsets at other N show how near the next jump is
ONSET_SCALE = 0.25
ONSET_WIDTH = 0.012  # of place, over which the friction turns from laminar to turbulent
CORNER = 64.0  # the sharpness with which a free onset and a trip give way to each other
CP_STRIDE = 4
CP_SEEN = 2 * NOSE // CP_STRIDE + 1

_BEHIND_NOSE = np.arange(ROUND_NOSE, LENGTH)
_AT_CP = surface_order(_BEHIND_NOSE, 0, _BEHIND_NOSE + LENGTH)


class LaminarNetwork(Network):
    """Its inputs include those of `TRANSITION`, and its outputs the onsets.

    All that is frozen lies in a row of `features`, so that training computes it only once.
    ``adapter`` is the one for transition, and ``adapters`` are those beneath it.
    """

    def __init__(
        self,
        settings: BaseSettings,
        adapters: Sequence[AdapterSettings],
        weights: Mapping[str, Values],
        adapter: AdapterSettings,
    ) -> None:
        super().__init__(settings, adapters, weights)
        self.adapter, below, xp = adapter, self.columns, self._xp
        self._scalars = [self._lead + place for place in below.scalar_places]
        self.columns = Columns(below.names + ONSETS)
        self._mean = xp.concatenate([self._mean, self._constant([0, 0])])
        self._scale = xp.concatenate([self._scale, self._constant([ONSET_SCALE] * 2)])
        self._thwaites, self._places = Thwaites(self._mean), self._constant(PLACES)
        self._own_member = self._constant(np.eye(settings.members)[:, None, :, None])
        self._n_offsets = self._constant(N_OFFSETS)[:, None]
        self._past_nose = self._constant(np.clip(20 * PLACES - 1, 0, 1))
        self._waves, self._onsets = (self._perceptrons(n, SMALL_DEPTH) for n in ("waves", "onsets"))
        self._residual = self._perceptrons("laminar", adapter.depth)

        parts = [self.feature_count, 3, CP_SEEN, settings.members * (self._lead + below.size)]
        ends = np.cumsum([0, *parts, 2 * LENGTH * SEEN, *[2 * LENGTH] * 3]).tolist()
        self._parts = list(map(slice, ends[:-1], ends[1:]))

    def __reduce__(self) -> tuple[type[Network], tuple[object, ...]]:
        return LaminarNetwork, (self.settings, self.adapters, self.weights, self.adapter)

    def with_weights(self, weights: Mapping[str, Values]) -> LaminarNetwork:
        return LaminarNetwork(self.settings, self.adapters, weights, self.adapter)

    def brief(self) -> Network:
        return self

    def features(self, shape: Shape, flow: Named, coarseness: Values = 0.0) -> Values:
        """The turbulent network's features and results, the transition, and the `Layer`."""
        xp, own = self._xp, super().features(shape, flow, coarseness)
        flows, zero = own.shape[:-1], xp.zeros_like(own[..., 0]).reshape(-1)
        rows, place = self._rows(own), self.columns.places["cp"]
        learned = self._members_of(rows + 0).outputs[..., place].mean(0)
        cp = learned * self._scale[place] + self._mean[place]
        layer = self._thwaites(cp, flow["ordinates"], zero + flow["mach"], zero + flow["reynolds"])
        trips = (place_of(zero + flow[name]) for name in ("trip_upper", "trip_lower"))
        transition = side_by_side(*trips, zero + flow["ncrit"])
        parts = own, transition, learned[:, ::CP_STRIDE], rows.swapaxes(0, 1), *layer
        return xp.concatenate([part.reshape(*flows, -1) for part in parts], axis=-1)

    def members(self, features: Values) -> Members:
        xp, alone = self._xp, features.ndim == 1
        features = features if features.ndim == 3 else features + self._for_each_member
        each = features.shape[:2]
        own, transition, cp, rows, seen, *others = (features[..., part] for part in self._parts)
        rows = (rows.reshape(*each, each[0], -1) * self._own_member).sum(-2)
        sides = *each, 2, LENGTH
        layer = Layer(seen.reshape(*sides, SEEN), *(part.reshape(sides) for part in others))
        waves = self._waves(seen.reshape(each[0], -1, SEEN)).reshape(*sides, 2)

        trips, ncrit = transition[..., :2].clip(max=LAST_PLACE), transition[..., 2:]
        estimates = self._estimates(waves[..., 0], layer, ncrit)
        context = own[..., -context_of(self.settings, self.adapter) :], rows[..., self._scalars]
        known = [*context, (ncrit - USUAL_NCRIT) / 3, 4 * estimates.reshape(*each, -1) - 2]
        shifts = self._onsets(xp.concatenate(known, axis=-1))
        free = estimates[..., 0] * xp.exp(xp.tanh(shifts / 4))
        excess = CORNER * xp.log((trips + 1e-9) / free)
        onsets = trips * xp.exp(-_softplus(excess) / CORNER)

        ahead = 0.5 + xp.tanh((onsets[..., None] - self._places) / ONSET_WIDTH) / 2
        there = ((ahead * (1 - ahead))[..., None, :] @ layer.seen).reshape(*each, -1)
        saved, tripped = (ahead * layer.drag).sum(-1), 1 - onsets / free
        seen = [*context, 4 * onsets - 2, 4 * x_of(onsets) - 2, 2 * saved - 1, tripped]
        change = self._residual(xp.concatenate([*seen, 2.5 * there, cp / 2], axis=-1))
        rows = rows + change * onsets.sum(-1)[..., None]
        rows = xp.concatenate([rows, x_of(onsets) / ONSET_SCALE], axis=-1)
        self._join_friction(rows, (0.22 + waves[..., 1] / 4) * layer.friction, ahead)
        return self._members_of(rows[:, 0] if alone else rows)

    def without_alpha(self, features: Values) -> Values:
        return super().without_alpha(features[..., : self.feature_count])

    def _estimates(self, waves: Values, layer: Layer, ncrit: Values) -> Values:
        """The places where N is each of `N_OFFSETS` from ``ncrit``, on a last axis.

        Each step counts for the share of it that is short of that N, which is smooth in all inputs.
        """
        xp = self._xp
        growth = USUAL_GROWTH * xp.exp(5 * xp.tanh(waves / 5)) * layer.thicknesses + 0.004
        growth = growth[..., None, :] / N_WIDTH
        short = (ncrit[..., None, None] + self._n_offsets) / N_WIDTH - growth.cumsum(-1)
        shares = (_softplus(short + growth) - _softplus(short)) / growth
        return 0.01 * _softplus((shares.sum(-1) - ROUND_NOSE) / (0.01 * NOSE)) + 0.005

    def _join_friction(self, rows: Values, laminar: Values, ahead: Values) -> None:
        """Put the ``laminar`` Cf in the rows where the flow is ``ahead`` of its onset."""
        place, outputs = self.columns.places["cf"], rows[..., self._lead :]
        laminar, share = (
            values.reshape(*rows.shape[:2], -1)[..., _AT_CP]
            for values in (laminar, ahead * self._past_nose)
        )
        learned = (laminar - self._mean[place]) / self._scale[place]
        outputs[..., place] += share * (learned - outputs[..., place])


def layer_sizes(below: Network, adapter: AdapterSettings) -> dict[str, list[int]]:
    """Of each of the adapter's three networks, from its inputs to its outputs."""
    context = context_of(below.settings, adapter) + len(below.columns.scalars)
    row, narrow = lead_of(below.settings) + below.columns.size, adapter.shift_width or adapter.width
    return {
        "waves": [SEEN, *[WAVES_WIDTH] * SMALL_DEPTH, 2],
        "onsets": [context + 1 + 2 * len(N_OFFSETS), *[narrow] * SMALL_DEPTH, 2],
        "laminar": [context + 2 * (4 + SEEN) + CP_SEEN, *[adapter.width] * adapter.depth, row],
    }


def _softplus(values: Values) -> Values:
    if isinstance(values, np.ndarray):
        return np.logaddexp(values, 0)
    return torch.nn.functional.softplus(values, threshold=40)
