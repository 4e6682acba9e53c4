"""The whole flow around a section, for contour plots and for ParaView."""

from __future__ import annotations

import io
from dataclasses import dataclass

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import GAMMA, Solution
from omsurrogate.cfd.mesh import build_mesh
from omsurrogate.cfd.wall import at_nodes, pressure, pressure_coefficient


@dataclass(frozen=True, eq=False)
class Field:
    """Values at the mesh's nodes, as (layer, line). The last line repeats the first.

    Lengths are in chords, with the nose at the origin and x along the chord. Density and velocity
    are over the free stream's.
    """

    points: Array
    velocity: Array
    scalars: dict[str, Array]

    @classmethod
    def of(cls, solution: Solution | None) -> Field | None:
        """None with no solution, or for a solver that does not use omsurrogate's mesh."""
        if solution is None or solution.mesh is None:
            return None
        flow, viscous = solution.flow, solution.state.shape[-1] > 4
        mesh = build_mesh(
            solution.airfoil.section, solution.mesh, flow.reynolds if viscous else None
        )
        on_nodes = mesh.points, at_nodes(mesh, solution.state)
        points, state = (np.hstack([a, a[:, :1]]) for a in on_nodes)
        density, velocity = state[..., 0], state[..., 1:3] / state[..., :1]
        sound = np.sqrt(GAMMA * pressure(state) / density)
        scalars = {
            "Mach": np.linalg.norm(velocity, axis=-1) / sound,
            "Cp": pressure_coefficient(state, flow.mach),
            "Density": density,
        }
        return cls(points, velocity / flow.mach, scalars)

    def as_vtk(self) -> bytes:
        """A structured grid in VTK's legacy format."""
        layers, lines, _ = self.points.shape
        nodes, in_space = layers * lines, ((0, 0), (0, 0), (0, 1))
        header = "# vtk DataFile Version 3.0\nomsurrogate\nASCII\nDATASET STRUCTURED_GRID"
        tables = {
            f"{header}\nDIMENSIONS {lines} {layers} 1\nPOINTS {nodes} double": np.pad(
                self.points, in_space
            ),
            f"POINT_DATA {nodes}\nVECTORS Velocity double": np.pad(self.velocity, in_space),
        } | {f"SCALARS {name} double\nLOOKUP_TABLE default": v for name, v in self.scalars.items()}
        file = io.BytesIO()
        for title, values in tables.items():
            np.savetxt(file, values.reshape(nodes, -1), "%.12g", header=title, comments="")
        return file.getvalue()
