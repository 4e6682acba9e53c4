"""What the solvers that run on omsurrogate's own mesh share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient, Level, Physics, Solution
from omsurrogate.cfd.mesh import Mesh, build_mesh
from omsurrogate.cfd.wall import at_nodes, separated_share, wall_cp
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.section import Section

MOMENT_CENTRE = (0.25, 0.0)
_REYNOLDS_STEP = 1e-3  # relative


@dataclass(frozen=True)
class MeshedSolver:
    """The settings of such a solver, and the way from its raw results to omsurrogate's."""

    physics: Physics = "rans"
    mesh: Level = "standard"
    timeout: float = 1800.0

    def __post_init__(self) -> None:
        for value, choices in ((self.physics, get_args(Physics)), (self.mesh, get_args(Level))):
            if value not in choices:
                raise InputError(
                    f"{type(self).__name__} has no {value!r}. Choose from {', '.join(choices)}."
                )

    def _mesh(self, section: Section, reynolds: float) -> Mesh:
        return build_mesh(section, self.mesh, reynolds if self.physics == "rans" else None)

    def _solution(
        self,
        airfoil: Airfoil,
        flow: Flow,
        mesh: Mesh,
        forces: tuple[float, float, float],
        state: Array,
        iterations: int,
        cpu_seconds: float,
    ) -> Solution:
        field = at_nodes(mesh, state)
        separation = separated_share(mesh, field) if self.physics == "rans" else 0.0
        cp, cost = wall_cp(mesh, field, flow.mach), (iterations, cpu_seconds)
        cl, cd, cm = forces
        return Solution(airfoil, flow, cl, cd, cm, cp, separation, *cost, state, self.mesh)

    def _gradient(
        self,
        flow: Flow,
        mesh: Mesh,
        by_node: Array,
        by_mach: float,
        by_log_reynolds: float,
        cpu_seconds: float,
    ) -> Gradient:
        """From derivatives on a fixed mesh. That by Mach is at constant density and viscosity."""
        # Turning the mesh about the moment centre is a change of alpha.
        x, y = np.moveaxis(mesh.points - MOMENT_CENTRE, -1, 0)
        by_alpha = np.radians(np.sum(by_node[..., 0] * y - by_node[..., 1] * x))
        respaced = self._mesh(mesh.section, flow.reynolds * (1 + _REYNOLDS_STEP))
        by_spacing = np.sum(by_node * (respaced.points - mesh.points)) / _REYNOLDS_STEP
        by_reynolds = (by_log_reynolds + by_spacing) / flow.reynolds
        return Gradient(
            coords=mesh.pull_back(by_node, by_pitch=by_alpha),
            # At constant density and viscosity, a higher Mach number is a higher Reynolds number.
            mach=float(by_mach - by_log_reynolds / flow.mach),
            alpha=float(by_alpha),
            reynolds=float(by_reynolds) if self.physics == "rans" else 0.0,
            cpu_seconds=cpu_seconds,
        )


def on_chord(flow: Flow, mesh: Mesh) -> Flow:
    """The flow in the mesh's frame."""
    return replace(flow, alpha=flow.alpha + mesh.section.pitch)
