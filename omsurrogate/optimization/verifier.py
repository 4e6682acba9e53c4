"""Evaluate designs with the real solver, and keep the model's surrogates corrected by it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import openmdao.api as om
import torch

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import COEFFICIENTS, Coefficient, Gradient, Solution
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import InputError, SolveError
from omsurrogate.optimization.correction import Corrector, Evidence, position, position_jacobian
from omsurrogate.optimization.design import Design
from omsurrogate.surrogate.transforms import OUTPUTS

COUPLING_TOLERANCE = 2e-4  # degrees of position between what was solved and what the model has
MAX_COUPLING_PASSES = 8
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Point:
    """A design that the solver has evaluated, with one piece of evidence for each surrogate."""

    x: Array
    responses: Array
    objective: float
    evidence: list[Evidence]


class Verifier:
    """Stands between the design, its `SurrogateAero` components and the solver."""

    def __init__(self, design: Design, ledger: Ledger) -> None:
        self._design = design
        self._ledger = ledger
        aeros = design.model.system_iter(recurse=True, typ=SurrogateAero)
        self._correctors = [Corrector(aero) for aero in aeros]
        if not self._correctors:
            raise InputError("VerifiedDriver found no SurrogateAero in the model. Add one.")

    def solutions(self, point: Point) -> dict[str, Solution]:
        """The solves of ``point``, by the path of the component that each belongs to."""
        pairs = zip(self._correctors, point.evidence, strict=True)
        return {corrector.aero.pathname: evidence.solution for corrector, evidence in pairs}

    def verify(self, x: Array) -> Point:
        """Solve the flows of ``x``, and run the model with the solver's values.

        In a coupled model those values change the flows' inputs, so this repeats until they hold.
        """
        self._design.evaluate(x)
        for _ in range(MAX_COUPLING_PASSES):
            try:
                cases = [corrector.case() for corrector in self._correctors]
            except InputError as error:
                raise SolveError("mesh", str(error)) from error
            solved = zip(self._correctors, self._ledger.solutions(cases), strict=True)
            evidence = [corrector.add_solution(solution) for corrector, solution in solved]
            responses = self._anchor(x, evidence)
            drift = [
                np.linalg.norm(position(corrector.inputs()) - found.position)
                for corrector, found in zip(self._correctors, evidence, strict=True)
            ]
            if max(drift) <= COUPLING_TOLERANCE:
                with self._design.recorded():
                    return Point(x, responses, self._design.objective(), evidence)
        raise SolveError("stalled", "the coupled model did not settle on the solver's values.")

    def forget(self, point: Point) -> None:
        """Leave the solves of ``point`` out of the corrections."""
        for corrector, evidence in zip(self._correctors, point.evidence, strict=True):
            corrector.forget(evidence)

    def return_to(self, point: Point) -> None:
        """Leave the model at ``point``, holding the solver's values."""
        self._anchor(point.x, point.evidence)

    def learn_slopes(self, point: Point) -> Array:
        """Add the adjoints at ``point`` to the corrections.

        Returns the matrix that takes a step in ``x`` to the change in position, as a root mean
        square over the surrogates.
        """
        self.return_to(point)
        inputs = [corrector.inputs() for corrector in self._correctors]
        moves = self._input_derivatives(point.x, inputs)
        used = [self._used_outputs(corrector, point) for corrector in self._correctors]
        gradients = self._adjoints(point, used)
        for corrector, *found in zip(
            self._correctors, point.evidence, moves, gradients, strict=True
        ):
            corrector.add_gradients(*found)  # type: ignore[arg-type]
        shifts = [position_jacobian(at) @ move for at, move in zip(inputs, moves, strict=True)]
        return np.vstack(shifts) / np.sqrt(len(shifts))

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

    def _used_outputs(self, corrector: Corrector, point: Point) -> list[Coefficient]:
        """The coefficients that some response depends on. Only they are worth an adjoint."""
        aero, correct = corrector.aero, corrector.aero.correction
        assert correct is not None
        unchanged = self._design.evaluate(point.x)
        used = []
        for index, name in enumerate(COEFFICIENTS):
            nudge = torch.zeros(OUTPUTS, dtype=torch.float64)
            nudge[index] = 1e-4
            aero.correction = lambda row, outputs, by=nudge: correct(row, outputs) + by
            with suppress(om.AnalysisError):
                if np.allclose(self._design.evaluate(point.x), unchanged, rtol=1e-10, atol=1e-14):
                    continue
            used.append(name)
        aero.correction = correct
        return used

    def _adjoints(
        self, point: Point, used: list[list[Coefficient]]
    ) -> list[dict[Coefficient, Gradient]]:
        """Those that converge. Without one, the correction goes on from values and older slopes."""
        solutions = [evidence.solution for evidence in point.evidence]
        wanted = [(s, of) for s, names in zip(solutions, used, strict=True) for of in names]
        with suppress(SolveError):
            self._ledger.gradients(wanted)
        return [self._ledger.known_gradients(solution) for solution in solutions]
