"""Evaluate designs with the real solver, and keep the model's surrogates corrected by it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from omsurrogate.arrays import Array, Named
from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Weights
from omsurrogate.cfd.trim import LIFT_TOLERANCE, solve_given
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.optimization.correction import Correction
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.observation import Observation

COUPLING_TOLERANCE = 2e-4  # degrees of position between what was solved and what the model has
MAX_COUPLING_PASSES = 8
SUBCRITICAL = 0.9  # of the sonic suction: a flow with less is taken to have one solution
_STEP = 1e-6  # of a design variable, in a finite difference
Observed = dict[Correction, list[Observation]]


@dataclass(frozen=True, eq=False)
class Point:
    """A design that the solver has evaluated.

    Attributes
    ----------
    x, responses
        In the driver's scaling.
    objective
        In the user's units.
    observed
        For each component's correction, an `Observation` of each node that was solved.
    """

    x: Array
    responses: Array
    objective: float
    observed: Observed

    @property
    def observations(self) -> list[Observation]:
        return [one for some in self.observed.values() for one in some]

    @property
    def solutions(self) -> dict[str, Solution]:
        """By the name of each node."""
        return {
            correction.aero.node_name(one.node): one.solution
            for correction, some in self.observed.items()
            for one in some
        }

    @property
    def is_complete(self) -> bool:
        """Whether every node was solved. If not, its responses are partly predicted."""
        return all(len(some) == c.aero.node_count for c, some in self.observed.items())

    @property
    def is_subsonic(self) -> bool:
        """Whether each flow is so on all of its wall."""
        solutions = (one.solution for one in self.observations)
        return all(one.cp.min() > sonic_cp(one.flow.mach) for one in solutions)

    @property
    def margin(self) -> float:
        """The least of the nodes' margins to the edges of their models' domains."""
        return min(one.margin for one in self.observations)

    @property
    def shifts(self) -> Array:
        """Takes a step in ``x`` to the change in position, as a root mean square over the nodes."""
        each = [one.reach.shifts for one in self.observations if one.reach]
        return np.asarray(np.vstack(each) / len(each) ** 0.5)


class Verifier:
    """Stands between the design, the corrections of its surrogates, and the solver."""

    def __init__(self, design: Design, corrections: Sequence[Correction], ledger: Ledger) -> None:
        self._design, self._corrections, self._ledger = design, corrections, ledger
        self._known_effects: dict[Point, list[Named]] = {}
        for correction in corrections:
            correction.aero.check_solver(ledger)

    @property
    def flows(self) -> int:
        """The flow solves that one check takes."""
        return sum(len(correction.nodes) for correction in self._corrections)

    @property
    def unsolved(self) -> int:
        """The nodes that a check leaves to their representatives."""
        return sum(correction.aero.node_count for correction in self._corrections) - self.flows

    def choose_nodes(self) -> None:
        """Choose the representatives of any component with many nodes, at the first design."""
        self._design.evaluate(self._design.start)
        for correction in self._corrections:
            correction.choose_nodes()

    @contextmanager
    def all_nodes_from(self, point: Point) -> Iterator[None]:
        """Have checks solve every node from now on, unless this block fails."""
        self.return_to(point)
        chosen = [correction.representatives for correction in self._corrections]
        for correction in self._corrections:
            correction.representatives = None
        try:
            yield
        except BaseException:
            for correction, own in zip(self._corrections, chosen, strict=True):
                correction.representatives = own
            raise

    @property
    def has_cheap_adjoints(self) -> bool:
        return self._ledger.has_cheap_adjoints

    def margin(self) -> float:
        """As `Point.margin`, where the model last ran."""
        return float(min(c.aero.get_val("domain_margin").min() for c in self._corrections))

    def verify(self, x: Array, near: Point | None = None) -> Point:
        """Solve the flows of ``x``, and run the model with the solver's values.

        In a coupled model those values change the flows' inputs, so this repeats until they hold.
        Flows start from those of ``near`` where that cannot change the answer. Any that ``near``
        has at this very design are kept.
        """
        self._design.evaluate(x)
        earlier = near.observed if near else {}
        kept = _settled(earlier) if near and np.array_equal(near.x, x) else {}
        for _ in range(MAX_COUPLING_PASSES):
            observed = self._solve_nodes(kept, earlier)
            responses = self._anchor(x, observed)
            if (kept := _settled(observed)) == observed:
                with self._design.recorded():
                    return Point(x, responses, self._design.objective(), observed)
        detail = "the coupled model did not settle on the solver's values."
        raise SolveError(Failure.NOT_CONVERGED, detail)

    def forget(self, point: Point) -> None:
        """Leave the solves of ``point`` out of the corrections."""
        for correction, observations in point.observed.items():
            correction.forget(observations)

    def return_to(self, point: Point) -> None:
        """Leave the model at ``point``, holding the solver's values."""
        self._anchor(point.x, point.observed)

    def finish_at(self, point: Point) -> None:
        """Leave the model at ``point`` as the run's result, and record it."""
        with self._design.recorded():
            self.return_to(point)
        for correction in self._corrections:
            correction.finish()

    def learn_moves(self, point: Point) -> None:
        """Find how the design's variables move each node at ``point``. It takes no solve."""
        self.return_to(point)
        for correction, moves in self._input_derivatives(point.x).items():
            correction.add_moves(point.observed[correction], moves)

    def adjoints_for(
        self, point: Point, multipliers: Array | None, fewest: bool = False
    ) -> list[tuple[Solution, Weights]]:
        """The adjoints that are worth solving at ``point``.

        Outside the model's domain, or with no ``multipliers``, each output that some response
        depends on gets its own. So it does where adjoints are cheap, unless the ``fewest`` are
        wanted. Otherwise the network's slopes follow the constraints well enough, and one adjoint
        of the Lagrangian shows where the optimum is.
        """
        known, wanted = self._ledger.differentiable, []
        for one, effects in zip(point.observations, self._effects(point), strict=True):
            used = {name: effect for name, effect in effects.items() if effect.any()}
            if multipliers is None or one.margin < 0 or (self.has_cheap_adjoints and not fewest):
                names = ["cl"] * bool(used and "cl" in one.conditions) + list(used)
                wanted += [(one.solution, {name: 1.0}) for name in names if name in known]
            elif weights := _of_lagrangian(one, used, multipliers, known):
                wanted.append((one.solution, weights))
        return wanted

    def learn_slopes(self, point: Point, wanted: list[tuple[Solution, Weights]]) -> None:
        """Add the adjoints that converge. Without one, values and older slopes have to do."""
        with suppress(SolveError):
            in_parallel([partial(self._ledger.gradient, *pair) for pair in wanted])
        for one in point.observations:
            known = self._ledger.known_gradients(one.solution)
            one.gradients = [pair for pair in known if pair[0].keys() <= {*one.outputs, "cl"}]

    def depends_on_flow(self, point: Point) -> np.ndarray:
        """For each response, whether some output of a flow changes it."""
        each = [effect for effects in self._effects(point) for effect in effects.values()]
        return np.asarray(np.any(each, axis=0))

    def drag_share(self, point: Point) -> float:
        """The objective's change, to first order, if the drag of every flow were to double.

        It is the sum of |Cd d(objective)/dCd| over the nodes, in the driver's scaling.
        """
        pairs = zip(point.observations, self._effects(point), strict=True)
        return float(sum(abs(one.solution.cd * effects["cd"][0]) for one, effects in pairs))

    def _solve_nodes(self, kept: Observed, earlier: Observed) -> Observed:
        """Those of all the components, side by side, at their present inputs."""
        inputs = {correction: correction.inputs() for correction in self._corrections}
        solves = {
            c: self._solves(c, own, kept.get(c, []), earlier.get(c, []))
            for c, own in inputs.items()
        }
        solutions = iter(in_parallel([job for jobs in solves.values() for job in jobs.values()]))
        found = {
            c: c.observe(inputs[c], {node: next(solutions) for node in jobs})
            for c, jobs in solves.items()
        }
        return {
            c: sorted(kept.get(c, []) + new, key=attrgetter("node")) for c, new in found.items()
        }

    def _solves(
        self, of: Correction, inputs: Named, kept: list[Observation], earlier: list[Observation]
    ) -> dict[int, Callable[[], Solution]]:
        """The solve of each node that is not ``kept``."""
        aero, solves = of.aero, dict[int, Callable[[], Solution]]()
        try:
            airfoils = aero.airfoils(inputs["coords"])
        except InputError as error:
            raise SolveError(Failure.MESH, str(error)) from error
        alphas, margins = aero.get_val("alpha"), aero.get_val("domain_margin")
        suctions = aero.get_val("cp").reshape(len(airfoils), -1).min(axis=1)
        before = {one.node: one for one in earlier}
        for node in sorted({*of.nodes} - {one.node for one in kept}):
            conditions = aero.flow_at(inputs, node)
            guess = start = None
            if margins[node] >= 0:
                guess = alphas.item(node)
                if node in before:
                    start = _safe_start(before[node], conditions["mach"], suctions[node])
            solves[node] = partial(
                solve_given, self._ledger, airfoils[node], conditions, guess, start
            )
        return solves

    def _anchor(self, x: Array, observed: Observed) -> Array:
        for correction, observations in observed.items():
            correction.anchor(observations)
        return self._design.evaluate(x)

    def _input_derivatives(self, x: Array) -> dict[Correction, Named]:
        """How each surrogate's inputs follow ``x``, by differences that stay inside the bounds."""
        design, inputs = self._design, {c: c.inputs() for c in self._corrections}
        steps = _STEP * np.minimum(design.x_upper - design.x_lower, np.maximum(np.abs(x), 1))
        steps = np.where(x + steps > design.x_upper, -steps, steps)
        moves = {
            correction: {name: np.zeros((*value.shape, len(x))) for name, value in own.items()}
            for correction, own in inputs.items()
        }
        for index in np.flatnonzero(steps):
            design.evaluate(x + steps * (np.arange(len(x)) == index))
            for correction, before in inputs.items():
                for name, value in correction.inputs().items():
                    moves[correction][name][..., index] = (value - before[name]) / steps[index]
        return moves

    def _effects(self, point: Point) -> list[Named]:
        """For each node, the responses' derivatives by each of its modelled outputs."""
        if point not in self._known_effects:
            unchanged = self._anchor(point.x, point.observed)
            self._known_effects[point] = [
                {name: self._effect(point.x, unchanged, c, node, name) for name in c.modelled}
                for c in self._corrections
                for node in c.nodes
            ]
        return self._known_effects[point]

    def _effect(self, x: Array, unchanged: Array, of: Correction, node: int, name: str) -> Array:
        if not of.aero.is_used(name):
            return np.zeros_like(unchanged)
        size = of.modelled[name].scale / 10
        with of.nudged(node, name, size):
            nudged = self._design.evaluate(x)
        changed = ~np.isclose(nudged, unchanged, rtol=1e-13, atol=0)
        return np.asarray(changed * (nudged - unchanged) / size)


def _of_lagrangian(
    node: Observation, effects: Named, multipliers: Array, known: Sequence[str]
) -> Weights:
    """The Lagrangian's weight on each of a node's outputs, the greatest of them being 1.

    With a given lift, Cl gets the weight that makes the sum stationary in alpha on the network.
    """
    weights = {name: float(effect @ multipliers) for name, effect in effects.items()}
    if "cl" in node.conditions and node.reach:
        weights["cl"] = -sum(w * node.reach.per_lift[name] for name, w in weights.items())
    weights = {name: weight for name, weight in weights.items() if weight and name in known}
    greatest = max(map(abs, weights.values()), default=1.0)
    return {name: round(weight / greatest, 6) for name, weight in weights.items()}


def _settled(observed: Observed) -> Observed:
    """Those whose nodes' present inputs are still the ones that were solved."""
    settled = {}
    for correction, some in observed.items():
        now = correction.positions()
        # A given lift is itself solved for only to a tolerance.
        lift = correction.aero.conditions.get("cl")
        allowed = COUPLING_TOLERANCE + (lift.degrees * LIFT_TOLERANCE if lift else 0)
        settled[correction] = [
            o for o in some if np.linalg.norm(now[o.node] - o.position) <= allowed
        ]
    return settled


def _safe_start(earlier: Observation, mach: float, least_cp: float) -> Solution | None:
    """The earlier flow, if it is attached, and neither it nor the predicted one has a shock."""
    solution = earlier.solution
    shockless = min(solution.cp.min(), least_cp) > SUBCRITICAL * sonic_cp(mach)
    return solution if solution.flow.mach == mach and solution.is_attached and shockless else None
