"""Solve `VerifiedDriver`'s least drags of the suite on the fine mesh, at the same lifts.

A shape that exploited the standard mesh would lose its gain there. The designs are those of
results/suite/benchmark.json.
"""

from common import RESULTS, record

from omsurrogate import Builtin, load_model
from omsurrogate.benchmark import Task
from omsurrogate.benchmark.results import Results
from omsurrogate.benchmark.task import FIDELITIES, Setting
from omsurrogate.cfd.variables import COUNT
from omsurrogate.optimization.case.flows import analyses

PROBLEMS = ("adodg2", "naca0012", "multipoint", "subsonic")


def check(name: str, results: Results) -> dict[str, float]:
    solvers = {fidelity: Builtin(*kind) for fidelity, kind in FIDELITIES.items()}
    task, trial = Task(Setting.of(name, load_model(), solvers), 1), results.find(name, "verified")
    airfoil = task.surrogate.airfoil(trial.x)
    fine = analyses(task.problem, airfoil, load_model(), Builtin(mesh="fine"))
    return {
        "standard_counts": trial.result.objective / COUNT,
        "fine_counts": task.problem.figure(fine) / COUNT,
    }


if __name__ == "__main__":
    stored = Results.read(RESULTS / "suite" / "benchmark.json")
    record("fine_check", {name: check(name, stored) for name in PROBLEMS})
