"""The ADflow solver: flows and discrete adjoints on omsurrogate's own mesh."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.adflow import recipe
from omsurrogate.cfd.adflow.cgns import write_cgns
from omsurrogate.cfd.adflow.recipe import Options
from omsurrogate.cfd.adflow.run import PYTHON_VARIABLE, run_worker
from omsurrogate.cfd.flow import GAMMA, Flow, Gradient, Solution
from omsurrogate.cfd.mesh import Mesh
from omsurrogate.cfd.meshed import MeshedSolver, on_chord
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import Sum, check_transition, weights_of
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

# Of density, momenta, energy and nu tilde. ADflow's unit of speed is that of sound over root gamma.
_UNITS = GAMMA ** np.array([0, 0.5, 0.5, 1, 0.5])
_SPANWISE = 3  # the place of the velocity along z among ADflow's variables


@dataclass(frozen=True)
class ADflow(MeshedSolver):
    """The MDO Lab's ADflow, run in a process of its own.

    Parameters
    ----------
    physics
        ``"rans"`` (Spalart-Allmaras, fully turbulent) or ``"euler"``.
    mesh
        ``"coarse"``, ``"standard"`` or ``"fine"``.
    timeout
        The seconds after which one solve counts as failed.
    python
        The command that starts a Python with ADflow, such as ``"mpirun -n 4 python"``. By default
        it is ``$ADFLOW_PYTHON``, or else this Python. It is split into words, with no shell.
    """

    python: str | None = None

    @property
    def recipe(self) -> Recipe:
        """The name of its equations and mesh, such as ``adflow-rans-standard-v1``."""
        return Recipe.of("adflow", self.physics, self.mesh, recipe.VERSION)

    @property
    def options(self) -> Options:
        """The recipe's ADflow options, for your own script on the mesh of `write_mesh`."""
        return recipe.options(self.physics)

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow at a given alpha, from the free stream.

        Parameters
        ----------
        airfoil
            The section, at any scale and pitch.
        flow
            The Mach number, alpha in degrees from the points' x axis, and the Reynolds number.
        start
            Not used. ADflow's residual is nearly all in the cells at the wall, so a start from a
            slightly different alpha can pass as converged, and otherwise tends not to converge.

        Returns
        -------
        Solution
            With every output, as coefficients on the section's chord.

        Raises
        ------
        SolveError
            If the mesh folds, or the flow does not converge within ``timeout``.
        SolverMissingError
            If ADflow is not installed.
        """
        check_transition(self, flow)
        mesh = self._mesh(airfoil.section, flow.reynolds)
        found = self._run(mesh, flow, None)
        cl, cd, cmz = found["forces"].tolist()
        cost = int(found["iterations"]), found["cpu_seconds"]
        state = _from_adflow(found["field"])
        return self._solution(airfoil, flow, mesh, (cl, cd, -cmz), state, *cost)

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
        cl, cd, cm = (weights.get(name, 0) for name in COEFFICIENTS)
        mesh = self._mesh(solution.airfoil.section, flow.reynolds)
        found = self._run(mesh, flow, solution.state, (cl, cd, -cm))
        if not np.allclose(found["forces"], [solution.cl, solution.cd, -solution.cm], atol=1e-6):
            raise SolveError(Failure.CRASHED, "ADflow did not take up the flow for its adjoint.")
        slopes = found["by_node"], found["by_mach"], found["by_log_density"]
        return self._gradient(flow, mesh, *slopes, found["cpu_seconds"])

    def write_mesh(self, airfoil: Airfoil, reynolds: float, path: str | os.PathLike[str]) -> None:
        """Write the mesh as a CGNS file, for an ADflow script of your own.

        The mesh has unit chord along x, with the nose at the origin, and runs from z = 0 to 1.

        Parameters
        ----------
        airfoil
            The section, at any scale and pitch.
        reynolds
            The Reynolds number on the chord, which sets the height of the first cell for RANS.
        path
            The file to write.
        """
        write_cgns(Path(path), self._mesh(airfoil.section, reynolds).points, self.physics)

    def _run(
        self, mesh: Mesh, flow: Flow, state: Array | None, weights: Sequence[float] = ()
    ) -> dict[str, Any]:
        python = _words(self.python or os.environ.get(PYTHON_VARIABLE, "")) or [sys.executable]
        arrays = {"points": mesh.points} | ({} if state is None else {"field": _to_adflow(state)})
        return run_worker(python, self.timeout, self.physics, on_chord(flow, mesh), arrays, weights)


def _words(command: str) -> list[str]:
    """Split a command into words. Paths are made absolute, since the worker has its own folder."""
    try:
        paths = [(word, Path(word).expanduser().absolute()) for word in shlex.split(command)]
    except ValueError as error:
        raise InputError(f"ADflow's Python, {command}, is not a command: {error}.") from None
    return [str(path) if os.sep in word and path.exists() else word for word, path in paths]


def _from_adflow(field: Array) -> Array:
    """Convert ADflow's field, which has three velocities, to ours, which has two momenta."""
    state = np.delete(field, _SPANWISE, axis=-1)
    state[..., 1:3] *= state[..., :1]
    return np.asarray(state / _UNITS[: state.shape[-1]])


def _to_adflow(state: Array) -> Array:
    field = state * _UNITS[: state.shape[-1]]
    field[..., 1:3] /= field[..., :1]
    return np.insert(field, _SPANWISE, 0, axis=-1)
