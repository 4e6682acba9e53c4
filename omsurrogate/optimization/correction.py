"""Correct one `SurrogateAero` with what the solver has found.

The correction models the surrogate's error as a function of *position*: surface slopes and flow,
all measured in degrees of an equally telling change of alpha. Position does not depend on how the
user has parameterized or scaled the design, and the trust region is measured in it too.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import COEFFICIENTS, Coefficient, Flow, Gradient, Solution
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.components.variables import AERO_INPUTS
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.geometry.section import Section
from omsurrogate.optimization.kriging import Kriging, Sample
from omsurrogate.surrogate.backward import force_jacobian
from omsurrogate.surrogate.inputs import input_row, pull_back, split_inputs
from omsurrogate.surrogate.transforms import FORCES

DEGREES_PER_MACH = 30.0
DEGREES_PER_LOG_REYNOLDS = 0.5
DRAG_SCALE = 0.005  # above this, drag is corrected by a factor and not by a sum
VALUE_NOISE = (1e-4, 4e-4, 3e-5)  # a converged solve's scatter in Cl, scaled Cd and Cm
SLOPE_NOISE = 0.01  # of a gradient's norm: shocks catch slightly on the cells that they cross
MEMORY = 12  # solves
_SLOPES = torch.from_numpy(SLOPES)


@dataclass(eq=False)
class Evidence:
    """One solve, and the surrogate's error there in each output."""

    solution: Solution
    position: Array
    error: Array
    directions: Array
    slopes: dict[Coefficient, tuple[Array, float]] = field(default_factory=dict)

    def sample(self, of: Coefficient, trust: float) -> Sample:
        slopes, noise = self.slopes.get(of, (np.empty(0), 0.0))
        index = COEFFICIENTS.index(of)
        directions = self.directions[:, : len(slopes)]
        value, value_noise = self.error[index], VALUE_NOISE[index]
        return Sample(self.position, value, value_noise / trust, directions, slopes, noise / trust)


class Corrector:
    """Keeps the evidence on one component, and fits that component's ``correction`` to it."""

    def __init__(self, aero: SurrogateAero) -> None:
        self.aero = aero
        self._evidence: list[Evidence] = []
        aero.correction = lambda row, outputs: outputs

    def inputs(self) -> Array:
        """The component's present inputs as one vector: the points, Mach, alpha and Reynolds."""
        return np.hstack([self.aero.get_val(name).ravel() for name in AERO_INPUTS])

    def case(self) -> tuple[Airfoil, Flow]:
        inputs = self.inputs()
        return Airfoil(inputs[:-3].reshape(-1, 2)), Flow(*inputs[-3:].tolist())

    def add_solution(self, solution: Solution) -> Evidence:
        row = _row(_inputs_of(solution))
        solved = torch.tensor(np.hstack([solution.cl, solution.cd, solution.cm, solution.cp]))
        error = _scaled(solved) - _scaled(self.aero.model.network(row[None])[0])
        where = _position(row).numpy()
        self._evidence.append(Evidence(solution, where, error.numpy(), np.empty((len(where), 0))))
        return self._evidence[-1]

    def forget(self, evidence: Evidence) -> None:
        self._evidence.remove(evidence)

    def add_gradients(
        self, evidence: Evidence, moves: Array, gradients: dict[Coefficient, Gradient]
    ) -> None:
        """Learn the error's slopes along ``moves``: columns of input changes open to the design."""
        inputs = _inputs_of(evidence.solution)
        # Flow inputs may follow the outputs of a coupled model, so each can also move alone.
        alone = np.eye(len(moves))[:, -3:][:, np.abs(moves[-3:]).any(axis=1)]
        moves = np.hstack([moves, alone])
        shifts = position_jacobian(inputs) @ moves
        sizes = np.linalg.norm(shifts, axis=0)
        telling = sizes > 0
        directions, gains, mixes = np.linalg.svd(shifts[:, telling] / sizes[telling], False)
        rank = int((gains > 1e-6).sum())
        evidence.directions = directions[:, :rank]
        unit_moves = moves[:, telling] / sizes[telling] @ mixes[:rank].T / gains[:rank]

        *_, (outputs,), by_row = force_jacobian(self.aero.model.in_numpy, _row(inputs).numpy())
        predicted = pull_back(evidence.solution.airfoil.section, by_row)
        for of, gradient in gradients.items():
            solved, own = _flat(gradient), _flat(predicted[COEFFICIENTS.index(of)])
            if of == "cd":
                solved /= np.hypot(evidence.solution.cd, DRAG_SCALE)
                own /= np.hypot(outputs[1], DRAG_SCALE)
            noise = SLOPE_NOISE * np.linalg.norm(solved @ unit_moves) / np.sqrt(max(rank, 1))
            evidence.slopes[of] = (solved - own) @ unit_moves, float(noise)

    def anchor(self, at: Evidence) -> None:
        """Make the component agree with the solver at ``at``, and follow the evidence near it."""
        others = [evidence for evidence in self._evidence if evidence is not at]
        others.sort(key=lambda evidence: float(np.linalg.norm(evidence.position - at.position)))
        models = [
            Kriging([at.sample(of, trust=100), *(e.sample(of, 1) for e in others[: MEMORY - 1])])
            for of in COEFFICIENTS
        ]
        cp_error = torch.tensor(at.error[FORCES:])

        def correct(row: Tensor, outputs: Tensor) -> Tensor:
            where = _position(row)
            error = torch.cat([torch.stack([model(where) for model in models]), cp_error])
            return _unscaled(_scaled(outputs) + error)

        self.aero.correction = correct


def position(inputs: Array) -> Array:
    return _position(_row(inputs)).numpy()


def position_jacobian(inputs: Array) -> Array:
    by_row = torch.autograd.functional.jacobian(_position, _row(inputs), vectorize=True)
    return np.array([_flat(one) for one in pull_back(_section(inputs), np.asarray(by_row))])


def _flat(gradient: Gradient) -> Array:
    return np.hstack([np.ravel(getattr(gradient, name)) for name in AERO_INPUTS])


def _inputs_of(solution: Solution) -> Array:
    flow = solution.flow
    return np.append(solution.airfoil.coords, [flow.mach, flow.alpha, flow.reynolds])


def _section(inputs: Array) -> Section:
    return Section(inputs[:-3].reshape(-1, 2))


def _row(inputs: Array) -> Tensor:
    return torch.from_numpy(input_row(_section(inputs), *inputs[-3:]))


def _position(row: Tensor) -> Tensor:
    ordinates, flow = split_inputs(row)
    mach, alpha, reynolds = flow.split(1)
    degrees = [DEGREES_PER_MACH * mach, alpha, DEGREES_PER_LOG_REYNOLDS * reynolds.log()]
    return torch.cat([ordinates @ _SLOPES, *degrees])


def _scaled(outputs: Tensor) -> Tensor:
    return torch.cat([outputs[:1], torch.asinh(outputs[1:2] / DRAG_SCALE), outputs[2:]])


def _unscaled(scaled: Tensor) -> Tensor:
    return torch.cat([scaled[:1], torch.sinh(scaled[1:2]) * DRAG_SCALE, scaled[2:]])
