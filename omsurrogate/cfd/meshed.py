"""What the solvers that run on omsurrogate's own mesh share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, get_args

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient, Solution
from omsurrogate.cfd.loads import MOMENT_CENTRE
from omsurrogate.cfd.mesh import Mesh, build_mesh
from omsurrogate.cfd.recipe import Level, Physics
from omsurrogate.cfd.variables import COEFFICIENTS, ONSETS, OUTPUTS
from omsurrogate.cfd.wall import wall_values
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.section import Section

_REYNOLDS_STEP = 1e-6  # relative


@dataclass(frozen=True)
class MeshedSolver:
    """The base of `Builtin`, `SU2` and `ADflow`, whose docstrings describe its fields.

    It builds their meshes, and turns their raw results into a `Solution` or a `Gradient`.
    """

    physics: Physics = "rans"
    mesh: Level = "standard"
    timeout: float = 1800.0
    outputs: ClassVar[tuple[str, ...]] = tuple(OUTPUTS)
    differentiable: ClassVar[tuple[str, ...]] = COEFFICIENTS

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
        cl, cd, cm = forces
        found = wall_values(mesh, state, flow)
        found |= dict.fromkeys(ONSETS, 0.0)
        found |= {"iterations": iterations, "cpu_seconds": cpu_seconds}
        return Solution(airfoil, flow, cl, cd, cm, state=state, mesh=self.mesh, **found)

    def _gradient(
        self,
        flow: Flow,
        mesh: Mesh,
        by_node: Array,
        by_mach: float,
        by_log_reynolds: float,
        cpu_seconds: float,
    ) -> Gradient:
        """Complete the derivatives on a fixed mesh. ``by_mach`` holds density and viscosity."""
        # Turning the mesh about the moment centre is a change of alpha.
        x, y = np.moveaxis(mesh.points - MOMENT_CENTRE, -1, 0)
        by_alpha = np.radians(np.sum(by_node[..., 0] * y - by_node[..., 1] * x))
        # At constant density and viscosity, a higher Mach number is a higher Reynolds number.
        by_flow = by_mach - by_log_reynolds / flow.mach, by_alpha, by_log_reynolds / flow.reynolds
        found = self._motion(mesh.section, flow.reynolds).gradient(by_node, *by_flow)
        return replace(found, cpu_seconds=cpu_seconds)

    def _motion(self, section: Section, reynolds: float) -> Motion:
        mesh = self._mesh(section, reynolds)
        if self.physics == "euler":
            return Motion(mesh, None)
        respaced = self._mesh(section, reynolds * (1 + _REYNOLDS_STEP))
        return Motion(mesh, (respaced.points - mesh.points) / (_REYNOLDS_STEP * reynolds))


class Motion(NamedTuple):
    """How a mesh follows the airfoil's points and, for RANS, the Reynolds number."""

    mesh: Mesh
    per_reynolds: Array | None

    def gradient(
        self, by_node: Array, by_mach: float, by_alpha: float, by_reynolds: float
    ) -> Gradient:
        """Add the effect of the mesh's motion to derivatives that were taken on a fixed mesh."""
        moves = self.per_reynolds
        return Gradient(
            coords=self.mesh.pull_back(by_node, by_pitch=by_alpha),
            mach=float(by_mach),
            alpha=float(by_alpha),
            reynolds=0.0 if moves is None else float(by_reynolds + np.vdot(by_node, moves)),
        )


def on_chord(flow: Flow, mesh: Mesh) -> Flow:
    """The flow with its alpha measured from the chord, which is the mesh's x axis."""
    return replace(flow, alpha=flow.alpha + mesh.section.pitch)
