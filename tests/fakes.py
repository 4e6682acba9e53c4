"""A stand-in solver, for tests of driver logic and of faults."""

import numpy as np
import torch

from omsurrogate import SolveError, load_model
from omsurrogate.cfd.flow import COEFFICIENTS, Gradient, Solution
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.network import input_rows


class SkewedSolver:
    """The shipped network at a shifted flow, so that it disagrees with the surrogate smoothly.

    ``fails(n)`` says whether flow solve number ``n`` fails.
    """

    physics = "rans"
    recipe = "skewed"

    def __init__(self, fails=lambda number: False, adjoints=True):
        self.network = load_model().network
        self.fails, self.adjoints = fails, adjoints
        self.attempts, self.solved, self.differentiated = 0, [], []

    def outputs(self, coords, flow):
        mach, alpha, reynolds = flow[:, None]
        rows = input_rows(Section(coords), mach + 0.005, 0.95 * alpha - 0.1, reynolds)
        values = self.network(rows)[0]
        return torch.cat([values[:1], 1.1 * values[1:2], values[2:] - 0.003])

    def solve(self, airfoil, flow, start=None):
        self.attempts += 1
        if self.fails(self.attempts):
            raise SolveError("diverged", "as the test asked", "the log", 1.0)
        values = self.outputs(*self.leaves(airfoil, flow)).detach().numpy()
        self.solved.append(
            Solution(airfoil, flow, *values[:3].tolist(), values[3:], 0.0, 1, 1.0, np.empty(0))
        )
        return self.solved[-1]

    def gradient(self, solution, of):
        if not self.adjoints:
            raise SolveError("stalled", "as the test asked")
        self.differentiated.append(of)
        leaves = self.leaves(solution.airfoil, solution.flow)
        coords, flow = torch.autograd.grad(self.outputs(*leaves)[COEFFICIENTS.index(of)], leaves)
        return Gradient(coords.numpy(), *flow.tolist(), 1.0)

    @staticmethod
    def leaves(airfoil, flow):
        values = airfoil.coords, np.array([flow.mach, flow.alpha, flow.reynolds], dtype=float)
        return [torch.tensor(value, requires_grad=True) for value in values]
