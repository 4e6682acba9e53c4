"""One flow or adjoint solve, as a script for the Python that has ADflow, on any number of ranks.

It imports nothing of omsurrogate. In its folder it reads `case.json`, `case.npz` and `mesh.cgns`,
and writes `result.npz`. Fields are (layer, line, variable), in ADflow's own variables and units.
"""

from __future__ import annotations

import json
import signal
import sys
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

MISSING = "ADflow cannot be imported:"
TEMPERATURE = 288.15
FORCES = ("cl", "cd", "cmz")


class Case:
    """ADflow at one flow. ``points`` is the mesh, as (layer, line, xy)."""

    def __init__(self, settings: dict[str, Any], points: np.ndarray) -> None:
        from adflow import ADFLOW
        from baseclasses import AeroProblem
        from scipy.spatial import KDTree

        flow = settings["flow"]
        gas = AeroProblem(
            "gas", mach=flow["mach"], reynolds=flow["reynolds"], reynoldsLength=1.0, T=TEMPERATURE
        )
        state = {"mach": flow["mach"], "P": gas.P, "rho": gas.rho}
        sizes = {"areaRef": 1.0, "chordRef": 1.0, "xRef": 0.25}
        self.problem = AeroProblem("case", alpha=flow["alpha"], **state, **sizes)
        for name in ("mach", "P"):
            self.problem.addDV(name, name=name)
        # ADflow has the derivative by density, but `addDV` does not accept that name.
        self.problem.DVs["rho"] = copy(self.problem.DVs["P"])
        self.problem.DVs["rho"].key = "rho"
        self.solver = ADFLOW(options=settings["options"] | {"gridFile": "mesh.cgns"})
        self.solver.setAeroProblem(self.problem)

        # Ranks hold the cells in blocks of ADflow's choosing, so each is known by its centre.
        edges = points + np.roll(points, -1, axis=1)
        centres = (edges[1:] + edges[:-1]) / 4
        library = self.solver.adflow
        own = library.utils.getcellcenters(1, library.adjointvars.ncellslocal[0]).T
        self._cells = KDTree(centres.reshape(-1, 2)).query(own[:, :2])[1]
        self._layers, self._lines = points.shape[:2]

    def solve(self) -> dict[str, Any]:
        """Solve the flow, and give its forces, its field and how far it converged."""
        solver, problem = self.solver, self.problem
        solver(problem)
        forces = self._evaluate(FORCES)
        own = solver.getStates().reshape(len(self._cells), -1)
        field = np.zeros(((self._layers - 1) * self._lines, own.shape[1]))
        field[self._cells] = own
        free_stream, _, residual = solver.getResNorms()
        return {
            "diverged": problem.fatalFail,
            "converged": not problem.solveFailed
            and residual <= free_stream * solver.getOption("L2Convergence"),
            "iterations": solver.adflow.iteration.itertot,
            "forces": forces,
            "field": solver.comm.allreduce(field).reshape(self._layers - 1, self._lines, -1),
        }

    def solve_adjoint(self, field: np.ndarray, weights: list[float]) -> dict[str, Any]:
        """The derivatives of a sum of `FORCES`: by the nodes, and by Mach and log density."""
        solver, problem, mix = self.solver, self.problem, dict(zip(FORCES, weights, strict=True))

        def add_up(forces: dict[str, complex]) -> None:
            forces["sum"] = sum(weight * forces[name] for name, weight in mix.items())

        # Until a problem has a saved state, each call with it goes back to the free stream.
        problem.adflowData.stateInfo = solver._getInfo()
        solver.setStates(field.reshape(-1, field.shape[-1])[self._cells].ravel())
        solver.getResidual(problem)  # which renews the pressures and the halos
        solver.addUserFunction("sum", FORCES, add_up)
        *forces, _ = self._evaluate((*FORCES, "sum"))
        solver.solveAdjoint(problem, "sum")
        own, by_state = solver.computeJacobianVectorProductBwd(
            resBar=-solver.getAdjoint("sum"), funcsBar=mix, xVDeriv=True, xDvDerivAero=True
        )
        by_node = np.zeros((self._layers, 2, self._lines + 1, 3))
        np.add.at(by_node.ravel(), solver.getSolverMeshIndices(), own)
        by_node = solver.comm.allreduce(by_node).sum(axis=1)[..., :2]
        by_node[:, 0] += by_node[:, -1]
        return {
            "diverged": False,
            "converged": not problem.adjointFailed,
            "forces": forces,
            "by_node": by_node[:, :-1],
            "by_mach": by_state["mach"],
            "by_log_density": problem.P * by_state["P"] + problem.rho * by_state["rho"],
        }

    def _evaluate(self, names: tuple[str, ...]) -> list[float]:
        found: dict[str, float] = {}
        self.solver.evalFunctions(self.problem, found, names)
        return [found[f"case_{name}"] for name in names]


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end with the process that reads the output
    settings, arrays = json.loads(Path("case.json").read_text()), np.load("case.npz")
    try:
        case = Case(settings, arrays["points"])
    except ImportError as error:
        sys.exit(f"{MISSING} {error}")
    weights = settings["weights"]
    result = case.solve_adjoint(arrays["field"], weights) if weights else case.solve()
    if case.solver.comm.rank == 0:
        np.savez("result.npz", **result)


if __name__ == "__main__":
    main()
