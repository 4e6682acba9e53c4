"""The method to beat: SLSQP on the solver's own adjoints, with warm starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import openmdao.api as om
from openmdao.core.driver import Driver
from scipy.optimize import minimize

from omsurrogate.optimization.design import Design

FAILED = 1e3  # the scaled objective of a design that cannot be solved, so that SLSQP steps back
TOLERANCE = 1e-4  # of the scaled objective


class Scaling(NamedTuple):
    """The drag, in counts, that SLSQP sees as 1, and the most that a scaled variable may step."""

    unit: float
    step_limit: float


class DirectDriver(Driver):
    """As `ScipyOptimizeDriver` with SLSQP, save that a failed solve shortens the step.

    So does a step that moves a scaled variable by more than ``step_limit``, which is not solved.
    ``on_design`` is called after each design is solved. The run ends when it returns False.
    """

    def __init__(self, on_design: Callable[[], bool], step_limit: float) -> None:
        super().__init__()
        self.supports["optimization"] = self.supports["gradients"] = True
        self._on_design, self._step_limit = on_design, step_limit

    def run(self) -> bool:
        design, known = Design(self), {}
        last = design.start.copy()
        failed = np.append(FAILED, np.zeros(len(design.lower)))
        fixed = design.lower == design.upper
        above, below = ~fixed & np.isfinite(design.lower), ~fixed & np.isfinite(design.upper)
        rows = np.eye(len(fixed) + 1)[1:]
        kinds = {
            "eq": (rows[fixed], design.lower[fixed]),
            "ineq": (
                np.vstack([rows[above], -rows[below]]),
                np.append(design.lower[above], -design.upper[below]),
            ),
        }

        def values(x: np.ndarray) -> np.ndarray:
            if x.tobytes() not in known:
                if np.abs(x - last).max() > self._step_limit:
                    return failed
                try:
                    known[x.tobytes()] = design.evaluate(x)
                except om.AnalysisError:
                    known[x.tobytes()] = failed
                else:
                    if not self._on_design():
                        raise StopIteration
            return known[x.tobytes()]

        def slopes(x: np.ndarray) -> np.ndarray:
            last[:] = x
            design.evaluate(x)  # the ledger repeats neither this solve nor its adjoints
            return design.jacobian()

        constraints = [
            {
                "type": kind,
                "fun": lambda x, picks=picks, ends=ends: picks @ values(x) - ends,
                "jac": lambda x, picks=picks: picks @ slopes(x),
            }
            for kind, (picks, ends) in kinds.items()
        ]
        try:
            found = minimize(
                lambda x: values(x)[0],
                design.start,
                jac=lambda x: slopes(x)[0],
                method="SLSQP",
                bounds=list(zip(design.x_lower, design.x_upper, strict=True)),
                constraints=constraints,
                options={"maxiter": 1000, "ftol": TOLERANCE},
            )
        except (StopIteration, om.AnalysisError):
            return True
        return not found.success
