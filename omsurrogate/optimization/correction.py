"""Correct one `SurrogateAero` with what the solver has found.

For each node, a Gaussian process over position models the network's error in the scalar outputs
that matter. The other outputs, such as Cp, keep the error that they had at one solve, the *anchor*.
Well outside its domain the network is left out, and the process models the outputs themselves.

With `Representatives`, only their nodes are solved. Each other node mixes their processes, and asks
each of them about the same move from its anchor that it has made itself.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array, Named, take
from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import InputError
from omsurrogate.geometry.section import Section
from omsurrogate.optimization.kriging import Interpolant, fit_kriging
from omsurrogate.optimization.observation import Observation, from_corrected, to_corrected
from omsurrogate.optimization.position import of_transition, position_of, positions
from omsurrogate.optimization.representatives import MANY, USUAL_COUNT, Representatives
from omsurrogate.optimization.tuning import FIT
from omsurrogate.surrogate.response import Response


class _Fitted(NamedTuple):
    """The solved nodes' modelled errors; all nodes' other errors, and which use the network."""

    errors: Interpolant
    offsets: dict[str, Tensor]
    with_network: np.ndarray
    weights: Tensor | None = None
    anchored_at: Tensor | None = None

    def for_all(self, weights: Array, positions: Tensor) -> _Fitted:
        """From the fit of the `Representatives` that have these weights."""
        mix = torch.from_numpy(weights)
        offsets = {name: mix @ offset for name, offset in self.offsets.items()}
        return _Fitted(self.errors, offsets, self.with_network[weights.argmax(1)], mix, positions)

    def modelled(self, nodes: np.ndarray, at: Tensor) -> Tensor:
        """The errors of these nodes at their positions, as (nodes, outputs)."""
        if self.weights is None or self.anchored_at is None:
            return self.errors.take(nodes)(at)
        moves = at - self.anchored_at[nodes]
        each = self.errors(self.errors.origin + moves[:, None])
        return (self.weights[nodes, None] @ each)[:, 0]


class Correction:
    """The solves of one component's nodes, and the fit to them. A driver makes one for each run.

    While the run lasts, the corrected outputs stand for the solver's, and have no uncertainty.
    Afterwards they do so only at the design that it ended on.

    Parameters
    ----------
    aero
        The component.
    solved
        The outputs that the solver gives.
    most_nodes
        The number of `Representatives`, or None for the default.

    Attributes
    ----------
    representatives
        None while every node is solved.
    """

    def __init__(
        self, aero: SurrogateAero, solved: Collection[str], most_nodes: int | None = None
    ) -> None:
        self.aero, self._solved = aero, solved
        self._most_nodes = most_nodes or (USUAL_COUNT if aero.node_count > MANY else MANY)
        self._outputs = {k: v for k, v in aero.results.items() if k in (*solved, "alpha")}
        for name in filter(aero.is_used, aero.results.keys() - self._outputs.keys()):
            raise InputError(f"The model uses `{name}`, which this solver cannot verify.")
        self.modelled = {
            name: output
            for name, output in self._outputs.items()
            if name in (*COEFFICIENTS, "alpha") or (aero.is_used(name) and not output.along_surface)
        }
        self.reset()

    def reset(self) -> None:
        """Forget every solve, so that the component gives the network's own predictions."""
        self._history: list[list[Observation]] = [[] for _ in range(self.aero.node_count)]
        self._fitted: _Fitted | None = None
        self._fitted_to: object = None
        self._result: Named | None = None
        self._nudge: tuple[int, str, float] | None = None
        self._in_charge = False
        self.representatives: Representatives | None = None
        self._positions: dict[tuple[Observation, ...], Tensor] = {}

    @property
    def nodes(self) -> Sequence[int]:
        """Those that a check solves."""
        return self.representatives.nodes if self.representatives else range(self.aero.node_count)

    def begin(self) -> None:
        """Begin a run. The component applies this correction from now on, and no earlier one."""
        self.aero.correction, self._in_charge = self, True

    def choose_nodes(self) -> None:
        """Choose any representatives, where the model last ran."""
        inside = self.aero.get_val("domain_margin") >= 0
        if inside.sum() > self._most_nodes:
            places = np.column_stack([self.positions(), *of_transition(self.aero.transitions)])
            self.representatives = Representatives.among(places, inside, self._most_nodes)

    def positions(self) -> Array:
        """Of each node, where the model last ran."""
        inputs = self.inputs()
        coords = inputs.pop("coords")
        sections = [Section(points) for points in coords.reshape(-1, *coords.shape[-2:])]
        nodes = range(self.aero.node_count)
        return np.array([position_of(sections[n % len(sections)], take(inputs, n)) for n in nodes])

    def finish(self) -> None:
        """End the run. The component's present inputs are the design that was verified."""
        self._result, self._in_charge = self.inputs(), False

    def inputs(self) -> Named:
        """The component's present inputs."""
        return {name: self.aero.get_val(name).copy() for name in ("coords", *self.aero.conditions)}

    def observe(self, inputs: Named, solutions: Mapping[int, Solution]) -> list[Observation]:
        """Take the solutions of some nodes, by their numbers, of the flows at these ``inputs``."""
        if not solutions:
            return []
        flows = {name: inputs[name][list(solutions)] for name in self.aero.conditions}
        predicted = self._predict(solutions, flows).values
        for row, (node, solution) in enumerate(solutions.items()):
            own = take(predicted, row)
            margin = float(own["domain_margin"])
            if np.count_nonzero(self._shares(node)) > 1:  # its error must stay that of the network
                margin = max(margin, FIT.least_margin)
            given = node, solution, take(flows, row), self.modelled
            self._history[node].append(Observation(*given, own, margin))
        return [self._history[node][-1] for node in solutions]

    def forget(self, observations: Sequence[Observation]) -> None:
        """Leave these solves out of later fits."""
        for one in observations:
            self._history[one.node] = [kept for kept in self._history[one.node] if kept is not one]

    def add_moves(self, observations: Sequence[Observation], moves: Named) -> None:
        """``moves`` are the derivatives of `inputs`, with a last axis for the design variables."""
        flows = {k: np.array([o.conditions[k] for o in observations]) for k in self.aero.conditions}
        found = self._predict({one.node: one.solution for one in observations}, flows)
        slopes, count = found.derivatives(list(self.modelled)), moves["mach"].shape[-1]
        of_points = moves["coords"].reshape(-1, observations[0].solution.airfoil.coords.size, count)
        for row, observation in enumerate(observations):
            node = observation.node
            own = {name: moves[name][node, None] for name in flows}
            own["coords"] = of_points[node % len(of_points)]
            observation.add_reach(own, {name: take(by, row) for name, by in slopes.items()})

    def anchor(self, anchors: Sequence[Observation]) -> None:
        """Agree with the solver at each node's anchor, and follow its nearest other solves."""
        used = [_nearest(anchor, self._history[anchor.node]) for anchor in anchors]
        state = [[(one, len(one.gradients)) for one in some] for some in used]
        if state == self._fitted_to:
            return
        offsets = {
            name: torch.tensor(np.array([at.error(output, at.uses_network) for at in anchors]))
            for name, output in self._outputs.items()
            if name not in self.modelled
        }
        errors = Interpolant.stacked(list(map(self._fit, used)))
        fitted = _Fitted(errors, offsets, np.array([at.uses_network for at in anchors]))
        if self.representatives:
            # A design is first anchored where the model has just run.
            if tuple(anchors) not in self._positions:
                self._positions[tuple(anchors)] = torch.from_numpy(self.positions())
            fitted = fitted.for_all(self.representatives.weights, self._positions[tuple(anchors)])
        self._fitted = fitted
        self._fitted_to = state

    @contextmanager
    def nudged(self, node: int, output: str, size: float) -> Iterator[None]:
        """Add ``size`` to an output of a node and its followers, to see what depends on it."""
        self._nudge = node, output, size
        try:
            yield
        finally:
            self._nudge = None

    def verified(self, inputs: Named, optimizing: bool) -> np.ndarray:
        """For each node, whether the outputs at these inputs stand for the solver's."""
        count = self.aero.node_count
        # To another optimizer, one design without uncertainty would be a jump in the objective.
        if self._result is None or optimizing:
            return np.full(count, self._in_charge)
        same: Named = {
            k: np.isclose(inputs[k], v, rtol=1e-8, atol=1e-9) for k, v in self._result.items()
        }
        return np.asarray(same.pop("coords").all(axis=(-2, -1)) & np.all([*same.values()], axis=0))

    def apply(
        self, verified: np.ndarray, nodes: np.ndarray, inputs: Named, outputs: Named
    ) -> Named:
        """The outputs of some nodes, corrected. They are tensors or arrays, as they were given."""
        is_numpy = isinstance(outputs["cd"], np.ndarray)
        inputs, found = ({k: torch.as_tensor(v) for k, v in d.items()} for d in (inputs, outputs))
        for name in found.keys() & {f"{output}_uncertainty" for output in self._solved}:
            found[name] = found[name] * torch.from_numpy(~verified[nodes])
        if self._fitted is not None:
            found |= self._corrected(self._fitted, verified, nodes, inputs, found)
        if self._nudge is not None:
            node, name, size = self._nudge
            found[name] = found[name] + torch.from_numpy(size * self._shares(node)[nodes])
        return {name: value.numpy() for name, value in found.items()} if is_numpy else found

    def _corrected(
        self,
        fitted: _Fitted,
        verified: np.ndarray,
        nodes: np.ndarray,
        inputs: Named,
        outputs: Named,
    ) -> Named:
        modelled = fitted.modelled(nodes, positions(inputs))
        errors = dict(zip(self.modelled, modelled.T, strict=True)) | take(fitted.offsets, nodes)
        # A fit that stands in for the network is of no use away from the design that it ended on.
        masks = fitted.with_network[nodes], (fitted.with_network | verified)[nodes]
        corrected = {}
        for name in self._outputs.keys() & outputs.keys():
            output = self._outputs[name]
            kept, applies = (
                torch.from_numpy(m[:, None] if output.along_surface else m) for m in masks
            )
            base = to_corrected(output, outputs[name]).where(kept, 0)
            corrected[name] = from_corrected(output, base + errors[name]).where(
                applies, outputs[name]
            )
        return corrected

    def _shares(self, node: int) -> Array:
        """The weight that a solved node's error has at each node."""
        if self.representatives is None:
            return np.eye(1, self.aero.node_count, node)[0]
        return self.representatives.weights[:, self.representatives.nodes.index(node)]

    def _predict(self, by_node: Mapping[int, Solution], flows: Named) -> Response:
        nodes, solutions = list(by_node), list(by_node.values())
        shared = self.aero.get_val("coords").ndim == 2
        sections = [one.airfoil.section for one in (solutions[:1] if shared else solutions)]
        return Response(self.aero.model, sections, flows | take(self.aero.transitions, nodes))

    def _fit(self, observations: list[Observation]) -> Interpolant:
        anchor, *others = observations
        with_network = anchor.uses_network
        samples = [anchor.sample(with_network, FIT.anchor_weight)]
        samples += [other.sample(with_network, 1) for other in others]
        usual = map(FIT.sizes, self.modelled.values())
        return fit_kriging(samples, np.array([s.error if with_network else s.range for s in usual]))


def _nearest(anchor: Observation, history: list[Observation]) -> list[Observation]:
    """The anchor, and then the solves nearest to it that its fit can use."""
    others = [o for o in history if o is not anchor and (o.uses_network or not anchor.uses_network)]
    others.sort(key=lambda other: float(np.linalg.norm(other.position - anchor.position)))
    return [anchor, *others[: FIT.memory - 1]]
