"""Evaluate designs with the real solver, and keep the model's surrogates corrected by it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Weights, weights_of
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.optimization.correction import Corrector, Evidence
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.position import position
from omsurrogate.surrogate.transforms import FORCES, OUTPUTS

COUPLING_TOLERANCE = 2e-4  # degrees of position between what was solved and what the model has
MAX_COUPLING_PASSES = 8
SUBCRITICAL = 0.9  # of the sonic suction: a flow with less is taken to have one solution
_STEP = 1e-6
_NUDGES = (1e-4, 1e-5, 1e-4)  # of Cl, Cd and Cm


@dataclass(frozen=True, eq=False)
class Point:
    """A design that the solver has evaluated, with one piece of evidence for each surrogate."""

    x: Array
    responses: Array
    objective: float
    evidence: list[Evidence]
    solutions: dict[str, Solution]

    @property
    def margin(self) -> float:
        """The least of the surrogates' margins to the edges of their domains."""
        return min(evidence.margin for evidence in self.evidence)

    @property
    def shifts(self) -> Array:
        """Takes a step in ``x`` to the change in position, as a root mean square over the flows."""
        return (
            np.vstack([evidence.shifts for evidence in self.evidence]) / len(self.evidence) ** 0.5
        )


class Verifier:
    """Stands between the design, its `SurrogateAero` components and the solver."""

    def __init__(self, design: Design, ledger: Ledger) -> None:
        self._design = design
        self._ledger = ledger
        aeros = design.model.system_iter(recurse=True, typ=SurrogateAero)
        self._correctors = [Corrector(aero) for aero in aeros]
        if not self._correctors:
            raise InputError("VerifiedDriver found no SurrogateAero in the model. Add one.")
        self._result: Point | None = None
        self._known_effects: dict[Point, Array] = {}

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Within this the surrogates stand for the solver. After it they guard their domains."""
        for corrector in self._correctors:
            corrector.begin()
        try:
            yield
        finally:
            for number, corrector in enumerate(self._correctors):
                corrector.end(self._result.evidence[number] if self._result else None)

    def finish_at(self, point: Point) -> None:
        """Leave the model at ``point`` as the run's result, and record it."""
        with self._design.recorded():
            self.return_to(point)
        self._result = point

    @property
    def flows(self) -> int:
        """The flow solves that one check takes."""
        return len(self._correctors)

    def margin(self) -> float:
        """As `Point.margin`, where the model last ran."""
        return min(corrector.aero.get_val("domain_margin").item() for corrector in self._correctors)

    def verify(self, x: Array, near: Point | None = None) -> Point:
        """Solve the flows of ``x``, and run the model with the solver's values.

        In a coupled model those values change the flows' inputs, so this repeats until they hold.
        Flows start from those of ``near`` where that cannot change the answer.
        """
        self._design.evaluate(x)
        starts = [
            _safe_start(corrector.aero, near.evidence[n].solution) if near else None
            for n, corrector in enumerate(self._correctors)
        ]
        for _ in range(MAX_COUPLING_PASSES):
            try:
                cases = [corrector.case() for corrector in self._correctors]
            except InputError as error:
                raise SolveError(Failure.MESH, str(error)) from error
            solved = zip(
                self._correctors,
                in_parallel(
                    [partial(self._ledger.solve, *c, s) for c, s in zip(cases, starts, strict=True)]
                ),
                strict=True,
            )
            evidence = [corrector.add_solution(solution) for corrector, solution in solved]
            responses = self._anchor(x, evidence)
            drift = [
                np.linalg.norm(position(corrector.inputs()) - found.position)
                for corrector, found in zip(self._correctors, evidence, strict=True)
            ]
            if max(drift) <= COUPLING_TOLERANCE:
                pairs = zip(self._correctors, evidence, strict=True)
                solutions = {corrector.aero.pathname: e.solution for corrector, e in pairs}
                with self._design.recorded():
                    return Point(x, responses, self._design.objective(), evidence, solutions)
        raise SolveError(
            Failure.NOT_CONVERGED, "the coupled model did not settle on the solver's values."
        )

    def forget(self, point: Point) -> None:
        """Leave the solves of ``point`` out of the corrections."""
        for corrector, evidence in zip(self._correctors, point.evidence, strict=True):
            corrector.forget(evidence)

    def return_to(self, point: Point) -> None:
        """Leave the model at ``point``, holding the solver's values."""
        self._anchor(point.x, point.evidence)

    def learn_moves(self, point: Point) -> None:
        """Find how the design's variables move each flow at ``point``. It takes no solve."""
        self.return_to(point)
        inputs = [corrector.inputs() for corrector in self._correctors]
        moves = self._input_derivatives(point.x, inputs)
        for corrector, evidence, move in zip(self._correctors, point.evidence, moves, strict=True):
            corrector.add_moves(evidence, move)

    def adjoints_for(
        self, point: Point, multipliers: Array | None
    ) -> list[tuple[Solution, Weights]]:
        """The adjoints that are worth solving at ``point``.

        In the model's domain, the network's slopes are good enough to follow the constraints, and
        one adjoint of the Lagrangian shows where the optimum is. Elsewhere, or with no
        ``multipliers``, each coefficient that some response depends on gets its own.
        """
        if not self._ledger.differentiable:
            return []
        wanted = []
        for evidence, effects in zip(point.evidence, self._effects(point), strict=True):
            if multipliers is None or evidence.margin < 0:
                used = zip(COEFFICIENTS, effects.any(axis=1), strict=True)
                wanted += [(evidence.solution, {name: 1.0}) for name, is_used in used if is_used]
            elif (weights := effects @ multipliers).any():
                cl, cd, cm = (weights / np.abs(weights).max()).round(6)
                wanted.append((evidence.solution, weights_of((cl, cd, cm), COEFFICIENTS)))
        return wanted

    def learn_slopes(self, point: Point, wanted: list[tuple[Solution, Weights]]) -> None:
        """Add the adjoints that converge. Without one, values and older slopes have to do."""
        with suppress(SolveError):
            in_parallel([partial(self._ledger.gradient, *pair) for pair in wanted])
        for evidence in point.evidence:
            evidence.gradients = self._ledger.known_gradients(evidence.solution)

    def depends_on_flow(self, point: Point) -> np.ndarray:
        """For each response, whether some coefficient changes it."""
        return np.asarray(self._effects(point).any(axis=(0, 1)))

    def worth_of_drag(self, point: Point) -> float:
        """The objective's change, to first order, if the drag of every flow were to double.

        It is the sum of |Cd d(objective)/dCd| over the flows, in the driver's scaling.
        """
        slopes = self._effects(point)[:, COEFFICIENTS.index("cd"), 0]
        return float(np.abs(slopes) @ [abs(evidence.solution.cd) for evidence in point.evidence])

    def _anchor(self, x: Array, evidence: list[Evidence]) -> Array:
        for corrector, found in zip(self._correctors, evidence, strict=True):
            corrector.anchor(found)
        return self._design.evaluate(x)

    def _input_derivatives(self, x: Array, inputs: list[Array]) -> list[Array]:
        """How each surrogate's inputs follow ``x``, by differences that stay inside the bounds."""
        design = self._design
        steps = _STEP * np.minimum(design.x_upper - design.x_lower, np.maximum(np.abs(x), 1))
        steps = np.where(x + steps > design.x_upper, -steps, steps)
        moves = [np.zeros((len(at), len(x))) for at in inputs]
        for index in np.flatnonzero(steps):
            design.evaluate(x + steps * (np.arange(len(x)) == index))
            for corrector, at, move in zip(self._correctors, inputs, moves, strict=True):
                move[:, index] = (corrector.inputs() - at) / steps[index]
        return moves

    def _effects(self, point: Point) -> Array:
        """The responses' derivatives by each surrogate's coefficients: (flows, 3, responses)."""
        if point in self._known_effects:
            return self._known_effects[point]
        unchanged = self._anchor(point.x, point.evidence)
        effects = np.zeros((self.flows, FORCES, len(unchanged)))
        for corrector, rows in zip(self._correctors, effects, strict=True):
            aero, correct = corrector.aero, corrector.aero.correction
            assert correct is not None
            for force, size in enumerate(_NUDGES):
                nudge = size * torch.eye(OUTPUTS, dtype=torch.float64)[force]
                aero.correction = lambda row, outputs, by=nudge, of=correct: of(row, outputs) + by
                nudged = self._design.evaluate(point.x)
                changed = ~np.isclose(nudged, unchanged, rtol=1e-13, atol=0)
                rows[force] = changed * (nudged - unchanged) / size
            aero.correction = correct
        self._known_effects[point] = effects
        return effects


def _safe_start(aero: SurrogateAero, earlier: Solution) -> Solution | None:
    """``earlier``, if it is attached, and it and the flow that is now predicted have no shock."""
    mach = aero.get_val("mach").item()
    if mach != earlier.flow.mach or not earlier.is_attached or aero.get_val("domain_margin") < 0:
        return None
    suction = min(earlier.cp.min(), aero.get_val("cp").min())
    return earlier if suction > SUBCRITICAL * sonic_cp(mach) else None
