"""The SU2 solver: flows and discrete adjoints on omsurrogate's own mesh."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient, Solution
from omsurrogate.cfd.loads import MOMENT_CENTRE
from omsurrogate.cfd.mesh import Mesh
from omsurrogate.cfd.meshed import MeshedSolver, on_chord
from omsurrogate.cfd.process import scratch_folder
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import Sum, check_transition, weights_of
from omsurrogate.cfd.su2 import formats, recipe
from omsurrogate.cfd.su2.adjoint import solve_adjoint
from omsurrogate.cfd.su2.install import FLOW_PROGRAM, find_installation
from omsurrogate.cfd.su2.run import WORTH_RETRYING, History, Run
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.errors import Failure, SolveError
from omsurrogate.geometry.airfoil import Airfoil


@dataclass(frozen=True)
class SU2(MeshedSolver):
    """SU2, run as a program on one core. ``omsurrogate install su2`` installs it.

    Parameters
    ----------
    physics
        ``"rans"`` (Spalart-Allmaras, fully turbulent) or ``"euler"``.
    mesh
        ``"coarse"``, ``"standard"`` or ``"fine"``.
    timeout
        The seconds after which one solve counts as failed.
    """

    @property
    def recipe(self) -> Recipe:
        """The name of its equations and mesh, such as ``su2-rans-standard-v1``."""
        return Recipe.of("su2", self.physics, self.mesh)

    @property
    def version(self) -> str:
        """The release of SU2 that solves, such as ``8.5.0``."""
        return find_installation().version

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow at a given alpha.

        Parameters
        ----------
        airfoil
            The section, at any scale and pitch.
        flow
            The Mach number, alpha in degrees from the points' x axis, and the Reynolds number.
        start
            An earlier solution, to start from. One of another mesh or physics is not used. Where
            the flow has two solutions, the start decides which is found.

        Returns
        -------
        Solution
            With every output, as coefficients on the section's chord.

        Raises
        ------
        SolveError
            If the mesh folds, or the flow does not converge within ``timeout``.
        SolverMissingError
            If SU2 is not installed.
        """
        check_transition(self, flow)
        mesh = self._mesh(airfoil.section, flow.reynolds)
        shape = (*mesh.nodes.shape, 5 if self.physics == "rans" else 4)
        state = start.state if start and start.state.shape == shape else None
        with self._prepare(mesh) as run:
            history = self._converge(run, mesh, flow, state)
            state = run.read_state(mesh.nodes.shape)
        cl, cd, cmz = (float(history[name][-1]) for name in ("CL", "CD", "CMz"))
        cost = run.iterations, run.cpu_seconds
        solution = self._solution(airfoil, flow, mesh, (cl, cd, -cmz), state, *cost)
        return replace(solution, program=f"SU2 {self.version}")

    def gradient(self, solution: Solution, of: Sum) -> Gradient:
        """Solve the discrete adjoint, and carry its mesh sensitivity back through the mesher.

        Parameters
        ----------
        solution
            A flow that was solved with this physics and mesh.
        of
            An output's name, weights by name, or three weights for Cl, Cd and Cm.
            The names are ``cl``, ``cd`` and ``cm``.

        Returns
        -------
        Gradient
            Of that output or weighted sum, by the points, Mach, alpha (per degree) and Reynolds.

        Raises
        ------
        SolveError
            If the adjoint does not converge within ``timeout``.
        """
        flow, weights = solution.flow, weights_of(of, self.differentiable)
        check_transition(self, flow)
        mesh = self._mesh(solution.airfoil.section, flow.reynolds)
        with self._prepare(mesh) as run:
            formats.write_start(run.folder, mesh.points, solution.state)
            by_node, by_mach = solve_adjoint(
                run, self.physics, on_chord(flow, mesh), weights, mesh.nodes.shape
            )
        # Growing the mesh changes the Reynolds number, and the lengths that forces are divided by.
        by_size = np.sum(by_node * (mesh.points - MOMENT_CENTRE))
        by_log_reynolds = by_size - np.dot(
            [weights.get(name, 0) for name in COEFFICIENTS],
            [solution.cl, solution.cd, 2 * solution.cm],
        )
        return self._gradient(flow, mesh, by_node, by_mach, by_log_reynolds, run.cpu_seconds)

    @contextmanager
    def _prepare(self, mesh: Mesh) -> Iterator[Run]:
        installation = find_installation()
        with scratch_folder() as folder:
            run = Run(folder, installation, self.timeout)
            formats.write_mesh(run.folder, mesh.points)
            yield run

    def _converge(self, run: Run, mesh: Mesh, flow: Flow, state: Array | None) -> History:
        """Try each setting in turn. One that was only slow hands its flow to the next."""
        for settings in recipe.flow_attempts(self.physics, flow, warm=state is not None):
            if state is not None:
                formats.write_start(run.folder, mesh.points, state)
                settings["RESTART_SOL"] = "YES"
            try:
                return run.attempt(
                    FLOW_PROGRAM,
                    recipe.discretization(self.physics, on_chord(flow, mesh)) | settings,
                    partial(recipe.flow_converged, self.physics, flow),
                )
            except SolveError as error:
                if error.reason not in WORTH_RETRYING:
                    raise
                failure, state = error, None
            if failure.reason is Failure.NOT_CONVERGED:
                residual = run.read(formats.read_history)["rms[Rho]"][-1]
                if residual < recipe.residual_limit(self.physics, flow) + 1.5:
                    state = run.read_state(mesh.nodes.shape)
        raise failure
