"""A flow solver as an OpenMDAO component."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from omsurrogate.arrays import Named, Partials
from omsurrogate.cfd.builtin import Builtin
from omsurrogate.cfd.flow import Gradient, Solution
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.trim import at_given_lift, solve_given
from omsurrogate.cfd.variables import INPUTS, scalars
from omsurrogate.components.aero import AeroComponent
from omsurrogate.components.analytic import Evaluation
from omsurrogate.components.internals import needed_by_totals
from omsurrogate.errors import InputError


class RANSAero(AeroComponent):
    """Solves the flow. It has the variables of `SurrogateAero`, so either can stand for the other.

    The nodes are solved side by side on the machine's cores, and a failure raises `AnalysisError`.
    Partials cost one adjoint solve for each node and each output that the totals depend on, and
    with ``given="cl"`` one more for the lift. The uncertainties are 0, and ``domain_margin`` is 1.

    Options
    -------
    solver : Solver
        `Builtin()` by default. Give a `Ledger` to share one, or to store the solves.
    num_nodes, given, mach, alpha, cl, reynolds, transition, ncrit, airfoil, units
        As for `SurrogateAero`. Only the built-in solver takes a transition other than turbulent.

    Outputs
    -------
    cd_friction, cd_pressure, separation, xtr_upper, xtr_lower : (N,)
        Besides those of `SurrogateAero`. Only the built-in solver has their derivatives.
    cf : (N, 129)
        The skin friction at `CP_X`. It has no derivatives, and nor has ``cp``.

    Attributes
    ----------
    ledger : Ledger
        The solves so far, and their cost.
    solutions : list of Solution
        Those of the nodes, where the component last ran.
    """

    def initialize(self) -> None:
        super().initialize()
        self.options.declare("solver", default=Builtin(), recordable=False, desc="Solves the flow.")

    def setup(self) -> None:
        super().setup()
        solver = self.options["solver"]
        self.ledger = solver if isinstance(solver, Ledger) else Ledger(solver, warm=True)
        self.solutions: list[Solution] = []
        self.add_variables(self.ledger.outputs)
        self.check_solver(self.ledger)

    def varying_outputs(self) -> list[str]:
        return list(self.results)

    def outputs_to_differentiate(self) -> Sequence[str]:
        known = scalars(self.ledger.differentiable)
        known += ("alpha",) * ("cl" in known)
        needed = needed_by_totals(self, self.results)
        for name in set(needed or ()) - set(known):
            raise InputError(
                f"{self.msginfo}: {name} has no derivatives with {self.ledger.recipe}, so "
                "totals through it cannot be computed."
            )
        return [name for name in self.declared if name in known] if needed is None else needed

    def evaluate(self, inputs: Named) -> Evaluation:
        with self.as_analysis_error():
            self.check_conditions(inputs)
            flows = [self.flow_at(inputs, node) for node in range(self.node_count)]
            cases = zip(self.airfoils(inputs["coords"]), flows, strict=True)
            self.solutions = in_parallel(
                [partial(solve_given, self.ledger, *case) for case in cases]
            )
        values = {name: [one.value_of(name) for one in self.solutions] for name in self.results}
        return Evaluation(values, partial(self._adjoints, self.solutions))

    def _adjoints(self, solutions: list[Solution], of: Sequence[str]) -> Partials:
        lift_is_given = "cl" in self.conditions
        names = [name for name in of if name != "alpha"] + ["cl"] * lift_is_given
        # A node's adjoints follow one another, since they share a factorization.
        solves = [partial(self.ledger.gradient, one, name) for one in solutions for name in names]
        with self.as_analysis_error():
            gradients = in_parallel(solves)
        found = {name: _stacked(gradients[n :: len(names)]) for n, name in enumerate(names)}
        if not lift_is_given:
            return found
        found["alpha"] = {wrt: np.full_like(by, wrt == "alpha") for wrt, by in found["cl"].items()}
        return at_given_lift(found, of)


def _stacked(gradients: list[Gradient]) -> Named:
    return {
        wrt: np.array([getattr(one, wrt) for one in gradients]).reshape(len(gradients), 1, -1)
        for wrt in ("coords", *INPUTS)
    }
