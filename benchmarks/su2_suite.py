"""`VerifiedDriver` on the built-in solver, beside SLSQP on SU2's adjoint. About five minutes.

    python benchmarks/su2_suite.py

The direct runs on SU2 take hours, so they are repriced. results/su2-direct.json has the solves that
each one of release 0.1.0 took to come within a count of its own optimum. Here SU2 trims the baseline
at its first point and solves its adjoint of drag, which gives the price of each kind of solve. Both
sides include the baseline's trim. It exits with 1 if the target is missed.
"""

from __future__ import annotations

import json
import sys
import time
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from common import RESULTS, record

from omsurrogate import SU2, Builtin, Ledger, load_model
from omsurrogate.analysis.point import analyze_at
from omsurrogate.benchmark.problems import PROBLEMS
from omsurrogate.optimization.case.case_file import read_case
from omsurrogate.optimization.case.solve import solve_verified

TARGET = 1 / 30


def compare(name: str, stored: dict[str, float]) -> dict[str, float]:
    problem, model, su2 = read_case(PROBLEMS[name]), load_model(), Ledger(SU2())
    baseline = analyze_at(model, su2, problem.airfoil, problem.nodes[0].point)
    flow = su2.cpu_seconds / su2.flow_solves
    adjoint = su2.gradient(baseline.solution, "cd").cpu_seconds
    theirs = stored["flow_solves"] * flow + stored["adjoint_solves"] * adjoint
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        solve_verified(problem, model, Ledger(Builtin()), folder=folder)
        ours = time.perf_counter() - start
    prices = {"su2_flow_seconds": flow, "su2_adjoint_seconds": adjoint}
    return prices | {"su2_seconds": theirs, "verified_seconds": ours, "ratio": ours / theirs}


if __name__ == "__main__":
    runs = json.loads((RESULTS / "su2-direct.json").read_text())
    found = {name: compare(name, stored) for name, stored in runs.items()}
    mean = geometric_mean(one["ratio"] for one in found.values())
    record("su2_suite", found | {"geometric_mean": mean})
    sys.exit(mean > TARGET)
