"""The class-shape transformation as an OpenMDAO component."""

from __future__ import annotations

from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.components.surface import declare_units
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.cst import CST, class_shapes


class CSTGeometry(om.ExplicitComponent):
    """Makes an airfoil from Kulfan's CST coefficients, with a round nose.

    The inputs start at the best fit to ``airfoil``, which also gives the number of points, their
    places along the chord, and the chord's own length and position.

    Options
    -------
    airfoil : Airfoil
    count : int
        The number of coefficients of each surface, 8 by default.
    units : str
        The length unit of ``coords``, if your model gives it one.

    Inputs
    ------
    upper, lower : (count,)
        From nose to tail. Those of a usual lower surface are negative.
    te_thickness : per chord

    Outputs
    -------
    coords : (points, 2)

    Attributes
    ----------
    fit : CST
        The first values of the inputs, with their ``max_error`` in chords.
    """

    def initialize(self) -> None:
        self.options.declare("airfoil", types=Airfoil, recordable=False, desc="What is fitted.")
        self.options.declare("count", default=8, types=int, desc="Coefficients of each surface.")
        declare_units(self)

    def setup(self) -> None:
        airfoil, count = self.options["airfoil"], self.options["count"]
        section = airfoil.section
        self.fit = CST.fitted_to(section, count)
        x, is_upper = section.stations_of_points()
        side, shapes = np.where(is_upper, 1.0, -1.0), class_shapes(x, count)
        heights = {
            "upper": shapes * is_upper[:, None],
            "lower": shapes * ~is_upper[:, None],
            "te_thickness": (side * x / 2)[:, None],
        }
        across = section.chord * section.axes[1]
        self._on_chord = airfoil.coords - np.outer(section.points[:, 1], across)
        self._moves = {name: np.kron(height, across[:, None]) for name, height in heights.items()}
        self.add_output("coords", airfoil.coords.copy(), units=self.options["units"])
        for name, moves in self._moves.items():
            self.add_input(name, getattr(self.fit, name))
            self.declare_partials("coords", name, val=moves)

    def compute(self, inputs: Any, outputs: Any) -> None:
        moved: Any = sum(moves @ inputs[name] for name, moves in self._moves.items())
        outputs["coords"] = self._on_chord + moved.reshape(-1, 2)
