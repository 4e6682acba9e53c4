"""The flow and the functions of a scenario, by MPhys's names or from an ``AeroProblem``."""

from __future__ import annotations

from copy import copy
from typing import Any

import numpy as np
import openmdao.api as om
from mphys import MPhysVariables

from omsurrogate.cfd.variables import COEFFICIENTS, INPUTS
from omsurrogate.errors import InputError
from omsurrogate.geometry.extruded import ExtrudedAirfoil

_FLOW = MPhysVariables.Aerodynamics.FlowConditions


class ProblemInputs(om.ExplicitComponent):
    """Gains an input for each design variable of the ``AeroProblem`` that a script gives it."""

    def setup(self) -> None:
        self.variables: dict[str, Any] = {}
        self._ap: Any = None

    def mphys_set_ap(self, ap: Any) -> None:
        self._ap = ap
        self.variables = {name: dv for name, dv in ap.DVs.items() if dv.addToPyOpt}
        for name, dv in self.variables.items():
            self.add_input(name, dv.value, shape=1, units=dv.units)

    def problem_at(self, inputs: Any) -> Any:
        """A copy of the ``AeroProblem``, with its variables set."""
        ap = copy(self._ap)
        ap.inputs = dict(ap.inputs)
        for name, dv in self.variables.items():
            setattr(ap, dv.key, inputs[name][0] + dv.offset)
        return ap


class Conditions(ProblemInputs):
    """The section's Mach number, alpha and Reynolds number."""

    NAMES = (_FLOW.MACH_NUMBER, _FLOW.ANGLE_OF_ATTACK, _FLOW.REYNOLDS_NUMBER)

    def setup(self) -> None:
        super().setup()
        self.add_input("chord")
        for name, own in zip(self.NAMES, INPUTS, strict=True):
            units = INPUTS[own].units
            self.add_input(name, 0.0, units=units, tags="mphys_input")
            self.add_output(f"section_{own}", units=units)

    def setup_partials(self) -> None:
        self.declare_partials("*", "*", method="cs")

    def compute(self, inputs: Any, outputs: Any) -> None:
        mach, alpha, reynolds = (inputs[name][0] for name in self.NAMES)
        if self._ap is None and not (mach and reynolds):
            raise InputError(
                f"{self.msginfo}: the flow is not set. Set {', '.join(self.NAMES)}, or call "
                "mphys_set_ap on the scenario's aero_post."
            )
        if self._ap is not None:
            ap = self.problem_at(inputs)
            if np.real([mach, alpha, reynolds]).any() or np.real(ap.beta or 0):
                raise InputError(
                    f"{self.msginfo}: the AeroProblem gives the flow, and with no beta. "
                    f"Leave {', '.join(self.NAMES)} unset."
                )
            mach, alpha, reynolds = ap.mach, ap.alpha or 0, ap.re * inputs["chord"]
        outputs["section_mach"], outputs["section_alpha"] = mach, alpha
        outputs["section_reynolds"] = reynolds


class Functions(ProblemInputs):
    """``cl``, ``cd`` and the nose-up ``cm``, and any further ``evalFuncs`` as ADflow defines them.

    They refer to an ``AeroProblem``'s area, chord and moment centre, or else to the section's own.
    """

    def __init__(self, surface: ExtrudedAirfoil) -> None:
        super().__init__()
        self._surface = surface
        # With x aft, a right-handed moment is nose-down about z, and nose-up about y.
        self._axis, self._sign = ("z", -1) if surface.up == 1 else ("y", 1)

    def setup(self) -> None:
        super().setup()
        self.add_input("chord")
        self.add_input("quarter_chord", shape=2)
        for name in COEFFICIENTS:
            self.add_input(f"section_{name}")
            self.add_output(name)

    def mphys_set_ap(self, ap: Any) -> None:
        super().mphys_set_ap(ap)
        if ap.areaRef is None or ap.chordRef is None:
            raise InputError(f"The AeroProblem {ap.name} needs an areaRef and a chordRef.")
        units = {"lift": "N", "drag": "N", f"m{self._axis}": "N*m", f"cm{self._axis}": None}
        for name in sorted({name.lower() for name in ap.evalFuncs} - set(COEFFICIENTS)):
            if name not in units:
                known = ", ".join([*COEFFICIENTS, *units])
                raise InputError(f"There is no function {name!r}. Choose evalFuncs from {known}.")
            self.add_output(name, units=units[name])

    def setup_partials(self) -> None:
        self.declare_partials("*", "*", method="cs")

    def compute(self, inputs: Any, outputs: Any) -> None:
        values: dict[str, Any] = {name: inputs[f"section_{name}"] for name in COEFFICIENTS}
        if self._ap is not None:
            values = self._referred(self.problem_at(inputs), inputs, **values)
        for name in outputs:
            outputs[name] = values[name]

    def _referred(self, ap: Any, inputs: Any, cl: Any, cd: Any, cm: Any) -> dict[str, Any]:
        chord, alpha = inputs["chord"], (ap.alpha or 0) * np.pi / 180
        centre = ap.xRef or 0, (ap.yRef if self._surface.up == 1 else ap.zRef) or 0
        aft, above = inputs["quarter_chord"] - centre
        upward, rearward = (
            cl * np.cos(alpha) + cd * np.sin(alpha),
            cd * np.cos(alpha) - cl * np.sin(alpha),
        )
        share = chord * self._surface.span / ap.areaRef
        nose_up = share * (cm * chord - upward * aft + rearward * above) / ap.chordRef
        force = ap.q * ap.areaRef
        return {
            "cl": share * cl,
            "cd": share * cd,
            "cm": nose_up,
            "lift": share * cl * force,
            "drag": share * cd * force,
            f"cm{self._axis}": self._sign * nose_up,
            f"m{self._axis}": self._sign * nose_up * force * ap.chordRef,
        }
