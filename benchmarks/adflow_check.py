"""ADflow beside SU2: RAE2822 Case 9 on the same meshes, and ADODG Case 2 with ADflow's checks.

The optimization is on the coarse mesh, where ADflow is farthest from what the model has learnt.
It needs ADflow, in this Python or in $ADFLOW_PYTHON. Solves are kept in build/.
"""

from __future__ import annotations

import numpy as np
from common import ROOT, coefficients, record

from omsurrogate import SU2, ADflow, Airfoil, Flow, load_model
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.variables import COUNT
from omsurrogate.optimization.case import solve
from omsurrogate.optimization.case.case_file import read_case

CASE_9 = Flow(0.73, 2.79, 6.5e6)


def kept(solver: Solver) -> Ledger:
    return Ledger(solver, folder=ROOT / "build" / "adflow_check" / "solves")


def case_9(mesh: str) -> dict[str, object]:
    solvers = SU2(mesh=mesh), ADflow(mesh=mesh)
    su2, adflow = (kept(solver).solve(Airfoil.load("rae2822"), CASE_9) for solver in solvers)
    apart = float(np.sqrt(np.mean((su2.cp - adflow.cp) ** 2)))
    return {"su2": coefficients(su2), "adflow": coefficients(adflow), "cp_rms_apart": apart}


def optimization() -> dict[str, object]:
    problem, model = read_case(ROOT / "benchmarks" / "problems" / "adodg2.toml"), load_model()
    result = solve.solve_verified(problem, model, kept(ADflow(mesh="coarse")), on_check=print)
    (best,), summary = result.optimum, result.summary()
    flow = best.flow
    uncorrected = model.predict(best.airfoil, flow.mach, flow.alpha, flow.reynolds)
    return {
        key: summary[key] for key in ("stopped", "flow_solves", "adjoint_solves", "cpu_seconds")
    } | {
        "baseline_counts": result.baseline[0].cd / COUNT,
        "optimum": coefficients(best.solution),
        "uncorrected_model_there": {"cl": float(uncorrected.cl), "counts": uncorrected.cd / COUNT},
        "checks": [
            {
                "predicted": check.predicted / COUNT,
                "verified": check.verified and check.verified / COUNT,
            }
            for check in result.outcome.checks
        ],
    }


if __name__ == "__main__":
    flows = {mesh: case_9(mesh) for mesh in ("coarse", "standard")}
    record("adflow_check", {"case_9": flows, "adodg2": optimization()})
