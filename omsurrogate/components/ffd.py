"""Parameterizations that move an airfoil's points in proportion to their variables."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Array
from omsurrogate.components.surface import declare_units
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import FFD
from omsurrogate.geometry.plot3d import read_lattice, write_lattice

PYGEO_ORDER = 4


class LinearGeometry(om.ExplicitComponent):
    """Raises the points of the option ``airfoil`` by ``basis() @ shape``, to give ``coords``."""

    def initialize(self) -> None:
        self.options.declare("airfoil", types=Airfoil, recordable=False, desc="The baseline.")
        declare_units(self)

    def basis(self) -> Array:
        """The rise of each point for a unit of each variable: (points, variables)."""
        raise NotImplementedError

    def setup(self) -> None:
        coords, units = self.options["airfoil"].coords, self.options["units"]
        self._basis = basis = self.basis()
        self.add_input("shape", np.zeros(basis.shape[1]), units=units, desc="Shape variables")
        self.add_output("coords", coords.copy(), units=units, desc="Surface points")
        point, variable = np.indices(basis.shape).reshape(2, -1)
        self.declare_partials(
            "coords", "shape", rows=2 * point + 1, cols=variable, val=basis.ravel()
        )

    def compute(self, inputs: Any, outputs: Any) -> None:
        rises = self._basis @ inputs["shape"]
        outputs["coords"] = self.options["airfoil"].coords + np.outer(rises, [0, 1])


class FFDGeometry(LinearGeometry):
    """Deforms an airfoil with a cage of control points that move up and down.

    Options
    -------
    airfoil : Airfoil
        The baseline.
    cage : (columns, rows), str or Path
        An even box around the airfoil, (7, 2) by default, or a Plot3D file.
    order : int
        Of the B-spline, as pyGeo's ``kmax``. By default a box is Bernstein's, and a file is cubic.
    units : str
        The length unit of ``shape`` and ``coords``, if your model gives them one.

    Inputs
    ------
    shape : (columns * rows,), in the units of the airfoil's points
        The rise of each control point: the bottom row from nose to tail, then the next row up.

    Outputs
    -------
    coords : (points, 2)
        The deformed points.
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare(
            "cage", default=(7, 2), types=(tuple, str, Path), desc="(columns, rows), or a file."
        )
        self.options.declare(
            "order", default=None, types=int, allow_none=True, desc="Of the spline; 4 is cubic."
        )

    def basis(self) -> Array:
        return self._embedded().basis

    def write_cage(self, path: str | os.PathLike[str]) -> None:
        """Write the undeformed cage as a Plot3D file, from z = 0 to 1. It holds no ``order``."""
        write_lattice(Path(path), self._embedded().lattice)

    def _embedded(self) -> FFD:
        coords = self.options["airfoil"].coords
        cage, order = self.options["cage"], self.options["order"]
        if isinstance(cage, tuple):
            columns, rows = cage
            return FFD.around(coords, columns, rows, order)
        return FFD(coords, read_lattice(Path(cage)), order or PYGEO_ORDER)
