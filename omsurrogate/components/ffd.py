"""Free-form deformation as an OpenMDAO component."""

from __future__ import annotations

from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.components.variables import declare_units
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import FFD


class FFDGeometry(om.ExplicitComponent):
    """Deforms an airfoil with a Bernstein cage.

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
    cage : (columns, rows), (7, 2) by default
    units : the length unit of ``shape`` and ``coords``, none by default
    """

    def initialize(self) -> None:
        self.options.declare("airfoil", types=Airfoil, recordable=False, desc="The baseline.")
        self.options.declare(
            "cage", default=(7, 2), types=tuple, desc="Control points along and across the chord."
        )
        declare_units(self)

    def setup(self) -> None:
        coords, units = self.options["airfoil"].coords, self.options["units"]
        self.ffd = FFD(coords, *self.options["cage"])
        self.add_input("shape", np.zeros(self.ffd.size), units=units, desc="Control point rises")
        self.add_output("coords", coords.copy(), units=units, desc="Surface points")
        point, control = np.indices(self.ffd.basis.shape).reshape(2, -1)
        self.declare_partials(
            "coords", "shape", rows=2 * point + 1, cols=control, val=self.ffd.basis.ravel()
        )

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["coords"] = self.ffd.deform(inputs["shape"])
