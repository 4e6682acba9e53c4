"""The SU2 settings: the frozen discretization, and the ways of converging it."""

from __future__ import annotations

import math

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import EIGENVALUE_FLOOR, Flow
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.solver import Weights
from omsurrogate.cfd.variables import COEFFICIENTS

Settings = dict[str, str | float]

SETTLING_WINDOW = 15  # iterations over which the forces must have stopped moving
SETTLING_STEP = {"rans": 2e-6, "euler": 6e-6}
ADJOINT_ORDERS = 3.0


def discretization(physics: Physics, flow: Flow) -> Settings:
    """Everything that decides the converged answer. ``flow.alpha`` is that of the chord."""
    viscous: Settings = {
        "SOLVER": "RANS",
        "KIND_TURB_MODEL": "SA",
        "REYNOLDS_NUMBER": flow.reynolds,
        "REYNOLDS_LENGTH": 1,
        "MARKER_HEATFLUX": "(wall, 0)",
        "CONV_NUM_METHOD_TURB": "SCALAR_UPWIND",
        "MUSCL_TURB": "NO",
    }
    inviscid: Settings = {"SOLVER": "EULER", "MARKER_EULER": "(wall)"}
    return (viscous if physics == "rans" else inviscid) | {
        "MACH_NUMBER": flow.mach,
        "AOA": flow.alpha,
        "FREESTREAM_TEMPERATURE": 288.15,
        "REF_DIMENSIONALIZATION": "FREESTREAM_VEL_EQ_MACH",
        "REF_AREA": 1,
        "REF_LENGTH": 1,
        "REF_ORIGIN_MOMENT_X": 0.25,
        "REF_ORIGIN_MOMENT_Y": 0,
        "REF_ORIGIN_MOMENT_Z": 0,
        "MARKER_FAR": "(far)",
        "MARKER_MONITORING": "(wall)",
        "MARKER_PLOTTING": "(wall)",
        "NUM_METHOD_GRAD": "GREEN_GAUSS",
        "CONV_NUM_METHOD_FLOW": "JST_MAT",
        "MUSCL_FLOW": "NO",
        "JST_SENSOR_COEFF": "(0.5, 0.02)",
        # The floor under the eigenvalues follows the flow speed. As a fixed share of the speed of
        # sound, it either swamps the boundary layer at low Mach or leaves shocks undamped.
        "ENTROPY_FIX_COEFF": EIGENVALUE_FLOOR * flow.mach,
        "TIME_DISCRE_FLOW": "EULER_IMPLICIT",
        "LINEAR_SOLVER": "FGMRES",
        "LINEAR_SOLVER_PREC": "ILU",
    }


def flow_attempts(physics: Physics, flow: Flow, warm: bool) -> list[Settings]:
    """Ways to converge the flow, the fastest first. All lead to the same answer."""
    convergence: Settings = {
        # SU2 measures a change against the value, or against 0.1 if that is more. The added 1
        # keeps the test on lift from tightening as lift nears zero.
        "CUSTOM_OUTPUTS": "'shifted_lift : Function{fabs(LIFT) + 1}'",
        "CONV_FIELD": "(RMS_DENSITY, DRAG, shifted_lift)",
        "CONV_RESIDUAL_MINVAL": residual_limit(physics, flow),
        "CONV_CAUCHY_ELEMS": SETTLING_WINDOW,
        "CONV_CAUCHY_EPS": SETTLING_STEP[physics],
        "HISTORY_OUTPUT": "(ITER, RMS_RES, AERO_COEFF)",
        "SCREEN_OUTPUT": "(INNER_ITER, RMS_DENSITY, LIFT, DRAG, AVG_CFL)",
        "CFL_ADAPT": "YES",
    }
    rans = physics == "rans"
    fast: Settings = {
        "ITER": 250,
        "CFL_NUMBER": 300 if warm else 30,
        "CFL_ADAPT_PARAM": f"(0.7, 1.2, 20, {3000 if rans else 1000}, 0.3)",
        "CENTRAL_JACOBIAN_FIX_FACTOR": 5.5,
        "LINEAR_SOLVER_ITER": 20 if rans else 10,
        "LINEAR_SOLVER_ERROR": 0.02 if rans else 0.05,
    }
    cautious: Settings = {
        "ITER": 300,
        "CFL_NUMBER": 10,
        "CFL_ADAPT_PARAM": f"(0.5, 1.1, 5, {500 if rans else 100}, 0.2)",
        "CENTRAL_JACOBIAN_FIX_FACTOR": 4.5,
        "LINEAR_SOLVER_ITER": 20,
        "LINEAR_SOLVER_ERROR": 0.02,
    }
    return [convergence | fast, convergence | cautious]


def residual_limit(physics: Physics, flow: Flow) -> float:
    """The log of the density residual to reach. Steady forces alone may be a stuck iteration."""
    return (-6.4 if physics == "rans" else -6.0) + math.log10(flow.mach)


def flow_converged(physics: Physics, flow: Flow, history: dict[str, Array]) -> bool:
    """Repeat the test that SU2 stops on, since SU2 exits normally whether or not it was met."""
    if len(history["CD"]) < SETTLING_WINDOW:
        return False
    lift, drag = (history[name][-SETTLING_WINDOW:] for name in ("CL", "CD"))
    allowed = SETTLING_WINDOW * SETTLING_STEP[physics]
    return bool(
        history["rms[Rho]"][-1] <= residual_limit(physics, flow)
        and np.ptp(lift) <= allowed * (abs(lift[-1]) + 1)
        and np.ptp(drag) <= allowed * max(abs(drag[-1]), 0.1)
    )


def adjoint_converged(history: dict[str, Array]) -> bool:
    """Whether the adjoint's residual has fallen `ADJOINT_ORDERS` orders from its peak."""
    residual = history["rms[A_Rho]"]
    return len(residual) > 0 and bool(residual[-1] <= residual.max() - ADJOINT_ORDERS)


def adjoint_problem(of: Weights) -> Settings:
    """The settings that make SU2 solve the adjoint of this weighted sum of forces."""
    cl, cd, cm = (of.get(name, 0) for name in COEFFICIENTS)
    return {
        "MATH_PROBLEM": "DISCRETE_ADJOINT",
        "OBJECTIVE_FUNCTION": "CUSTOM_OBJFUNC",
        # SU2's moment is nose-down positive.
        "CUSTOM_OBJFUNC": f"'({cl:.15f}) * LIFT + ({cd:.15f}) * DRAG - ({cm:.15f}) * MOMENT_Z'",
        "CONV_FIELD": "REL_RMS_ADJ_DENSITY",
        "CONV_RESIDUAL_MINVAL": -ADJOINT_ORDERS,
        "HISTORY_OUTPUT": "(ITER, RMS_RES, REL_RMS_RES, SENSITIVITY)",
        "SCREEN_OUTPUT": "(INNER_ITER, RMS_ADJ_DENSITY, SENS_AOA, SENS_MACH)",
        "QUASI_NEWTON_NUM_SAMPLES": 20,
    }


def adjoint_iterations() -> list[Settings]:
    """Flow iterations to take the adjoint of, the fastest first. Ten linear steps are too few."""
    common: Settings = {"CENTRAL_JACOBIAN_FIX_FACTOR": 5.5, "LINEAR_SOLVER_ERROR": 1e-4}
    return [
        common | {"ITER": 150, "CFL_NUMBER": 1000, "LINEAR_SOLVER_ITER": 20},
        common | {"ITER": 400, "CFL_NUMBER": 300, "LINEAR_SOLVER_ITER": 40},
    ]
