"""A stand-in solver, for tests of driver logic and of faults."""

from dataclasses import replace

import numpy as np

from omsurrogate import SolveError, load_model
from omsurrogate.cfd.flow import Solution
from omsurrogate.surrogate.backward import force_jacobian
from omsurrogate.surrogate.inputs import input_row, pull_back

FACTORS = (1.0, 1.1, 1.0)
ALPHA_FACTOR = 0.95


class SkewedSolver:
    """The shipped network at a shifted flow, so that it disagrees with the surrogate smoothly.

    ``fails(n)`` says whether flow solve number ``n`` fails.
    """

    physics = "rans"
    recipe = "skewed"

    def __init__(self, fails=lambda number: False, adjoints=True):
        self.network = load_model().in_numpy
        self.fails, self.adjoints = fails, adjoints
        self.attempts, self.solved, self.differentiated = 0, [], []

    def row(self, airfoil, flow):
        alpha = ALPHA_FACTOR * flow.alpha - 0.1
        return input_row(airfoil.section, flow.mach + 0.005, alpha, flow.reynolds)

    def solve(self, airfoil, flow, start=None):
        self.attempts += 1
        if self.fails(self.attempts):
            raise SolveError("diverged", "as the test asked", "the log", 1.0)
        (values,) = self.network(self.row(airfoil, flow)[None])
        forces = values[:3] * FACTORS - [0, 0, 0.003]
        self.solved.append(
            Solution(airfoil, flow, *forces.tolist(), values[3:], 0.0, 1, 1.0, np.empty(0))
        )
        return self.solved[-1]

    def gradient(self, solution, of):
        if not self.adjoints:
            raise SolveError("stalled", "as the test asked")
        self.differentiated.append(of)
        by_row = force_jacobian(self.network, self.row(solution.airfoil, solution.flow))[-1]
        mix = np.multiply([of.get(n, 0) for n in ("cl", "cd", "cm")], FACTORS)
        (found,) = pull_back(solution.airfoil.section, (mix @ by_row)[None])
        return replace(found, alpha=ALPHA_FACTOR * found.alpha, cpu_seconds=1.0)


def use_in_commands(solver, monkeypatch):
    """Make ``solver`` the one that every command verifies and solves with."""
    monkeypatch.setattr("omsurrogate.cli.options.solver", lambda name, mesh: solver)
    return solver
