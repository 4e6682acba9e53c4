"""The shipped model's errors on the test cases, by regime and beside NeuralFoil. Solves nothing.

pip install neuralfoil; python benchmarks/accuracy.py

It also draws docs/surrogate-errors.png.
"""

from __future__ import annotations

import aerosandbox
import numpy as np
from common import DATA, ROOT, record
from matplotlib.figure import Figure

from omsurrogate import load_model
from omsurrogate.arrays import Named
from omsurrogate.cfd.variables import COUNT, CP_X
from omsurrogate.data.cases import Case
from omsurrogate.data.store import read_cases
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.metrics import case_errors, evaluate
from omsurrogate.surrogate.model import Assessment

SEPARATED = 0.1  # of the chord
TRANSONIC = 0.65


def neuralfoil_drag(case: Case) -> float:
    """With AeroSandbox's compressibility model, and the boundary layer tripped at the nose."""
    airfoil = aerosandbox.Airfoil(coordinates=np.column_stack([case.x, case.y]))
    found = airfoil.get_aero_from_neuralfoil(
        case.alpha, case.reynolds, case.mach, xtr_upper=0.01, xtr_lower=0.01, model_size="xlarge"
    )
    return float(np.ravel(found["CD"])[0])


def draw(truth: Named, found: Assessment, mach: np.ndarray) -> None:
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    units = {"cl": ("Cl", 1), "cd": ("Cd, counts", COUNT), "cm": ("Cm", 1)}
    for axes, (name, (label, unit)) in zip(top, units.items(), strict=True):
        solved, spread = truth[name] / unit, found.values[f"{name}_uncertainty"] / unit
        error = found.values[name] / unit - solved
        axes.vlines(solved, error - spread, error + spread, color="0.8", linewidth=0.6)
        dots = axes.scatter(solved, error, 9, mach, zorder=2)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(xlabel=f"SU2's {label}", ylabel="Error, with its 90% interval" * (name == "cl"))
    figure.colorbar(dots, ax=top, label="Mach")
    order = case_errors(found.values["cp"], truth["cp"]).argsort()
    for axes, (title, share) in zip(
        bottom, {"Best": 0, "Median": 0.5, "Worst": 1}.items(), strict=True
    ):
        row = order[round(share * (len(order) - 1))]
        axes.plot(CP_X, truth["cp"][row], color="black", linewidth=1, label="SU2")
        axes.plot(CP_X, found.values["cp"][row], color="C3", linewidth=1, label="Model")
        axes.set(title=f"{title} Cp: Mach {mach[row]:.2f}", xlabel="x/c")
        axes.invert_yaxis()
    bottom[0].legend()
    figure.savefig(ROOT / "docs" / "surrogate-errors.png", dpi=90)


def main() -> None:
    model = load_model()
    cases = [case for case in read_cases(DATA / "rans-test") if not case.failure]
    examples = Examples.select(cases, "rans", "test")
    mach, separation = np.array([(case.mach, case.separation) for case in cases]).T
    attached, fast = separation < SEPARATED, mach >= TRANSONIC
    regimes = {
        "all": np.full(len(cases), True),
        "attached, below Mach 0.65": attached & ~fast,
        "attached, Mach 0.65 and above": attached & fast,
        "separated": ~attached,
    }
    results = {name: evaluate(model, examples[rows]) for name, rows in regimes.items()}

    theirs = np.array([neuralfoil_drag(case) - case.cd for case in cases])[fast]
    results["Mach 0.65 and above"] = {
        "cases": int(fast.sum()),
        "cd_median_counts": evaluate(model, examples[fast])["cd_median_counts"],
        "neuralfoil_cd_median_counts": np.median(np.abs(theirs)) / COUNT,
    }
    record("accuracy", results)
    draw(examples.outputs, model.assess(examples.inputs), mach)


if __name__ == "__main__":
    main()
