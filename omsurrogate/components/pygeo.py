"""The MDO Lab's pyGeo as an OpenMDAO component."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from omsurrogate.arrays import Array, Named, Partials
from omsurrogate.components.analytic import AnalyticComponent, Evaluation
from omsurrogate.components.surface import declare_units
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import outside_cage

INSIDE = 1e-9  # of the chord: how closely pyGeo must have embedded a point
_METHODS = ("addPointSet", "getValues", "setDesignVars", "update", "totalSensitivity")


class PyGeoGeometry(AnalyticComponent):
    """Deforms an airfoil with a ``DVGeometry`` or a ``DVGeometryCST``. x is aft and y is up.

    A ``DVGeometryCST`` keeps the airfoil's x stations, and takes y from its own curves.

    Options
    -------
    DVGeo : pygeo.DVGeometry or pygeo.DVGeometryCST
        The parameterization, with its design variables already added.
    airfoil : Airfoil
        The baseline, in the units and the frame of ``DVGeo``. It must lie inside the cage.
    z : float
        The section's span station. By default it is the middle of the cage, or 0 with CST.
    units : str
        The length unit of ``coords``, if your model gives it one.

    Inputs
    ------
    One for each design variable of ``DVGeo`` and its children, with its name and size there.

    Outputs
    -------
    coords : (points, 2)
        The deformed points, in the units of the airfoil's.
    """

    def initialize(self) -> None:
        self.options.declare("DVGeo", default=None, recordable=False, desc="A pygeo.DVGeometry.")
        self.options.declare("airfoil", types=Airfoil, recordable=False, desc="The baseline.")
        self.options.declare("z", default=None, desc="The section's span station.")
        declare_units(self)

    def setup(self) -> None:
        super().setup()
        geometry, coords = self.options["DVGeo"], self.options["airfoil"].coords
        if not all(hasattr(geometry, method) for method in _METHODS):
            raise InputError(
                "PyGeoGeometry needs DVGeo, a DVGeometry or DVGeometryCST of the MDO Lab's pyGeo "
                f"(https://github.com/mdolab/pygeo), and was given {type(geometry).__name__}. "
                "The pygeo on PyPI is another package."
            )
        self._name = f"omsurrogate {self.pathname}"
        embed = _embed_in_cage if hasattr(geometry, "origFFDCoef") else _embed_on_curves
        embed(geometry, coords, self.options["z"], self._name)
        for name, value in geometry.getValues().items():
            self.add_input(name, np.array(value, dtype=float))
        self.add_output("coords", coords.copy(), units=self.options["units"], desc="Surface points")
        self.declare_partials("coords", "*")

    def evaluate(self, inputs: Named) -> Evaluation:
        def derivatives(of: Sequence[str]) -> Partials:
            count = len(self._update(inputs))
            seeds = np.eye(3 * count).reshape(count, 3, count, 3)[:, :2].reshape(-1, count, 3)
            found = self.options["DVGeo"].totalSensitivity(seeds, self._name)
            return {
                "coords": {
                    name: rows.real.reshape(1, 2 * count, -1) for name, rows in found.items()
                }
            }

        return Evaluation({"coords": self._update(inputs)[:, :2]}, derivatives)

    def _update(self, inputs: Any) -> np.ndarray:
        geometry = self.options["DVGeo"]
        geometry.setDesignVars({name: value.copy() for name, value in inputs.items()})
        return np.asarray(geometry.update(self._name).real)


def _embed_in_cage(geometry: Any, coords: Array, z: float | None, name: str) -> None:
    cage = geometry.origFFDCoef
    points = np.insert(
        coords, 2, (cage[:, 2].min() + cage[:, 2].max()) / 2 if z is None else z, axis=1
    )
    geometry.addPointSet(points, name)
    # pyGeo only prints a warning, and moves such a point onto the cage.
    misses = geometry.FFD.embeddedVolumes[name].dPtdCoef @ cage - points
    distances = np.linalg.norm(misses, axis=1)
    if distances.max() > INSIDE * np.ptp(coords[:, 0]):
        raise outside_cage(points[distances.argmax()])


def _embed_on_curves(geometry: Any, coords: Array, z: float | None, name: str) -> None:
    if (getattr(geometry, "xIdx", 0), getattr(geometry, "yIdx", 1)) != (0, 1):
        raise InputError("The airfoil is in x and y. Give DVGeo idxChord=0 and idxVertical=1.")
    try:
        geometry.addPointSet(np.insert(coords, 2, z or 0.0, axis=1), name)
    except ValueError as error:
        raise InputError(
            f"pyGeo did not take the airfoil: {error}. Make DVGeo from a file of the same points."
        ) from error
