"""The MDO Lab's pyGeo as an OpenMDAO component."""

from __future__ import annotations

from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.components.variables import declare_units
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import outside_cage

INSIDE = 1e-9  # of the chord: how closely pyGeo must have embedded a point


class PyGeoGeometry(om.ExplicitComponent):
    """Deforms an airfoil with a ``DVGeometry``, whose x is aft and whose y is up.

    Inputs
    ------
    One for each design variable of ``DVGeo`` and its children, by its name there.

    Outputs
    -------
    coords : (n, 2)

    Options
    -------
    DVGeo : a ``pygeo.DVGeometry``, with its variables already added
    airfoil : Airfoil
    z : the span station of the section; the middle of the cage by default
    units : the length unit of ``coords``, none by default
    """

    def initialize(self) -> None:
        self.options.declare("DVGeo", default=None, recordable=False, desc="A pygeo.DVGeometry.")
        self.options.declare("airfoil", types=Airfoil, recordable=False, desc="The baseline.")
        self.options.declare("z", default=None, desc="The section's span station.")
        declare_units(self)

    def setup(self) -> None:
        geometry, coords, z = (
            self.options["DVGeo"],
            self.options["airfoil"].coords,
            self.options["z"],
        )
        if not hasattr(geometry, "origFFDCoef"):
            raise InputError(
                "PyGeoGeometry needs DVGeo, a DVGeometry of the MDO Lab's pyGeo. Build that from "
                "https://github.com/mdolab/pygeo; the pygeo on PyPI is another package."
            )
        cage = geometry.origFFDCoef
        z = (cage[:, 2].min() + cage[:, 2].max()) / 2 if z is None else z
        points = np.column_stack([coords, np.full(len(coords), z)])
        self._name = f"omsurrogate {self.pathname}"
        geometry.addPointSet(points, self._name)
        # pyGeo only prints a warning, and moves such a point onto the cage.
        misses = geometry.FFD.embeddedVolumes[self._name].dPtdCoef @ cage - points
        distances = np.linalg.norm(misses, axis=1)
        if distances.max() > INSIDE * np.ptp(coords[:, 0]):
            raise outside_cage(points[distances.argmax()])
        for name, value in geometry.getValues().items():
            self.add_input(name, np.array(value, dtype=float))
        self.add_output("coords", coords.copy(), units=self.options["units"], desc="Surface points")
        self.declare_partials("coords", "*")

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["coords"] = self._update(inputs)[:, :2]

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        count = len(self._update(inputs))
        seeds = np.eye(3 * count).reshape(count, 3, count, 3)[:, :2].reshape(-1, count, 3)
        for name, rows in self.options["DVGeo"].totalSensitivity(seeds, self._name).items():
            partials["coords", name] = rows

    def _update(self, inputs: Any) -> np.ndarray:
        geometry = self.options["DVGeo"]
        geometry.setDesignVars(dict(inputs.items()))
        return np.asarray(geometry.update(self._name).real)
