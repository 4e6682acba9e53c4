"""A trained model, and what is known about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from omsurrogate import advice
from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.backward import force_jacobian
from omsurrogate.surrogate.domain import Domain, limited
from omsurrogate.surrogate.inputs import input_row, pull_back, split_inputs
from omsurrogate.surrogate.layers import Values
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.transforms import FORCES, OUTPUTS
from omsurrogate.surrogate.uncertainty import uncertainty

MAX_FLOWS = 10_000_000  # in one call
MOST_IN_DOUBLE = 1000  # flows; more of them run in single precision
_FLOWS_AT_ONCE = 256  # so that a layer's values stay in the processor's cache
_NUMBER = (float, int)


@dataclass(frozen=True, eq=False)
class Prediction:
    """The network's estimate, which no solver has checked. ``cp`` ends in an axis for `CP_X`.

    The solver's value lies within a coefficient's uncertainty of it in 9 cases of 10.
    """

    cl: Array
    cd: Array
    cm: Array
    cp: Array = field(repr=False)
    cl_uncertainty: Array
    cd_uncertainty: Array
    cm_uncertainty: Array


class Assessment(NamedTuple):
    """A row for each flow: its outputs, the forces' uncertainty, and the domain's quantities."""

    outputs: Values
    uncertainty: Values
    quantities: Values


@dataclass(eq=False)
class Model:
    """A trained network, with its domain.

    Attributes
    ----------
    network
        In torch, in double precision.
    trained_on
        The number of training cases by CFD recipe.
    errors
        The metrics of `evaluate`, by the cases that they were measured on.
    name
        The shipped name or the file that it was loaded by. Results that it predicts cite this.
    """

    network: Network = field(repr=False)
    domain: Domain
    trained_on: dict[str, int]
    errors: dict[str, dict[str, float]] = field(default_factory=dict)
    name: str = "unsaved"

    def __post_init__(self) -> None:
        self.network = self.network.converted(lambda weights: weights.detach().double())

    @property
    def physics(self) -> Physics:
        """What the model predicts."""
        return self.network.physics

    @cached_property
    def in_numpy(self) -> Network:
        """The same network, for arrays."""
        return self.network.in_numpy()

    @cached_property
    def _in_single(self) -> Network:
        return self.network.converted(torch.Tensor.float)

    def predict(
        self, airfoil: Airfoil, mach: ArrayLike, alpha: ArrayLike, reynolds: ArrayLike
    ) -> Prediction:
        """Estimate the flow. The conditions broadcast; any outside the domain is an error."""
        grid, flows = _flows(airfoil, mach, alpha, reynolds)
        ordinates = airfoil.section.ordinates.ravel()
        if flows.size <= 3 * MOST_IN_DOUBLE:
            with np.errstate(all="ignore"):  # the domain's check names what is wrong
                outputs, doubts, values = self.assess(ordinates, flows)
                self.domain.check(values)
        else:
            outputs, doubts = self._predict_many(ordinates, flows)
        return _prediction(outputs.reshape(*grid, OUTPUTS), doubts.reshape(*grid, FORCES))

    def derivatives(self, airfoil: Airfoil, flow: Flow) -> tuple[Prediction, dict[str, Gradient]]:
        """`predict` for one flow, and the gradients of Cl, Cd and Cm."""
        row = input_row(airfoil.section, flow.mach, flow.alpha, flow.reynolds)
        shape, members, outputs, by_row = force_jacobian(self.in_numpy, row)
        ordinates, conditions = split_inputs(row)
        doubts = uncertainty(self.in_numpy, members, outputs, shape)
        self.domain.check(limited(ordinates, shape, conditions, outputs, doubts))
        gradients = pull_back(airfoil.section, by_row)
        return _prediction(outputs, doubts), dict(zip(COEFFICIENTS, gradients, strict=True))

    def assess(self, ordinates: Values, flow: Values) -> Assessment:
        """All that the model says of some flows, whether in its domain or not."""
        if isinstance(flow, np.ndarray):
            network = self.in_numpy
        else:
            network = self.network if flow.dtype == torch.float64 else self._in_single
        shape = network.see(ordinates)
        members = network.members(network.features(shape, flow))
        outputs = network.outputs(members, shape)
        doubts = uncertainty(network, members, outputs, shape)
        return Assessment(outputs, doubts, limited(ordinates, shape, flow, outputs, doubts))

    def alpha_for(self, airfoil: Airfoil, mach: float, cl: float, reynolds: float) -> float:
        """The lowest alpha in the trained range where the predicted lift rises through ``cl``."""

        def excess(alpha: ArrayLike) -> Array:
            flows = _flows(airfoil, mach, alpha, reynolds)[1]
            found = self.assess(airfoil.section.ordinates.ravel(), flows)
            return np.asarray(found.outputs[..., 0] - cl)

        low, high = self.domain.ranges["alpha"]
        alphas = np.linspace(low or 0, high or 0, 40) - airfoil.section.pitch
        above = excess(alphas) >= 0
        crossings = np.flatnonzero(~above[:-1] & above[1:])
        if not crossings.size:
            raise OutsideDomainError(
                f"The model does not reach Cl {cl:g} with this section at Mach {mach:g}. "
                f"Check that lift. {advice.ANALYZE}"
            )
        bracket = alphas[crossings[0] : crossings[0] + 2]
        return float(brentq(excess, *bracket))

    @torch.inference_mode()
    def _predict_many(self, ordinates: Array, flows: Array) -> tuple[Array, Array]:
        shape = torch.from_numpy(ordinates[None].astype(np.float32))
        outputs, doubts = np.empty((len(flows), OUTPUTS)), np.empty((len(flows), FORCES))
        for start in range(0, len(flows), _FLOWS_AT_ONCE):
            part = slice(start, start + _FLOWS_AT_ONCE)
            found = self.assess(shape, torch.from_numpy(flows[part]).float())
            self.domain.check(found.quantities.numpy())
            outputs[part], doubts[part] = found.outputs.numpy(), found.uncertainty.numpy()
        return outputs, doubts


def _flows(
    airfoil: Airfoil, mach: ArrayLike, alpha: ArrayLike, reynolds: ArrayLike
) -> tuple[tuple[int, ...], Array]:
    """The shape that the conditions broadcast to, and a row for each, with alpha of the chord."""
    if isinstance(mach, _NUMBER) and isinstance(alpha, _NUMBER) and isinstance(reynolds, _NUMBER):
        return (), np.array([mach, alpha + airfoil.section.pitch, reynolds])
    try:
        grid = np.broadcast(mach, alpha, reynolds)
        if grid.size > MAX_FLOWS:
            raise ValueError(f"there are {grid.size:,} flows, and the limit is {MAX_FLOWS:,}")
        flows = np.empty((*grid.shape, 3))
        flows[..., 0], flows[..., 1], flows[..., 2] = mach, alpha, reynolds
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Give Mach, alpha and Reynolds as numbers, or as arrays that broadcast: {error}."
        ) from None
    flows[..., 1] += airfoil.section.pitch
    return grid.shape, flows.reshape(-1, 3)


def _prediction(outputs: Array, doubts: Array) -> Prediction:
    cl, cd, cm = outputs[..., 0][()], outputs[..., 1][()], outputs[..., 2][()]
    spreads = doubts[..., 0][()], doubts[..., 1][()], doubts[..., 2][()]
    return Prediction(cl, cd, cm, outputs[..., FORCES:], *spreads)
