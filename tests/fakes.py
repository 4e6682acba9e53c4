"""A stand-in solver, for tests of driver logic and of faults."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from omsurrogate import SolveError, load_model
from omsurrogate.cfd.flow import Gradient, Solution
from omsurrogate.cfd.variables import INPUTS
from omsurrogate.surrogate.response import Response

RELEASED = Path(__file__).parent / "model_of_format_1" / "default.safetensors"  # that of 0.1.0
FACTORS = {"cl": 1.0, "cd": 1.1, "cm": 1.0}
ALPHA_FACTOR = 0.95


class SkewedSolver:
    """A shipped network at a shifted flow, so that it disagrees with the surrogate smoothly.

    ``fails(n)`` says whether flow solve number ``n`` fails.
    """

    physics = "rans"
    recipe = "skewed"

    def __init__(self, fails=lambda number: False, adjoints=True):
        self.model = load_model()
        self.fails, self.adjoints = fails, adjoints
        self.attempts, self.solved, self.differentiated = 0, [], []

    def predict(self, airfoil, flow):
        shifted = replace(flow, mach=flow.mach + 0.005, alpha=ALPHA_FACTOR * flow.alpha - 0.1)
        flows = {
            name: np.array([value], float)
            for name, value in shifted.inputs.items()
            if name in INPUTS
        }
        return Response(self.model, [airfoil.section], flows)

    def solve(self, airfoil, flow, start=None):
        self.attempts += 1
        if self.fails(self.attempts):
            raise SolveError("diverged", "as the test asked", "the log", 1.0)
        values = self.predict(airfoil, flow).values
        cl, cd, cm = (factor * values[name].item() for name, factor in FACTORS.items())
        solution = Solution(airfoil, flow, cl, cd, cm - 0.003, values["cp"][0], 0.0, 1, 1.0)
        self.solved.append(solution)
        return solution

    def gradient(self, solution, of):
        if not self.adjoints:
            raise SolveError("stalled", "as the test asked")
        self.differentiated.append(of)
        found = self.predict(solution.airfoil, solution.flow).derivatives(list(of))

        def by(wrt):
            return sum(weight * FACTORS[name] * found[name][wrt] for name, weight in of.items())

        flow = by("mach").item(), ALPHA_FACTOR * by("alpha").item(), by("reynolds").item()
        return Gradient(by("coords").reshape(-1, 2), *flow, cpu_seconds=1.0)


def use_in_commands(solver, monkeypatch):
    """Make ``solver`` the one that every command verifies and solves with."""
    monkeypatch.setattr("omsurrogate.cli.options.solver", lambda name, mesh: solver)
    return solver
