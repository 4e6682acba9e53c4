"""omsurrogate's own methods, with their default options."""

from __future__ import annotations

from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.benchmark.task import Task
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import OmsurrogateError
from omsurrogate.optimization.case.solve import model_optimum
from omsurrogate.optimization.driver import VerifiedDriver
from omsurrogate.optimization.outcome import Check
from omsurrogate.surrogate.uncertainty import CAUTION


def surrogate(task: Task) -> Array:
    """The surrogate alone. The solver only trims its optimum to the lifts that are held."""
    found = model_optimum(task.problem, task.setting.baseline, task.setting.model, CAUTION)
    if found is None:
        raise OmsurrogateError("The surrogate has no optimum inside its domain.")
    airfoil, flows = found
    return task.trimmed(task.variables(airfoil, [flow.alpha for flow in flows]))


def verified(task: Task) -> Array:
    """VerifiedDriver."""
    setup = task.setting.assemble(partial(SurrogateAero, model=task.setting.model))

    def design() -> Array:
        return np.hstack(list(setup.driver.get_design_var_values().values()))

    def on_check(check: Check) -> None:
        if check.solutions:
            task.note(design())

    with TemporaryDirectory() as folder:
        solver = task.meter.solvers["rans"]
        setup.driver = VerifiedDriver(solver=solver, folder=folder, on_check=on_check)
        setup.options["work_dir"] = folder
        setup.setup().run_driver()
    return design()
