"""ADflow's options: the frozen discretization, and the way of converging it."""

from __future__ import annotations

from omsurrogate.cfd.recipe import Physics

VERSION = 1
"""Goes up with any change to `_DISCRETIZATION` or to the mesher."""

Options = dict[str, str | float | list[str]]

_DISCRETIZATION: Options = {
    # The default scalar dissipation grows where cells are wider than the span. On this mesh, with
    # its far boundary, that gives an Euler flow -50 counts of drag.
    "discretization": "central plus matrix dissipation",
    "vis2": 0.25,
    "vis4": 0.1,
    "liftIndex": 2,
    # Spalart-Allmaras as SU2 has it: fully turbulent, on vorticity, with nu tilde = 3 nu far away.
    "turbulenceModel": "SA",
    "turbulenceProduction": "vorticity",
    "useft2SA": False,
    "eddyVisInfRatio": 0.21,
}
_CONVERGENCE: Options = {
    "L2Convergence": 1e-10,  # of the free stream's residual
    "nCycles": 2000,  # with Krylov iterations. Most flows take under 500, and hard ones 1,200
    "useANKSolver": True,
    "ANKSecondOrdSwitchTol": 1e-3,
    # Solved apart, flow and turbulence cycle at a shock. Coupled any sooner than this, the line
    # search shrinks to nothing close to a shock-free design, however many cycles it is given.
    "ANKCoupledSwitchTol": 1e-5,
    "nSubiterTurb": 10,
    "useNKSolver": True,
    "NKSwitchTol": 1e-7,
    "adjointL2Convergence": 1e-6,
    "adjointMaxIter": 1000,
    "adjointSubspaceSize": 200,
}
_OUTPUT: Options = {
    "writeSurfaceSolution": False,
    "writeVolumeSolution": False,
    "printIntro": False,
    "printAllOptions": False,
    "printTiming": False,
}


def options(physics: Physics) -> Options:
    """All of ADflow's options for this physics, except the name of the mesh file."""
    equations: Options = {"equationType": "RANS" if physics == "rans" else "Euler"}
    return equations | _DISCRETIZATION | _CONVERGENCE | _OUTPUT
