"""A base for components that take an airfoil's points."""

from __future__ import annotations

from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.components.analytic import AnalyticComponent
from omsurrogate.components.internals import model_of
from omsurrogate.components.order import check_order
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil


class SurfaceComponent(AnalyticComponent):
    """A component whose input ``coords`` holds an airfoil's points, in `Airfoil`'s order."""

    def initialize(self) -> None:
        self.options.declare(
            "airfoil",
            default=None,
            types=(Airfoil, list, tuple),
            allow_none=True,
            recordable=False,
            desc="The value of coords. Needed only if nothing is connected to it.",
        )
        declare_units(self)

    def setup(self) -> None:
        super().setup()
        given = self.options["airfoil"]
        size: dict[str, Any] = {"shape_by_conn": True}
        if isinstance(given, Airfoil):
            size = {"val": given.coords.copy()}
        elif given is not None:
            sizes = {len(one.coords) if isinstance(one, Airfoil) else 0 for one in given}
            if len(sizes) != 1 or 0 in sizes:
                raise InputError(
                    f"{self.msginfo}: `airfoil` must list Airfoils with the same number of points."
                )
            size = {"val": np.array([airfoil.coords for airfoil in given])}
        self.add_input("coords", units=self.options["units"], desc="Surface points", **size)
        self._order_checked = False

    def compute(self, inputs: Any, outputs: Any) -> None:
        if not self._order_checked:
            check_order(model_of(self), only=self.pathname)
            self._order_checked = True
        super().compute(inputs, outputs)

    def coords_shape(self) -> tuple[int, ...]:
        """That of the input, which is known by the time of ``setup_partials``."""
        return tuple(self.get_io_metadata("input", ["shape"])["coords"]["shape"])


def declare_units(component: om.ExplicitComponent) -> None:
    component.options.declare(
        "units", default=None, types=str, allow_none=True, desc="Length unit of coords, if any."
    )
