"""One solve, set beside what the network says of the same node.

Outputs here are on the scale on which they are corrected: see `to_corrected`. Alpha, where it is an
output, is measured from the chord.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from omsurrogate.arrays import Array, Named, Values, library_of
from omsurrogate.cfd.flow import Gradient, Solution
from omsurrogate.cfd.solver import Weights
from omsurrogate.cfd.variables import INPUTS, Output
from omsurrogate.optimization.kriging import Sample, Slopes
from omsurrogate.optimization.position import position_of, shifts_of
from omsurrogate.optimization.tuning import FIT


def to_corrected(output: Output, value: Values) -> Values:
    """A drag's is its inverse hyperbolic sine, so that adding to it scales a drag of usual size."""
    return library_of(value).arcsinh(value / FIT.small_drag) if output.is_drag else value


def from_corrected(output: Output, value: Values) -> Values:
    return library_of(value).sinh(value) * FIT.small_drag if output.is_drag else value


class Reach(NamedTuple):
    """How the design's variables can move a node.

    Attributes
    ----------
    shifts
        Takes a step in the variables to the change in position.
    directions
        Orthonormal columns that span those changes.
    moves
        For each direction, the change of each of the node's inputs that goes one degree along it.
    predicted
        The network's slope of each output along the directions.
    per_lift
        With a given lift, the network's derivative of each output by that lift.
    """

    shifts: Array
    directions: Array
    moves: Named
    predicted: Named
    per_lift: dict[str, float]


@dataclass(eq=False)
class Observation:
    """The ``solution`` of a component's ``node``, at the ``conditions`` that were asked for.

    Attributes
    ----------
    outputs
        Those whose error is modelled as a function of position.
    predicted
        The network's values, as the component gives them.
    margin
        To the edge of the model's domain.
    reach, gradients
        Known only for a design that has been the centre.
    """

    node: int
    solution: Solution
    conditions: dict[str, float]
    outputs: Mapping[str, Output]
    predicted: Named
    margin: float
    reach: Reach | None = None
    gradients: list[tuple[Weights, Gradient]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.section = self.solution.airfoil.section
        self.position = position_of(self.section, self.conditions)

    @property
    def uses_network(self) -> bool:
        """Whether the network is of use here."""
        return self.margin >= FIT.least_margin

    def error(self, output: Output, with_network: bool) -> Values:
        """The solver's value less the network's, or the solver's alone."""
        name = output.name
        solved = to_corrected(output, np.asarray(self.solution.value_of(name)))
        if with_network:
            return solved - to_corrected(output, np.asarray(self.predicted[name]))
        return solved + self.section.pitch * (name == "alpha")

    def add_reach(self, moves: Named, slopes: Mapping[str, Named]) -> None:
        """Take how the design's variables change the node's inputs, and the network's slopes.

        ``moves`` has a column for each variable. ``slopes`` are by output and then by input.
        """
        shifts = shifts_of(self.section, self.conditions, moves)
        # A condition may follow the outputs of a coupled model, so each can also move alone.
        alone = [name for name in self.conditions if moves[name].any()]
        moves = {
            name: np.hstack([move, np.tile([name == one for one in alone], (len(move), 1))])
            for name, move in moves.items()
        }
        spanning = shifts_of(self.section, self.conditions, moves)
        sizes = np.linalg.norm(spanning, axis=0)
        telling = sizes > 0
        directions, gains, mixes = np.linalg.svd(spanning[:, telling] / sizes[telling], False)
        rank = int((gains > 1e-6).sum())
        to_unit = mixes[:rank].T / gains[:rank] / sizes[telling, None]
        moves = {name: move[:, telling] @ to_unit for name, move in moves.items()}
        predicted = {
            name: (_along(slopes[name], moves) + self._turn(moves) * (name == "alpha"))
            / _stretch(output, self.predicted[name])
            for name, output in self.outputs.items()
        }
        per_lift = {name: by["cl"].item() for name, by in slopes.items() if "cl" in by}
        self.reach = Reach(shifts, directions[:, :rank], moves, predicted, per_lift)

    def sample(self, with_network: bool, weight: float) -> Sample:
        """What the fit learns from this solve. Its noise is divided by ``weight``."""
        errors = np.array([self.error(output, with_network) for output in self.outputs.values()])
        slopes = [self._slopes(*pair, with_network, weight) for pair in self.gradients]
        noise = np.array([FIT.sizes(output).noise for output in self.outputs.values()])
        return Sample(self.position, errors, noise / weight, slopes)

    def _slopes(self, of: Weights, gradient: Gradient, with_network: bool, weight: float) -> Slopes:
        """An adjoint as the slopes of a weighted sum of the outputs' errors.

        An adjoint G of w Cl + f is taken at a fixed alpha. Where Cl is the input instead, the sum
        f - (dG/dalpha) alpha has the same derivatives by all other inputs, and -w by Cl.
        """
        assert self.reach is not None
        by_input = {name: getattr(gradient, name) for name in ("coords", *INPUTS)}
        if "cl" in self.conditions:
            by_input["cl"], of = -of.get("cl", 0), of | {"alpha": -gradient.alpha}
        solved = _along(by_input, self.reach.moves) + of.get("alpha", 0) * self._turn(
            self.reach.moves
        )
        mix = np.array(
            [
                of.get(name, 0) * _stretch(output, self.solution.value_of(name))
                for name, output in self.outputs.items()
            ]
        )
        # The terms of a weighted sum may cancel, but their noise does not.
        terms = mix[:, None] * np.array(list(self.reach.predicted.values())) * with_network
        size = max(np.linalg.norm(solved), np.linalg.norm(terms))
        noise = float(FIT.slope_noise * size / np.sqrt(max(len(solved), 1)) / weight)
        return Slopes(mix, self.reach.directions, solved - terms.sum(axis=0), noise)

    def _turn(self, moves: Named) -> Array:
        """How far each move pitches the chord."""
        return np.asarray(self.section.jacobian[-1] @ moves["coords"])


def _along(by_input: Mapping[str, Values], moves: Named) -> Array:
    """A function's slope along each move, from its derivatives by the inputs."""
    return np.asarray(sum(np.ravel(by_input[name]) @ move for name, move in moves.items()))


def _stretch(output: Output, value: float) -> float:
    """The derivative of `from_corrected`, where it gives ``value``."""
    return float(np.hypot(value, FIT.small_drag)) if output.is_drag else 1.0
