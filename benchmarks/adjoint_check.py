"""SU2's adjoint gradients beside central differences, on the standard mesh. About 8 CPU minutes.

python benchmarks/adjoint_check.py
"""

from __future__ import annotations

import numpy as np
from common import in_parallel, record

from omsurrogate import SU2, Airfoil, Flow
from omsurrogate.cfd.su2 import recipe
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.geometry.ffd import FFD

AIRFOIL, FLOW = Airfoil.load("rae2822"), Flow(0.73, 2.79, 6.5e6)
CAGE = FFD.around(AIRFOIL.coords)
# The 14 control points, then Mach, alpha and the logarithm of the Reynolds number. Each step
# moves the shock by a small part of a cell: the forces ripple slightly as it crosses one.
STEPS = np.array([3e-4] * CAGE.size + [1e-4, 0.01, 0.05])


def case(change: np.ndarray) -> tuple[Airfoil, Flow]:
    mach, alpha, log_reynolds = change[CAGE.size :]
    flow = Flow(FLOW.mach + mach, FLOW.alpha + alpha, FLOW.reynolds * np.exp(log_reynolds))
    return Airfoil(CAGE.deform(change[: CAGE.size])), flow


def main() -> None:
    # A difference magnifies what is left of the iteration's error, so converge 20 times further.
    recipe.SETTLING_STEP["rans"] /= 20
    solver = SU2()
    base = solver.solve(AIRFOIL, FLOW)
    gradients = in_parallel(lambda of: solver.gradient(base, of), COEFFICIENTS)
    changes = [sign * step for step in np.diag(STEPS) for sign in (1, -1)]
    moved = in_parallel(lambda change: solver.solve(*case(change), base), changes)

    results: dict[str, object] = {}
    for of, gradient in zip(COEFFICIENTS, gradients, strict=True):
        values = np.array([getattr(solution, of) for solution in moved])
        differences = (values[::2] - values[1::2]) / (2 * STEPS)
        by_flow = [gradient.mach, gradient.alpha, gradient.reynolds * FLOW.reynolds]
        adjoint = np.append(gradient.coords[:, 1] @ CAGE.basis, by_flow)
        parts = {"shape": slice(CAGE.size), "flow": slice(CAGE.size, None)}
        results[of] = {
            f"{name}_error_percent": 100
            * np.linalg.norm((adjoint - differences)[part])
            / np.linalg.norm(differences[part])
            for name, part in parts.items()
        } | {
            "adjoint_by_mach_alpha_log_reynolds": by_flow,
            "differences_by_mach_alpha_log_reynolds": differences[CAGE.size :].tolist(),
            "cpu_seconds_over_flow": gradient.cpu_seconds / base.cpu_seconds,
        }
    record("adjoint_check", results)


if __name__ == "__main__":
    main()
