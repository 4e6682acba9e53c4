"""The variables that the components share."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.variables import COEFFICIENTS, CP_X
from omsurrogate.components.order import check_order
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil

FLOW_INPUTS = ("mach", "alpha", "reynolds")
AERO_INPUTS = ("coords", *FLOW_INPUTS)


class SurfaceComponent(om.ExplicitComponent):
    """A component whose input ``coords`` holds an airfoil's points, in `Airfoil`'s order."""

    def initialize(self) -> None:
        self.options.declare(
            "airfoil",
            default=None,
            types=Airfoil,
            allow_none=True,
            recordable=False,
            desc="The value of coords. Needed only if nothing is connected to it.",
        )
        declare_units(self)

    def setup(self) -> None:
        airfoil = self.options["airfoil"]
        size = {"val": airfoil.coords.copy()} if airfoil else {"shape_by_conn": True}
        self.add_input("coords", units=self.options["units"], desc="Surface points", **size)
        self._order_checked = False

    def check_order(self) -> None:
        """On the first run, raise if this component comes before one that feeds it."""
        if not self._order_checked:
            check_order(self._problem_meta["model_ref"](), only=self.pathname)
            self._order_checked = True

    def read_airfoil(self, inputs: Mapping[str, Array]) -> Airfoil:
        try:
            return Airfoil(inputs["coords"])
        except InputError as error:
            raise om.AnalysisError(f"{self.msginfo}: {error}") from error


class AeroComponent(SurfaceComponent):
    """The inputs and outputs that the surrogate and the solvers have in common."""

    def initialize(self) -> None:
        super().initialize()
        for name, value in zip(FLOW_INPUTS, (0.5, 0.0, 1e7), strict=True):
            self.options.declare(name, default=value, desc=f"The first value of the input {name}.")

    def setup(self) -> None:
        super().setup()
        mach, alpha, reynolds = (float(self.options[name]) for name in FLOW_INPUTS)
        self.add_input("mach", mach, desc="Free-stream Mach number")
        self.add_input(
            "alpha", alpha, units="deg", desc="Angle of attack, from the x axis of coords"
        )
        self.add_input("reynolds", reynolds, desc="Reynolds number on the chord")
        self.add_output("cl", desc="Lift coefficient")
        self.add_output("cd", desc="Drag coefficient")
        self.add_output("cm", desc="Moment coefficient about the quarter chord, nose-up positive")
        self.add_output("cp", np.zeros(len(CP_X)), desc="Pressure coefficient at CP_X")
        for name in COEFFICIENTS:
            self.add_output(f"{name}_uncertainty", 0.0, desc="Half-width of the 90% interval")
        self.add_output("domain_margin", 1.0, desc="Positive inside the model's domain")

    def read_flow(self, inputs: Mapping[str, Array]) -> Flow:
        try:
            return Flow(*(inputs[name].item() for name in FLOW_INPUTS))
        except InputError as error:
            raise om.AnalysisError(f"{self.msginfo}: {error}") from error


def declare_units(component: om.ExplicitComponent) -> None:
    component.options.declare(
        "units", default=None, types=str, allow_none=True, desc="Length unit of coords, if any."
    )
