"""The 3D surface of an MPhys model, and the section that it holds."""

from __future__ import annotations

from typing import Any

import numpy as np
import openmdao.api as om
from mphys import MPhysVariables

from omsurrogate.arrays import Array, Named, Partials
from omsurrogate.components.analytic import Evaluation
from omsurrogate.components.surface import SurfaceComponent
from omsurrogate.geometry.extruded import ExtrudedAirfoil
from omsurrogate.geometry.section import Section

_NAMES = MPhysVariables.Aerodynamics.Surface


class SurfaceMesh(om.IndepVarComp):
    """Outputs the baseline's nodes, with the methods of ADflow's mesh component."""

    def __init__(self, surface: ExtrudedAirfoil) -> None:
        super().__init__()
        self._surface = surface
        nodes = self.mphys_get_surface_mesh()
        self.add_output(_NAMES.Mesh.COORDINATES, nodes, tags="mphys_coordinates")

    def mphys_get_surface_mesh(self) -> Array:
        """The x, y and z of each node in turn, as one flat array."""
        return self._surface.nodes.flatten()

    def mphys_get_triangulated_surface(self) -> list[list[Array]]:
        """The surface as pyGeo's constraints take it: triangles' corners, and their two edges."""
        return [list(part) for part in self._surface.triangles()]


class SectionOfSurface(om.ExplicitComponent):
    """Computes the section's ``coords`` from ``x_aero``, whose nodes keep the baseline's order."""

    def __init__(self, surface: ExtrudedAirfoil) -> None:
        super().__init__()
        self._surface = surface

    def setup(self) -> None:
        surface, nodes = self._surface, _NAMES.COORDINATES
        self.add_input(nodes, surface.nodes.flatten(), tags="mphys_coupling")
        self.add_output("coords", surface.airfoil.coords.copy())
        entries = surface.to_coords.tocoo()
        self.declare_partials("coords", nodes, rows=entries.row, cols=entries.col, val=entries.data)

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["coords"] = (self._surface.to_coords @ inputs[_NAMES.COORDINATES]).reshape(-1, 2)


class SectionFrame(SurfaceComponent):
    """The ``chord`` and the ``quarter_chord`` point, to which a section's coefficients refer."""

    def setup(self) -> None:
        super().setup()
        self.add_output("chord")
        self.add_output("quarter_chord", shape=2)

    def setup_partials(self) -> None:
        self.declare_partials("*", "coords")

    def evaluate(self, inputs: Named) -> Evaluation:
        coords = inputs["coords"]
        section = Section(coords)
        quarter_chord = (coords[0] + coords[-1]) / 2 - 0.75 * _chord_line(section)
        values = {"chord": section.chord, "quarter_chord": quarter_chord}
        return Evaluation(values, lambda of: _frame_derivatives(section))


def _frame_derivatives(section: Section) -> Partials:
    by_log_chord, by_pitch = section.pull_back([1.0], np.zeros((2, 2, 1), complex), [0, 1], [1, 0])
    x, y = _chord_line(section)
    line = np.multiply.outer([x, y], by_log_chord) + np.multiply.outer(
        [y, -x], np.radians(by_pitch)
    )
    quarter = -0.75 * line
    quarter[:, [0, -1]] += np.eye(2)[:, None] / 2
    return {
        "chord": {"coords": section.chord * by_log_chord.reshape(1, 1, -1)},
        "quarter_chord": {"coords": quarter.reshape(1, 2, -1)},
    }


def _chord_line(section: Section) -> Array:
    """The vector from the leading edge to the trailing edge."""
    pitch = np.radians(section.pitch)
    return section.chord * np.array([np.cos(pitch), -np.sin(pitch)])
