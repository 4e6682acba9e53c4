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
from omsurrogate.cfd.solver import Sum, weights_of
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

# Of density, momenta, energy and nu tilde. ADflow's unit of speed is that of sound over root gamma.
_UNITS = GAMMA ** np.array([0, 0.5, 0.5, 1, 0.5])
_SPANWISE = 3  # the place of the velocity along z among ADflow's variables


@dataclass(frozen=True)
class ADflow(MeshedSolver):
    """The MDO Lab's ADflow, run in a process of its own. Its first arguments are those of `SU2`.

    Parameters
    ----------
    python
        The command that starts a Python with ADflow, such as ``"mpirun -n 4 python"``. By default
        it is ``$ADFLOW_PYTHON``, or else this Python. It is split into words, with no shell.
    """

    python: str | None = None

    @property
    def recipe(self) -> Recipe:
        return Recipe.of("adflow", self.physics, self.mesh, recipe.VERSION)

    @property
    def options(self) -> Options:
        """ADflow's own, for a script of yours that runs it on the mesh of `write_mesh`."""
        return recipe.options(self.physics)

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow from the free stream. ``start`` is not used.

        ADflow's residual is nearly all in the cells at the wall. A flow that was solved at a
        slightly different alpha can pass as converged, and otherwise tends to stall.
        """
        mesh = self._mesh(airfoil.section, flow.reynolds)
        found = self._run(mesh, flow, None)
        cl, cd, cmz = found["forces"].tolist()
        cost = int(found["iterations"]), found["cpu_seconds"]
        state = _from_adflow(found["field"])
        return self._solution(airfoil, flow, mesh, (cl, cd, -cmz), state, *cost)

    def gradient(self, solution: Solution, of: Sum) -> Gradient:
        """Solve the discrete adjoint, and carry its mesh sensitivity back through the mesher."""
        flow, weights = solution.flow, weights_of(of, self.differentiable)
        cl, cd, cm = (weights.get(name, 0) for name in COEFFICIENTS)
        mesh = self._mesh(solution.airfoil.section, flow.reynolds)
        found = self._run(mesh, flow, solution.state, (cl, cd, -cm))
        if not np.allclose(found["forces"], [solution.cl, solution.cd, -solution.cm], atol=1e-6):
            raise SolveError(Failure.CRASHED, "ADflow did not take up the flow for its adjoint.")
        slopes = found["by_node"], found["by_mach"], found["by_log_density"]
        return self._gradient(flow, mesh, *slopes, found["cpu_seconds"])

    def write_mesh(self, airfoil: Airfoil, reynolds: float, path: str | os.PathLike[str]) -> None:
        """For your own ADflow script: CGNS at unit chord, nose at the origin, z from 0 to 1."""
        write_cgns(Path(path), self._mesh(airfoil.section, reynolds).points, self.physics)

    def _run(
        self, mesh: Mesh, flow: Flow, state: Array | None, weights: Sequence[float] = ()
    ) -> dict[str, Any]:
        python = _words(self.python or os.environ.get(PYTHON_VARIABLE, "")) or [sys.executable]
        arrays = {"points": mesh.points} | ({} if state is None else {"field": _to_adflow(state)})
        return run_worker(python, self.timeout, self.physics, on_chord(flow, mesh), arrays, weights)


def _words(command: str) -> list[str]:
    """With full paths, as the worker runs in a folder of its own."""
    try:
        paths = [(word, Path(word).expanduser().absolute()) for word in shlex.split(command)]
    except ValueError as error:
        raise InputError(f"ADflow's Python, {command}, is not a command: {error}.") from None
    return [str(path) if os.sep in word and path.exists() else word for word, path in paths]


def _from_adflow(field: Array) -> Array:
    """ADflow has velocities, three of them, where omsurrogate has two momenta."""
    state = np.delete(field, _SPANWISE, axis=-1)
    state[..., 1:3] *= state[..., :1]
    return np.asarray(state / _UNITS[: state.shape[-1]])


def _to_adflow(state: Array) -> Array:
    field = state * _UNITS[: state.shape[-1]]
    field[..., 1:3] /= field[..., :1]
    return np.insert(field, _SPANWISE, 0, axis=-1)
