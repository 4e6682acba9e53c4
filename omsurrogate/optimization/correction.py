"""Correct one `SurrogateAero` with what the solver has found.

A Gaussian process over position models the network's error in Cl, Cd and Cm. Well outside its
domain the network is left out, and the process models the coefficients themselves.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient, Solution
from omsurrogate.cfd.solver import Weights
from omsurrogate.components.surrogate import SurrogateAero, VerifiedDesign
from omsurrogate.components.variables import AERO_INPUTS
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization import position
from omsurrogate.optimization.kriging import Kriging, Sample, Slopes
from omsurrogate.surrogate.backward import force_jacobian
from omsurrogate.surrogate.inputs import pull_back, split_inputs
from omsurrogate.surrogate.transforms import FORCES

DRAG_SCALE = 0.005  # above this, drag is corrected by a factor and not by a sum
MEMORY = 12  # solves
LEAST_MARGIN = -0.5  # of the domain, at which the network is still of use
ANCHOR_TRUST = 100.0  # the noise of the solve that the correction is anchored at is this much less
SLOPE_NOISE = 0.01  # of a gradient's norm: shocks catch slightly on the cells that they cross
# Of Cl, scaled Cd and Cm: a converged solve's scatter, the network's error, and their own range.
VALUE_NOISE = np.array([1e-4, 4e-4, 3e-5])
USUAL_ERROR = np.array([0.008, 0.03, 0.002])
USUAL_RANGE = np.array([0.2, 0.2, 0.03])


@dataclass(eq=False)
class Evidence:
    """One solve, beside what the network says there. Outputs and slopes have drag scaled.

    Attributes
    ----------
    shifts
        Takes a step in the design's variables to the change in position.
    unit_moves
        For each of the orthonormal ``directions`` in position, the change of inputs that gives it.
    """

    solution: Solution
    position: Array
    solved: Array
    predicted: Array
    margin: float
    shifts: Array = field(init=False)
    directions: Array = field(init=False)
    unit_moves: Array = field(init=False)
    predicted_slopes: Array = field(init=False)
    gradients: list[tuple[Weights, Gradient]] = field(default_factory=list)

    @property
    def in_reach(self) -> bool:
        """Whether the network is of use here."""
        return self.margin >= LEAST_MARGIN

    def sample(self, with_network: bool, trust: float) -> Sample:
        slopes = []
        for weights, gradient in self.gradients:
            mix = np.array([weights.get(n, 0) for n in ("cl", "cd", "cm")]) * [
                1,
                np.hypot(self.solution.cd, DRAG_SCALE),
                1,
            ]
            solved = position.flat(gradient) @ self.unit_moves
            # The terms of a weighted sum may cancel, but their noise does not.
            terms = mix[:, None] * self.predicted_slopes * with_network
            size = max(np.linalg.norm(solved), np.linalg.norm(terms))
            noise = float(SLOPE_NOISE * size / np.sqrt(max(len(solved), 1)) / trust)
            slopes.append(Slopes(mix, self.directions, solved - terms.sum(axis=0), noise))
        errors = (self.solved - self.predicted * with_network)[:FORCES]
        return Sample(self.position, errors, VALUE_NOISE / trust, slopes)


class Corrector:
    """Keeps the evidence on one component, and fits that component's ``correction`` to it."""

    def __init__(self, aero: SurrogateAero) -> None:
        self.aero = aero
        self._evidence: list[Evidence] = []
        self._fitted_to: object = None

    def begin(self) -> None:
        """Take over the component, which drops what an earlier run left in it."""
        aero = self.aero
        aero.correction, aero.verified, aero.verifying = None, None, True

    def end(self, at: Evidence | None) -> None:
        """Hand the component back: anchored ``at`` a solve, or uncorrected if the run broke off."""
        self.aero.verifying = False
        if at is None:
            self.aero.correction = None
        else:
            self.aero.verified = VerifiedDesign(position.row_of(self.inputs()), at.in_reach)

    def inputs(self) -> Array:
        """The component's present inputs."""
        return np.hstack([self.aero.get_val(name).ravel() for name in AERO_INPUTS])

    def case(self) -> tuple[Airfoil, Flow]:
        inputs = self.inputs()
        return Airfoil(inputs[:-3].reshape(-1, 2)), Flow(*inputs[-3:].tolist())

    def add_solution(self, solution: Solution) -> Evidence:
        model, inputs = self.aero.model, position.inputs_of(solution)
        (outputs,), _, values = model.assess(*split_inputs(position.row_of(inputs)[None]))
        solved = np.hstack([solution.cl, solution.cd, solution.cm, solution.cp])
        solved, predicted = (_scaled(torch.tensor(row)).numpy() for row in (solved, outputs))
        margin = model.domain.margin(values).item()
        self._evidence.append(
            Evidence(solution, position.position(inputs), solved, predicted, margin)
        )
        return self._evidence[-1]

    def forget(self, evidence: Evidence) -> None:
        self._evidence.remove(evidence)

    def add_moves(self, evidence: Evidence, moves: Array) -> None:
        """``moves`` has a column of input changes for each of the design's variables."""
        inputs = position.inputs_of(evidence.solution)
        to_position = position.position_jacobian(inputs)
        evidence.shifts = to_position @ moves
        # Flow inputs may follow the outputs of a coupled model, so each can also move alone.
        alone = np.eye(len(moves))[:, -3:][:, np.abs(moves[-3:]).any(axis=1)]
        moves = np.hstack([moves, alone])
        shifts = to_position @ moves
        sizes = np.linalg.norm(shifts, axis=0)
        telling = sizes > 0
        directions, gains, mixes = np.linalg.svd(shifts[:, telling] / sizes[telling], False)
        rank = int((gains > 1e-6).sum())
        evidence.directions = directions[:, :rank]
        evidence.unit_moves = moves[:, telling] / sizes[telling] @ mixes[:rank].T / gains[:rank]

        *_, outputs, by_row = force_jacobian(self.aero.model.in_numpy, position.row_of(inputs))
        by_row[1] /= np.hypot(outputs[1], DRAG_SCALE)
        gradients = pull_back(evidence.solution.airfoil.section, by_row)
        evidence.predicted_slopes = (
            np.array([position.flat(g) for g in gradients]) @ evidence.unit_moves
        )

    def anchor(self, at: Evidence) -> None:
        """Make the component agree with the solver at ``at``, and follow the evidence near it."""
        others = [e for e in self._evidence if e is not at and (e.in_reach or not at.in_reach)]
        others.sort(key=lambda evidence: float(np.linalg.norm(evidence.position - at.position)))
        used = [at, *others[: MEMORY - 1]]
        state = [(evidence, len(evidence.gradients)) for evidence in used]
        if state == self._fitted_to:
            return
        with_network = at.in_reach
        samples = [e.sample(with_network, ANCHOR_TRUST if e is at else 1) for e in used]
        errors = Kriging(samples, USUAL_ERROR if with_network else USUAL_RANGE)
        cp_error = torch.tensor((at.solved - at.predicted * with_network)[FORCES:])

        def correct(row: Tensor, outputs: Tensor) -> Tensor:
            error = torch.cat([errors(position.position_of_row(row)), cp_error])
            return _unscaled(_scaled(outputs) + error if with_network else error)

        self.aero.correction, self._fitted_to = correct, state


def _scaled(outputs: Tensor) -> Tensor:
    return torch.cat([outputs[:1], torch.asinh(outputs[1:2] / DRAG_SCALE), outputs[2:]])


def _unscaled(scaled: Tensor) -> Tensor:
    return torch.cat([scaled[:1], torch.sinh(scaled[1:2]) * DRAG_SCALE, scaled[2:]])
