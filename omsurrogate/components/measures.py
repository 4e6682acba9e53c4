"""Geometric measures as an OpenMDAO component."""

from __future__ import annotations

from typing import Any

import numpy as np

from omsurrogate.components.variables import SurfaceComponent
from omsurrogate.errors import InputError
from omsurrogate.geometry import measures
from omsurrogate.geometry.section import Section


class AirfoilMeasures(SurfaceComponent):
    """Measures an airfoil, per unit chord.

    Inputs
    ------
    coords : (n, 2)

    Outputs
    -------
    area : per chord squared
    thickness : (stations,), across the chord; negative where the surfaces cross
    nose_radius, te_gap : per chord

    Options
    -------
    stations : the x/c, in (0, 1], of each thickness; 0.1, 0.2 ... 0.9 by default
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare(
            "stations", default=np.linspace(0.1, 0.9, 9), desc="The x/c of each thickness."
        )

    def setup(self) -> None:
        super().setup()
        self._stations = np.atleast_1d(np.asarray(self.options["stations"], dtype=float))
        if not ((self._stations > 0) & (self._stations <= 1)).all():
            raise InputError("Thickness stations are fractions of the chord: above 0, up to 1.")
        self.add_output("area", desc="Area per chord squared")
        self.add_output("thickness", shape=self._stations.shape, desc="Thickness per chord")
        self.add_output("nose_radius", desc="Leading-edge radius per chord")
        self.add_output("te_gap", desc="Trailing-edge thickness per chord")

    def setup_partials(self) -> None:
        self.declare_partials("*", "coords")

    def compute(self, inputs: Any, outputs: Any) -> None:
        self.check_order()
        section = Section(inputs["coords"])
        outputs["area"] = measures.area(section)
        outputs["thickness"] = measures.thickness(section, self._stations)
        outputs["nose_radius"] = measures.nose_radius(section)
        outputs["te_gap"] = section.te_gap

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        for name, rows in measures.derivatives(Section(inputs["coords"]), self._stations).items():
            partials[name, "coords"] = rows.reshape(len(rows), -1)
