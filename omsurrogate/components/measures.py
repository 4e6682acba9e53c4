"""Geometric measures as an OpenMDAO component."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from omsurrogate.arrays import Named, Partials
from omsurrogate.components.analytic import Evaluation
from omsurrogate.components.surface import SurfaceComponent
from omsurrogate.errors import InputError
from omsurrogate.geometry import measures
from omsurrogate.geometry.section import Section


class AirfoilMeasures(SurfaceComponent):
    """Measures an airfoil, per unit chord, whatever its scale and pitch.

    Options
    -------
    stations : sequence of float
        The x/c, in (0, 1], of each thickness: 0.1, 0.2 ... 0.9 by default.
    airfoil : Airfoil
        The value of ``coords``, if nothing is connected to it.
    units : str
        The length unit of ``coords``, if your model gives it one.

    Inputs
    ------
    coords : (points, 2)

    Outputs
    -------
    area : per chord squared
    thickness : (stations,), per chord
        Measured across the chord line. It is negative where the surfaces cross.
    nose_radius, te_gap : per chord
        The radius of the leading edge, and the thickness of the trailing edge.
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
        if len(shape := self.coords_shape()) != 2:
            raise InputError(
                f"{self.msginfo}: coords is {shape}. Give one section, as (points, 2)."
            )
        self.declare_partials("*", "coords")

    def evaluate(self, inputs: Named) -> Evaluation:
        section = Section(inputs["coords"])
        values = {
            "area": measures.area(section),
            "thickness": measures.thickness(section, self._stations),
            "nose_radius": measures.nose_radius(section),
            "te_gap": section.te_gap,
        }

        def derivatives(of: Sequence[str]) -> Partials:
            found = measures.derivatives(section, self._stations)
            return {name: {"coords": found[name].reshape(1, len(found[name]), -1)} for name in of}

        return Evaluation(values, derivatives)
