"""The SU2 solver: flows and discrete adjoints on omsurrogate's own mesh."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import (
    Coefficient,
    Flow,
    Gradient,
    Level,
    Physics,
    Solution,
    Weights,
    weights_of,
)
from omsurrogate.cfd.mesh import Mesh, build_mesh
from omsurrogate.cfd.su2 import formats, recipe
from omsurrogate.cfd.su2.adjoint import solve_adjoint
from omsurrogate.cfd.su2.install import FLOW_PROGRAM
from omsurrogate.cfd.su2.run import WORTH_RETRYING, History, Run
from omsurrogate.cfd.wall import separated_share, wall_cp
from omsurrogate.errors import InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.section import Section


@dataclass(frozen=True)
class SU2:
    """SU2, run as a program on one core.

    Parameters
    ----------
    physics
        ``"rans"`` (Spalart-Allmaras, fully turbulent) or ``"euler"``.
    mesh
        ``"coarse"``, ``"standard"`` or ``"fine"``.
    timeout
        Seconds after which one solve counts as failed.
    """

    physics: Physics = "rans"
    mesh: Level = "standard"
    timeout: float = 1800.0

    def __post_init__(self) -> None:
        for value, choices in ((self.physics, get_args(Physics)), (self.mesh, get_args(Level))):
            if value not in choices:
                raise InputError(f"SU2 has no {value!r}. Choose from {', '.join(choices)}.")

    @property
    def recipe(self) -> str:
        return f"su2-{self.physics}-{self.mesh}-v{recipe.VERSION}"

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow. A ``start`` from a different mesh or physics is not used."""
        mesh = self._mesh(airfoil.section, flow.reynolds)
        shape = (*mesh.nodes.shape, 5 if self.physics == "rans" else 4)
        state = start.state if start and start.state.shape == shape else None
        with self._prepare(mesh) as run:
            history = self._converge(run, mesh, flow, state)
            state = run.read_state(mesh.nodes.shape)
        return Solution(
            airfoil,
            flow,
            cl=float(history["CL"][-1]),
            cd=float(history["CD"][-1]),
            cm=-float(history["CMz"][-1]),
            cp=wall_cp(mesh, state, flow.mach),
            separation=separated_share(mesh, state) if self.physics == "rans" else 0.0,
            iterations=run.iterations,
            cpu_seconds=run.cpu_seconds,
            state=state,
            mesh=self.mesh,
        )

    def gradient(self, solution: Solution, of: Coefficient | Weights) -> Gradient:
        """Solve the discrete adjoint, and carry its mesh sensitivity back through the mesher."""
        flow, weights = solution.flow, weights_of(of)
        mesh = self._mesh(solution.airfoil.section, flow.reynolds)
        with self._prepare(mesh) as run:
            formats.write_start(run.folder, mesh.points, solution.state)
            by_node, by_mach = solve_adjoint(
                run, self.physics, _on_chord(flow, mesh), weights, mesh.nodes.shape
            )

        # Turning the mesh about the moment centre is a change of alpha. Growing it is a change of
        # Reynolds number, and of the lengths that the coefficient was divided by.
        x, y = np.moveaxis(mesh.points - [0.25, 0], -1, 0)
        by_alpha = np.radians(np.sum(by_node[..., 0] * y - by_node[..., 1] * x))
        by_size = np.sum(by_node[..., 0] * x + by_node[..., 1] * y)
        by_log_reynolds = by_size - np.dot(weights, [solution.cl, solution.cd, 2 * solution.cm])
        # SU2 raises Mach at constant density and viscosity, which raises the Reynolds number too.
        by_mach -= by_log_reynolds / flow.mach
        step = 1e-3
        respaced = self._mesh(solution.airfoil.section, flow.reynolds * (1 + step))
        by_log_reynolds += np.sum(by_node * (respaced.points - mesh.points)) / step

        return Gradient(
            coords=mesh.pull_back(by_node, by_pitch=by_alpha),
            mach=float(by_mach),
            alpha=float(by_alpha),
            reynolds=float(by_log_reynolds / flow.reynolds) if self.physics == "rans" else 0.0,
            cpu_seconds=run.cpu_seconds,
        )

    def _mesh(self, section: Section, reynolds: float) -> Mesh:
        return build_mesh(section, self.mesh, reynolds if self.physics == "rans" else None)

    @contextmanager
    def _prepare(self, mesh: Mesh) -> Iterator[Run]:
        with tempfile.TemporaryDirectory(prefix="omsurrogate-") as folder:
            run = Run(Path(folder), self.timeout)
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
                    recipe.discretization(self.physics, _on_chord(flow, mesh)) | settings,
                    partial(recipe.flow_converged, self.physics, flow),
                )
            except SolveError as error:
                if error.reason not in WORTH_RETRYING:
                    raise
                failure, state = error, None
            if failure.reason == "stalled":
                residual = run.read(formats.read_history)["rms[Rho]"][-1]
                if residual < recipe.residual_limit(self.physics, flow) + 1.5:
                    state = run.read_state(mesh.nodes.shape)
        raise failure


def _on_chord(flow: Flow, mesh: Mesh) -> Flow:
    return replace(flow, alpha=flow.alpha + mesh.section.pitch)
