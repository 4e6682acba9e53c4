"""Geometric measures as an OpenMDAO component."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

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
    further : sequence of str
        Which of the last three outputs to add. By default there are none of them.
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
    max_thickness : per chord
        The greatest, wherever it lies.
    te_angle : degrees
        Between the surfaces, over the last 2% of the chord.
    curvature : (2, 38), per chord
        The size of y'' on the upper and the lower surface, every 2.5% of the chord from 5%. It is
        positive where a surface bulges outward.
    """

    FURTHER: ClassVar[dict[str, dict[str, Any]]] = {
        "max_thickness": {"desc": "Greatest thickness per chord"},
        "te_angle": {"desc": "Trailing-edge angle", "units": "deg"},
        "curvature": {"desc": "Of each surface", "shape": (2, len(measures.CURVATURE_STATIONS))},
    }

    def initialize(self) -> None:
        super().initialize()
        self.options.declare(
            "stations", default=np.linspace(0.1, 0.9, 9), desc="The x/c of each thickness."
        )
        self.options.declare("further", default=(), types=(tuple, list), desc="More outputs.")

    def setup(self) -> None:
        super().setup()
        self._stations = np.atleast_1d(np.asarray(self.options["stations"], dtype=float))
        if not ((self._stations > 0) & (self._stations <= 1)).all():
            raise InputError("Thickness stations are fractions of the chord: above 0, up to 1.")
        self.add_output("area", desc="Area per chord squared")
        self.add_output("thickness", shape=self._stations.shape, desc="Thickness per chord")
        self.add_output("nose_radius", desc="Leading-edge radius per chord")
        self.add_output("te_gap", desc="Trailing-edge thickness per chord")
        self._names = ["area", "nose_radius", "te_gap", *dict.fromkeys(self.options["further"])]
        for name in self._names[3:]:
            if name not in self.FURTHER:
                raise InputError(
                    f"There is no further measure {name!r}. Choose from {', '.join(self.FURTHER)}."
                )
            self.add_output(name, **self.FURTHER[name])

    def setup_partials(self) -> None:
        if len(shape := self.coords_shape()) != 2:
            raise InputError(
                f"{self.msginfo}: coords is {shape}. Give one section, as (points, 2)."
            )
        self.declare_partials("*", "coords")

    def evaluate(self, inputs: Named) -> Evaluation:
        section = Section(inputs["coords"])
        values = {name: measures.MEASURES[name](section) for name in self._names}
        values["thickness"] = measures.thickness(section, self._stations)

        def derivatives(of: Sequence[str]) -> Partials:
            found = measures.derivatives(section, self._stations, of)
            return {name: {"coords": found[name].reshape(1, len(found[name]), -1)} for name in of}

        return Evaluation(values, derivatives)
