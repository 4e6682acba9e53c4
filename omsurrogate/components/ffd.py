"""Free-form deformation as an OpenMDAO component."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.components.variables import declare_units
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import FFD
from omsurrogate.geometry.plot3d import read_lattice, write_lattice

PYGEO_ORDER = 4


class FFDGeometry(om.ExplicitComponent):
    """Deforms an airfoil with a cage of control points.

    Inputs
    ------
    shape : (columns * rows,), in the units of the airfoil's points
        The rise of each control point: the bottom row from nose to tail, then the next row up.

    Outputs
    -------
    coords : (n, 2)
        The deformed points.

    Options
    -------
    airfoil : Airfoil
    cage : (columns, rows) of a box around the airfoil, (7, 2) by default; or a Plot3D file
    order : of the B-spline, as pyGeo's ``kmax``. By default a box is Bernstein's and a file cubic
    units : the length unit of ``shape`` and ``coords``, none by default
    """

    def initialize(self) -> None:
        self.options.declare("airfoil", types=Airfoil, recordable=False, desc="The baseline.")
        self.options.declare(
            "cage", default=(7, 2), types=(tuple, str, Path), desc="(columns, rows), or a file."
        )
        self.options.declare(
            "order", default=None, types=int, allow_none=True, desc="Of the spline; 4 is cubic."
        )
        declare_units(self)

    def setup(self) -> None:
        coords, units = self.options["airfoil"].coords, self.options["units"]
        self.ffd = self._embedded()
        self.add_input("shape", np.zeros(self.ffd.size), units=units, desc="Control point rises")
        self.add_output("coords", coords.copy(), units=units, desc="Surface points")
        point, control = np.indices(self.ffd.basis.shape).reshape(2, -1)
        self.declare_partials(
            "coords", "shape", rows=2 * point + 1, cols=control, val=self.ffd.basis.ravel()
        )

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["coords"] = self.ffd.deform(inputs["shape"])

    def write_cage(self, path: str | os.PathLike[str]) -> None:
        """The undeformed cage, as a Plot3D file from z = 0 to 1. A file holds no ``order``."""
        write_lattice(Path(path), self._embedded().lattice)

    def _embedded(self) -> FFD:
        coords, cage, order = (
            self.options["airfoil"].coords,
            self.options["cage"],
            self.options["order"],
        )
        if isinstance(cage, tuple):
            columns, rows = cage
            return FFD.around(coords, columns, rows, order)
        return FFD(coords, read_lattice(Path(cage)), order or PYGEO_ORDER)
