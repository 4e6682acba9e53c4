"""Airfoil optimization in OpenMDAO with a surrogate that real RANS solves check and correct."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omsurrogate.analysis.envelope import buffet_onset as buffet_onset
    from omsurrogate.analysis.envelope import cl_max as cl_max
    from omsurrogate.analysis.envelope import divergence_mach as divergence_mach
    from omsurrogate.cfd.adflow import ADflow as ADflow
    from omsurrogate.cfd.builtin import Builtin as Builtin
    from omsurrogate.cfd.flow import Flow as Flow
    from omsurrogate.cfd.flow import Gradient as Gradient
    from omsurrogate.cfd.flow import Solution as Solution
    from omsurrogate.cfd.ledger import Ledger as Ledger
    from omsurrogate.cfd.solver import Solver as Solver
    from omsurrogate.cfd.su2 import SU2 as SU2
    from omsurrogate.cfd.trim import trim as trim
    from omsurrogate.components.cst import CSTGeometry as CSTGeometry
    from omsurrogate.components.ffd import FFDGeometry as FFDGeometry
    from omsurrogate.components.measures import AirfoilMeasures as AirfoilMeasures
    from omsurrogate.components.pygeo import PyGeoGeometry as PyGeoGeometry
    from omsurrogate.components.rans import RANSAero as RANSAero
    from omsurrogate.components.surrogate import SurrogateAero as SurrogateAero
    from omsurrogate.components.wing import WingProfileDrag as WingProfileDrag
    from omsurrogate.errors import OmsurrogateError as OmsurrogateError
    from omsurrogate.errors import SolveError as SolveError
    from omsurrogate.geometry.airfoil import Airfoil as Airfoil
    from omsurrogate.optimization.driver import VerifiedDriver as VerifiedDriver
    from omsurrogate.optimization.optimizers import ipopt as ipopt
    from omsurrogate.optimization.optimizers import slsqp as slsqp
    from omsurrogate.optimization.optimizers import snopt as snopt
    from omsurrogate.surrogate.files import load_model as load_model

# Each name is imported on first use, so that importing the package does not load torch.
_HOMES = {
    "ADflow": "cfd.adflow",
    "Airfoil": "geometry.airfoil",
    "AirfoilMeasures": "components.measures",
    "Builtin": "cfd.builtin",
    "CSTGeometry": "components.cst",
    "FFDGeometry": "components.ffd",
    "Flow": "cfd.flow",
    "Gradient": "cfd.flow",
    "Ledger": "cfd.ledger",
    "OmsurrogateError": "errors",
    "PyGeoGeometry": "components.pygeo",
    "RANSAero": "components.rans",
    "SU2": "cfd.su2",
    "Solution": "cfd.flow",
    "SolveError": "errors",
    "Solver": "cfd.solver",
    "SurrogateAero": "components.surrogate",
    "VerifiedDriver": "optimization.driver",
    "WingProfileDrag": "components.wing",
    "buffet_onset": "analysis.envelope",
    "cl_max": "analysis.envelope",
    "divergence_mach": "analysis.envelope",
    "ipopt": "optimization.optimizers",
    "load_model": "surrogate.files",
    "slsqp": "optimization.optimizers",
    "snopt": "optimization.optimizers",
    "trim": "cfd.trim",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
