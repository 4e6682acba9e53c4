"""Solve each of the suite's verified optima on the fine mesh, at the same lifts.

A shape that exploited the standard mesh would lose its gain there. Run `suite.py` first, so that
the optimizations are replayed from their stored solves.
"""

from common import ROOT, record
from suite import PROBLEMS

from omsurrogate import Builtin, load_model
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.variables import COUNT
from omsurrogate.optimization.case import solve
from omsurrogate.optimization.case.case_file import read_case


def check(name: str) -> dict[str, object]:
    folder, model = ROOT / "build" / "suite-standard" / name, load_model()
    standard, fine = (Ledger(Builtin(mesh=mesh), folder=folder) for mesh in ("standard", "fine"))
    result = solve.solve_verified(read_case(PROBLEMS[name]), model, standard)
    checked = solve.check_on_fine_mesh(result, model, fine).fine
    return {
        "standard_counts": result.mean(result.optimum, "cd") / COUNT,
        "fine_counts": checked.failure or result.mean(checked.points, "cd") / COUNT,
    }


if __name__ == "__main__":
    record("fine_check", {name: check(name) for name in PROBLEMS})
