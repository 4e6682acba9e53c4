"""Geometric measures as an OpenMDAO component."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from omsurrogate.components.derivatives import fill_partials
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
        for name, value in self._measure(torch.tensor(inputs["coords"])).items():
            outputs[name] = value.numpy()

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        coords = torch.tensor(inputs["coords"], requires_grad=True)
        fill_partials(partials, self._measure(coords), {"coords": coords})

    def _measure(self, coords: Tensor) -> dict[str, Tensor]:
        section = Section(coords)
        return {
            "area": measures.area(section),
            "thickness": measures.thickness(section, self._stations),
            "nose_radius": section.nose_radius,
            "te_gap": section.te_gap,
        }
