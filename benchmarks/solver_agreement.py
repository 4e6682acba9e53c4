"""Solve again 1,000 RANS cases that SU2 stored, and all that it failed on. About 15 CPU minutes.

    python benchmarks/solver_agreement.py

The 1,000 are the test and validation cases of the paper's study and the shipped model's test cases,
filled up with the study's training cases. Where the drags differ, SU2 is started from the built-in
solver's flow. If it stays there, the equations agree, and SU2's own flow was either another steady
one or not fully converged. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import sys

import numpy as np
from common import DATA, ROOT, in_parallel, record

from omsurrogate import SU2, Builtin, SolveError
from omsurrogate.cfd.variables import COUNT
from omsurrogate.data.cases import Case
from omsurrogate.data.store import read_cases

CASES, CLOSE = 1000, 0.1  # the second is in counts
CONVERGED, AGREEING = 99.5, 99.0  # percent


def solve_again(case: Case) -> dict[str, object]:
    level = case.recipe.mesh
    row = {"case": f"{case.campaign} {case.index}", "mach": case.mach, "su2_failure": case.failure}
    try:
        ours = Builtin(mesh=level).solve(case.airfoil, case.flow)
    except SolveError as error:
        return row | {"failure": error.reason}
    row |= {"failure": None, "counts": ours.cd / COUNT, "separation": ours.separation}
    if case.failure:
        return row
    row["counts_apart"] = abs(ours.cd - case.cd) / COUNT
    if row["counts_apart"] > CLOSE:
        try:
            again = SU2(mesh=level).solve(ours.airfoil, ours.flow, ours)
            row["su2_from_ours_counts_apart"] = abs(ours.cd - again.cd) / COUNT
        except SolveError as error:
            row["su2_from_ours_failure"] = error.reason
    return row


def main() -> bool:
    study, shipped = (
        [
            case
            for case in read_cases(folder)
            if (case.recipe.program, case.physics) == ("su2", "rans")
        ]
        for folder in (ROOT / "benchmarks" / "study", DATA)
    )
    study.sort(key=lambda case: (case.split == "train", case.index))
    solved = [c for c in [c for c in shipped if c.split == "test"] + study if not c.failure][:CASES]
    # A folded mesh fails before any solver sees it.
    failed = [case for case in shipped + study if case.failure not in (None, "mesh")]
    rows = in_parallel(solve_again, solved + failed)
    apart = np.array([row.get("counts_apart", np.inf) for row in rows[: len(solved)]])
    figures = {
        "cases": len(solved),
        "su2_failures": len(failed),
        "su2_failures_solved": sum(not row["failure"] for row in rows[len(solved) :]),
        "converged_percent": 100 * np.mean([not row["failure"] for row in rows]),
        "within_a_tenth_percent": 100 * np.mean(apart <= CLOSE),
        "median_counts_apart": np.median(apart),
    }
    others = [row for row in rows if row["failure"] or row.get("counts_apart", 0) > CLOSE]
    record("solver_agreement", figures | {"others": others})
    return figures["converged_percent"] >= CONVERGED and np.mean(apart <= CLOSE) >= AGREEING / 100


if __name__ == "__main__":
    sys.exit(not main())
