"""What `SurrogateAero` and `RANSAero` share: their variables, and the pattern of their partials."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Array, Named, take
from omsurrogate.cfd.flow import Flow, transition_inputs
from omsurrogate.cfd.solver import Solver, check_transition
from omsurrogate.cfd.transition import TURBULENT, USUAL_NCRIT, is_laminar
from omsurrogate.cfd.variables import COEFFICIENTS, INPUTS, inputs_given, outputs_given, scalars
from omsurrogate.components.internals import declare_partials_again, needed_by_totals
from omsurrogate.components.surface import SurfaceComponent
from omsurrogate.components.usage import Usage
from omsurrogate.errors import InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

MAX_NODES = 1_000_000
_USUALLY_USED = {*COEFFICIENTS, "alpha"}


class AeroComponent(SurfaceComponent):
    """The flow past a section, at one *node* or at many: each node is one flow condition.

    Attributes
    ----------
    node_count
        The option ``num_nodes``, or 1 without it.
    conditions
        The inputs other than ``coords``, by name.
    results
        The outputs that a solver or a model gives, by name.
    transitions
        The `transition_inputs` of the nodes, which is empty if all are turbulent.
    declared
        The outputs whose partials are declared in full: see `Usage`.
    """

    def initialize(self) -> None:
        super().initialize()
        declare = self.options.declare
        declare(
            "num_nodes",
            default=None,
            types=(int, np.integer),
            allow_none=True,
            lower=1,
            upper=MAX_NODES,
            desc="The number of flows. With it, every variable has a first axis for them.",
        )
        declare(
            "given",
            default="alpha",
            values=("alpha", "cl"),
            desc="Which of the two is an input. The other is an output.",
        )
        for name, variable in (INPUTS | inputs_given("cl")).items():
            declare(name, default=None, desc=f"Its first value; {variable.default:g} by default.")
        declare("transition", default=TURBULENT, desc="As in Flow. A list has one for each node.")
        declare("ncrit", default=USUAL_NCRIT, desc="As in Flow. A list has one for each node.")

    def add_variables(self, outputs: Sequence[str]) -> None:
        """Add the conditions and these outputs, with the uncertainties and the domain's margin."""
        count, given = self.options["num_nodes"], self.options["given"]
        self.node_count = int(count or 1)
        self.conditions, self.results = inputs_given(given), outputs_given(given, outputs)
        found = "alpha" if given == "cl" else "cl"
        if self.options[found] is not None:
            raise InputError(
                f"{self.msginfo}: with given={given!r}, {found} is an output. "
                f"Give a value of {given} instead, or set given={found!r}."
            )
        for name, condition in self.conditions.items():
            first = np.ravel(
                condition.default if self.options[name] is None else self.options[name]
            )
            if first.size not in (1, self.node_count):
                raise InputError(
                    f"{self.msginfo}: {name} has {first.size} values, for {self.node_count} nodes. "
                    "Give one value, or set num_nodes to their number."
                )
            values = np.full(self.node_count, first, dtype=float)
            self.add_input(name, values, units=condition.units, desc=condition.description)

        self.transitions = self._transitions()

        self._sizes = {name: result.size for name, result in self.results.items()}
        for name, result in self.results.items():
            shape = (self.node_count, *result.shape) if count else result.shape or (1,)
            self.add_output(name, np.zeros(shape), units=result.units, desc=result.description)
        extras = {
            f"{name}_uncertainty": "Half-width of a 90% interval" for name in scalars(outputs)
        }
        for name, meaning in (extras | {"domain_margin": "Positive in the model's domain"}).items():
            self.add_output(name, np.full(self.node_count, float(name not in extras)), desc=meaning)
            self._sizes[name] = 1
        self._usage, self._asked = Usage.watch(self), set(_USUALLY_USED)
        self.declared: list[str] = []

    def _transitions(self) -> Named:
        lists = []
        for option in ("transition", "ncrit"):
            given = self.options[option]
            is_pair = option == "transition" and isinstance(given, tuple)
            lists.append([given] if is_pair or np.isscalar(given) or given is None else list(given))
            if len(lists[-1]) not in (1, self.node_count):
                raise InputError(
                    f"{self.msginfo}: {option} lists {len(given)} values, for {self.node_count} "
                    'nodes. Give one for each. Write the trips of two surfaces as in "0.05,0.3".'
                )
        count = max(map(len, lists))
        each = zip(*(some * (count // len(some)) for some in lists), strict=True)
        inputs = transition_inputs([Flow(0.5, 0.0, 1e7, *pair) for pair in each])
        return {name: np.resize(values, self.node_count) for name, values in inputs.items()}

    def flow_at(self, inputs: Named, node: int) -> dict[str, float]:
        """A node's conditions and its transition, as `solve_given` takes them."""
        own = {name: inputs[name] for name in self.conditions} | self.transitions
        return {name: values.item(node) for name, values in own.items()}

    def check_solver(self, solver: Solver) -> None:
        """Raise `InputError` if it cannot solve the transition of some node."""
        if self.transitions:
            first = take(self.transitions, is_laminar(self.transitions).argmax())
            check_transition(solver, Flow.of(first | {"mach": 0.5, "alpha": 0, "reynolds": 1e7}))

    def varying_outputs(self) -> list[str]:
        """The outputs that depend on the inputs."""
        return list(self._sizes)

    def is_used(self, output: str) -> bool:
        """Whether an output is connected to an input, or is an objective or a constraint."""
        return f"{self.pathname}.{output}" in self._usage.in_model

    def use_outputs(self, names: set[str]) -> bool:
        """Give these outputs their partials from now on. Returns whether any lacked them."""
        self._asked |= names
        if not self.declared or names & set(self.varying_outputs()) <= set(self.declared):
            return False
        declare_partials_again(self)
        return True

    def setup_partials(self) -> None:
        shape, count = self.coords_shape(), self.node_count
        if shape[-1:] != (2,) or shape[:-2] not in [(), (count,)] or len(shape) < 2:
            raise InputError(
                f"{self.msginfo}: coords has the shape {shape}. Give (points, 2) for one section, "
                f"or ({count}, points, 2) for a section at each node."
            )
        self.declared = []
        for of in self.varying_outputs():
            if of not in self._asked and not self.is_used(of):
                # Left undeclared, OpenMDAO would take the output for a constant.
                self.declare_partials(of, "*", rows=[0], cols=[0])
                continue
            self.declared.append(of)
            for name in self.conditions:
                self.declare_partials(of, name, **_node_by_node(count, self._sizes[of], 1))
            own = _node_by_node(count, self._sizes[of], math.prod(shape[1:])) if shape[:-2] else {}
            self.declare_partials(of, "coords", **own)

    def outputs_to_differentiate(self) -> Sequence[str]:
        if self.under_complex_step:
            return self.varying_outputs()
        needed = needed_by_totals(self, self.varying_outputs())
        return self.declared if needed is None else needed

    def check_partials(self, *args: Any, **options: Any) -> Any:
        self.use_outputs(set(self.varying_outputs()))
        return super().check_partials(*args, **options)

    def airfoils(self, coords: Array) -> list[Airfoil]:
        """The section at each node. Raises `InputError` for points that are no airfoil."""
        if coords.ndim == 2:
            return [Airfoil(coords)] * self.node_count
        return [Airfoil(points) for points in coords]

    def check_conditions(self, inputs: Named) -> None:
        """Raise `InputError` if a node's flow is none that `Flow` takes."""
        for extreme in (np.min, np.max):
            Flow(**{name: float(extreme(inputs.get(name, 0))) for name in INPUTS})
        if not np.isfinite(inputs.get("cl", 0)).all():
            raise InputError("The given Cl is not a number.")

    def node_name(self, node: int) -> str:
        """The component's path, with the node's number if it has ``num_nodes``."""
        return f"{self.pathname}[{node}]" if self.options["num_nodes"] else self.pathname

    @contextmanager
    def as_analysis_error(self) -> Iterator[None]:
        """Bad inputs and failed solves become the error that OpenMDAO's drivers can step around."""
        try:
            yield
        except (InputError, SolveError) as error:
            raise om.AnalysisError(f"{self.msginfo}: {error}") from error


def _node_by_node(count: int, height: int, width: int) -> dict[str, np.ndarray]:
    """The entries of a Jacobian with one block for each node on its diagonal."""
    node, row, column = np.indices((count, height, width)).reshape(3, -1)
    return {"rows": node * height + row, "cols": node * width + column}
