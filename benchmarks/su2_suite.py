"""`VerifiedDriver` on the built-in solver, beside SLSQP on SU2's adjoint. About five minutes.

    python benchmarks/su2_suite.py

The direct runs on SU2 take hours, so those of 0.1.0 are repriced. results/su2-direct.json has
what each took to come within a count of its own optimum, and what its first solves took, which
trimmed the baseline. That trim is run again here, and the whole run is scaled as its time is. Both
sides include that trim. It exits with 1 if the target is missed.
"""

from __future__ import annotations

import json
import sys
import time
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from common import RESULTS, ROOT, record

from omsurrogate import SU2, Builtin, Ledger, load_model
from omsurrogate.benchmark.problems import PROBLEMS
from omsurrogate.optimization.case.case_file import read_case
from omsurrogate.optimization.case.flows import analyses
from omsurrogate.optimization.case.solve import solve_verified

RELEASED = (
    ROOT / "tests" / "model_of_format_1" / "default.safetensors"
)  # it gave their first alphas
TARGET = 1 / 30


def compare(name: str, stored: dict[str, float]) -> dict[str, float]:
    problem, model, su2 = read_case(PROBLEMS[name]), load_model(), Ledger(SU2(), warm=True)
    analyses(problem, problem.airfoil, load_model(RELEASED), su2)
    theirs = stored["seconds"] * su2.cpu_seconds / stored["trim_seconds"]
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        solve_verified(problem, model, Ledger(Builtin()), folder=folder)
        ours = time.perf_counter() - start
    prices = {"trim_solves": su2.flow_solves, "trim_seconds": su2.cpu_seconds}
    return prices | {"su2_seconds": theirs, "verified_seconds": ours, "ratio": ours / theirs}


if __name__ == "__main__":
    runs = json.loads((RESULTS / "su2-direct.json").read_text())
    found = {name: compare(name, stored) for name, stored in runs.items()}
    mean = geometric_mean(one["ratio"] for one in found.values())
    record("su2_suite", found | {"geometric_mean": mean})
    sys.exit(mean > TARGET)
