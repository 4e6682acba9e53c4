"""A trained model, and what is known about it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from omsurrogate import advice
from omsurrogate.arrays import Named, Values, in_blocks, library_of
from omsurrogate.cfd.flow import Flow, Gradient, inputs_of
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.transition import (
    TRANSITION,
    TURBULENT,
    USUAL_NCRIT,
    Transition,
    check_ncrit,
    is_laminar,
    numbers_of,
)
from omsurrogate.cfd.variables import INPUTS, ONSETS, distributions, scalars
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.domain import Domain, limited, quantities
from omsurrogate.surrogate.inputs import FLOWS_AT_ONCE, network_inputs, some_flows
from omsurrogate.surrogate.lift import alphas_for
from omsurrogate.surrogate.mirror import either_way_up
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.prediction import Prediction
from omsurrogate.surrogate.response import Response
from omsurrogate.surrogate.uncertainty import uncertainty

MAX_FLOWS = 10_000_000  # in one call
WITH_TRANSITION = ", with transition"  # follows a recipe, among those that a model was trained on
_OF_ONSETS = (*ONSETS, *(f"{name}_uncertainty" for name in ONSETS))
MOST_IN_DOUBLE = 1000  # flows; `predict` runs more of them in single precision


class Assessment(NamedTuple):
    """Of some flows: the values of a `Prediction`, and the quantities that the domain limits."""

    values: Named
    quantities: Values


@dataclass(eq=False)
class Model:
    """A trained network, with its domain. `load_model` gives one.

    Attributes
    ----------
    network
        In torch, in double precision.
    domain
        Where it may be used.
    trained_on
        The number of training cases, by their CFD recipe and whether they have transition.
    errors
        The metrics of `evaluate`, by the cases that they were measured on.
    name
        The shipped name or the file that it was loaded by. Results that it predicts cite this.
    laminar
        The network for flows with transition, if it has been adapted to those.
    """

    network: Network = field(repr=False)
    domain: Domain
    trained_on: dict[str, int]
    errors: dict[str, dict[str, float]] = field(default_factory=dict)
    name: str = "unsaved"
    laminar: Network | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.network = self.network.converted(_in_double)
        self.laminar = self.laminar and self.laminar.converted(_in_double)
        self._twins: dict[tuple[Network, object, bool], Network] = {}

    @property
    def physics(self) -> Physics:
        """What the model predicts: ``"rans"`` or ``"euler"``."""
        return self.network.physics

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of what it predicts."""
        return (self.laminar or self.network).columns.names

    @property
    def alphas(self) -> tuple[float, float]:
        """The least and the greatest alpha of the chord in its domain, in degrees."""
        low, high = (end or 0.0 for end in self.domain.ranges["alpha"])
        return (min(low, -high), max(high, -low)) if self.network.settings.mirror else (low, high)

    @cached_property
    def in_numpy(self) -> Network:
        """The same network, for arrays."""
        return self.network.in_numpy()

    def predict(
        self,
        airfoil: Airfoil,
        mach: ArrayLike,
        alpha: ArrayLike,
        reynolds: ArrayLike,
        transition: Transition = TURBULENT,
        ncrit: ArrayLike = USUAL_NCRIT,
    ) -> Prediction:
        """Estimate the flow past a section.

        Parameters
        ----------
        airfoil
            The section, at any scale and pitch.
        mach, alpha, reynolds
            Numbers, or arrays that broadcast to at most ten million flows. Alpha is in degrees from
            the x axis of the points, and the Reynolds number is on the chord.
        transition, ncrit
            As in `Flow`. There is one transition for all the flows, but ``ncrit`` broadcasts too.

        Raises
        ------
        OutsideDomainError
            If any of the flows is outside the model's domain.
        """
        conditions = {"mach": mach, "alpha": alpha, "reynolds": reynolds}
        grid, flows = _on_one_grid(conditions | numbers_of(transition, ncrit))
        if "ncrit" in flows:  # the domain would take 0 for a turbulent flow
            check_ncrit(np.min(flows["ncrit"], initial=USUAL_NCRIT))
        inputs = network_inputs(airfoil.section, flows)
        later = partial(self._predicted, inputs, grid, False)
        return Prediction(self._predicted(inputs, grid, True), distributions(self.outputs), later)

    def derivatives(
        self, airfoil: Airfoil, flow: Flow | Sequence[Flow]
    ) -> tuple[Prediction, dict[str, Gradient]]:
        """`predict`, with the derivatives of each scalar output, from autograd.

        Parameters
        ----------
        flow
            One flow, or several. With several, each result has a first axis for them.

        Returns
        -------
        prediction : Prediction
        gradients : dict
            By the output's name, such as ``"cd"``.
        """
        flows, pick = ([flow], 0) if isinstance(flow, Flow) else (flow, slice(None))
        if not flows:
            raise InputError("The list of flows is empty. Give at least one.")
        found = Response(self, [airfoil.section], inputs_of(flows))
        self.domain.check(found.quantities)
        partials: Named = found.derivatives(scalars(self.outputs))
        gradients = {
            name: Gradient(
                by["coords"].reshape(len(flows), -1, 2)[pick],
                **{condition: by[condition][pick, 0, 0] for condition in INPUTS},
            )
            for name, by in partials.items()
        }
        del found.values["domain_margin"]
        return Prediction({name: v[pick] for name, v in found.values.items()}), gradients

    def alpha_for(
        self,
        airfoil: Airfoil,
        mach: float,
        cl: float,
        reynolds: float,
        transition: Transition = TURBULENT,
        ncrit: float = USUAL_NCRIT,
    ) -> float:
        """The alpha at which the predicted lift is ``cl``, in degrees from the points' x axis.

        Raises `OutsideDomainError` if that is outside the alphas that the model was trained on.
        """
        given = {"mach": mach, "reynolds": reynolds, "ordinates": airfoil.section.ordinates.ravel()}
        given |= numbers_of(transition, ncrit)
        inputs = {name: np.array([value], float) for name, value in given.items()}
        with np.errstate(all="ignore"):
            alpha = alphas_for(self, inputs, np.array([cl], float)).item()
        low, high = self.alphas
        if not low <= alpha <= high:
            raise OutsideDomainError(
                f"The model does not reach Cl {cl:g} with this section at Mach {mach:g}. "
                f"Check that lift. {advice.ANALYZE}"
            )
        return alpha - airfoil.section.pitch

    def check_transition(self, inputs: Named) -> None:
        """Raise `OutsideDomainError` for flows that the model would take for turbulent ones."""
        if self.laminar is None and is_laminar(inputs).any():
            raise OutsideDomainError(
                f"The model `{self.name}` does not predict flows with transition, as the shipped "
                f"one does. {advice.ANALYZE}"
            )

    def assess(self, inputs: Named, brief: bool = False) -> Assessment:
        """All that the model says of some flows, in its domain or not, from `network_inputs`.

        If ``brief``, it may leave out the distributions.
        """
        found = self._by_transition(_assessed, inputs, brief, _OF_ONSETS)
        return Assessment(quantities=found.pop("quantities"), values=found)

    def evaluate(self, inputs: Named, brief: bool = False) -> Named:
        """The outputs alone, which are quicker than `assess`."""
        return self._by_transition(Network.__call__, inputs, brief, ONSETS)

    def checked(self, inputs: Named, brief: bool = False) -> Named:
        """The values of `assess`, or an `OutsideDomainError`."""
        with np.errstate(all="ignore"):  # the domain's check names what is wrong
            found = self.assess(inputs, brief)
            self.domain.check(np.asarray(found.quantities))
        return found.values

    def _predicted(self, inputs: Named, grid: tuple[int, ...], brief: bool) -> Named:
        if not grid:
            return self.checked(inputs, brief)
        count, inputs = len(inputs["mach"]), inputs | {"ordinates": inputs["ordinates"][None]}
        dtype = torch.float32 if count > MOST_IN_DOUBLE else None

        def of_block(rows: slice) -> Named:
            found = self.checked(some_flows(inputs, rows, dtype), brief)
            return {name: np.asarray(values).astype(float) for name, values in found.items()}

        values = in_blocks(of_block, count, FLOWS_AT_ONCE)
        return {name: v.reshape(grid + v.shape[1:]) for name, v in values.items()}

    def _by_transition(
        self,
        ask: Callable[[Network, Named], Named],
        inputs: Named,
        brief: bool,
        zeros: Sequence[str],
    ) -> Named:
        """Ask the network that suits each flow. Turbulent flows have these ``zeros`` as well."""
        has_transition, laminar = is_laminar(inputs), None
        if "ncrit" in inputs and has_transition.any():
            self.check_transition(inputs)
            assert self.laminar is not None
            laminar = ask(self._twin(self.laminar, inputs, brief), inputs)
            laminar = {k: v for k, v in laminar.items() if not (brief and k in distributions())}
            if has_transition.all():
                return laminar
        if "ncrit" in inputs:
            inputs = {name: values for name, values in inputs.items() if name not in TRANSITION}
        found = ask(self._twin(self.network, inputs, brief), inputs)
        if self.laminar is not None:
            found |= dict.fromkeys(zeros, 0 * found["cd"])
        if laminar is None:
            return found
        where = library_of(found["cd"]).where
        return {
            name: where(has_transition[:, None] if v.ndim > 1 else has_transition, v, found[name])
            for name, v in laminar.items()
        }

    def _twin(self, network: Network, inputs: Named, brief: bool) -> Network:
        """The one that takes the inputs' kind of values."""
        dtype = inputs["ordinates"].dtype
        if (key := (network, dtype, brief)) not in self._twins:
            if isinstance(dtype, torch.dtype):
                twin = network.converted(lambda weights: weights.to(dtype))
            else:
                twin = network.in_numpy()
            self._twins[key] = twin.brief() if brief else twin
        return self._twins[key]


def _assessed(network: Network, inputs: Named) -> Named:
    def upright(inputs: Named) -> Named:
        shape = network.encode(inputs["ordinates"])
        features = network.features(shape, inputs)
        members = network.members(features)
        outputs = network.outputs(members.outputs, shape)
        spread = uncertainty(network, members, outputs, shape)
        named = {f"{name}_uncertainty": size for name, size in spread.items()}
        beyond = network.beyond_edge(features, inputs)
        known = quantities(inputs, shape, outputs["cl"], beyond)
        return outputs | named | {"quantities": limited(known, outputs, spread)}

    return either_way_up(upright, inputs) if network.settings.mirror else upright(inputs)


def _in_double(weights: Values) -> Values:
    return weights.detach().double()


def _on_one_grid(conditions: Named) -> tuple[tuple[int, ...], Named]:
    """The shape that the conditions broadcast to, and each as a flat array or a lone number."""
    numbers = {k: np.float64(v) for k, v in conditions.items() if isinstance(v, float | int)}
    if len(numbers) == len(conditions):
        return (), numbers
    try:
        grid = np.broadcast(*conditions.values())
        if grid.size > MAX_FLOWS:
            raise ValueError(f"there are {grid.size:,} flows, and the limit is {MAX_FLOWS:,}")
        spread = {k: np.broadcast_to(v, grid.shape).astype(float) for k, v in conditions.items()}
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Give Mach, alpha and Reynolds as numbers, or as arrays that broadcast: {error}."
        ) from None
    return grid.shape, {k: v.ravel() if grid.shape else v[()] for k, v in spread.items()}
