"""The built-in solver: flows, target lifts and adjoints on omsurrogate's own mesh."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

import torch

from omsurrogate.cfd.builtin.adjoint import Adjoint
from omsurrogate.cfd.builtin.equations import Iterate
from omsurrogate.cfd.builtin.levels import Levels, Steady
from omsurrogate.cfd.builtin.newton import FINAL
from omsurrogate.cfd.builtin.run import Run, running
from omsurrogate.cfd.builtin.stall import Branch
from omsurrogate.cfd.builtin.transition import TransitionalEquations
from omsurrogate.cfd.flow import ATTACHED, UNSTEADY, Flow, Gradient, Solution
from omsurrogate.cfd.meshed import MeshedSolver, Motion
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import Sum, check_transition, weights_of
from omsurrogate.cfd.transition import x_of
from omsurrogate.cfd.variables import scalars
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.errors import Failure, InputError
from omsurrogate.geometry.airfoil import Airfoil

NEAR_ALPHA, NEAR_MACH = 2.0, 0.05  # from a start farther off, a cold solve is as quick
WARM_STEPS = 8


@dataclass(frozen=True)
class Builtin(MeshedSolver):
    """Solves the same discrete equations as `SU2`, in this process and on one core.

    Parameters
    ----------
    physics
        ``"rans"`` (Spalart-Allmaras, with each flow's ``transition``) or ``"euler"``.
    mesh
        ``"coarse"``, ``"standard"`` or ``"fine"``.
    timeout
        The seconds after which one solve counts as failed. The first solve on a machine also
        compiles the solver within this time.
    """

    differentiable = (*scalars(), "cp")
    has_cheap_adjoints = True

    @property
    def has_transition(self) -> bool:
        """Whether it takes flows that are not turbulent throughout."""
        return self.physics == "rans"

    @property
    def recipe(self) -> Recipe:
        """The name of its equations and mesh, such as ``builtin-rans-standard-v1``."""
        return Recipe.of("builtin", self.physics, self.mesh)

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """Solve the flow at a given alpha.

        Parameters
        ----------
        airfoil
            The section, at any scale and pitch.
        flow
            The Mach number, alpha in degrees from the points' x axis, and the Reynolds number.
        start
            An earlier solution, to start from. It is used only where it cannot change the answer:
            if it is near, on the same mesh, and both flows are turbulent, attached and subsonic
            everywhere. Other flows may have two solutions.

        Returns
        -------
        Solution
            With every output, as coefficients on the section's chord.

        Raises
        ------
        SolveError
            If the mesh folds, or the flow does not converge within ``timeout``.
        """
        return self._solve(airfoil, flow, None, start)

    def solve_at_lift(self, airfoil: Airfoil, guess: Flow, cl: float) -> Solution:
        """Solve for the flow and its alpha together, at a given lift. `trim` calls this.

        Parameters
        ----------
        airfoil
            The section, at any scale and pitch.
        guess
            The Mach and Reynolds numbers, and the alpha in degrees to start from.
        cl
            The lift coefficient to reach.

        Returns
        -------
        Solution
            Its ``flow`` has the alpha that was found.

        Raises
        ------
        SolveError
            As `solve` does. For a lift past stall, its reason is ``lift`` and it names the greatest
            lift found.
        """
        return self._solve(airfoil, guess, cl, None)

    def gradient(self, solution: Solution, of: Sum) -> Gradient:
        """Solve the adjoint, for the exact derivatives of an output or of a sum of outputs.

        Further calls for the same solution share the Jacobians and the factorization of the first.

        Parameters
        ----------
        solution
            A flow that was solved with this physics and mesh.
        of
            An output's name, weights by name, or three weights for Cl, Cd and Cm.
            The names are ``cl``, ``cd``, ``cm``, ``cd_friction``, ``cd_pressure``, ``separation``,
            ``xtr_upper``, ``xtr_lower``, and ``cp`` with a weight for each of `CP_X`.

        Returns
        -------
        Gradient
            Of that output or weighted sum, by the points, Mach, alpha (per degree) and Reynolds.

        Raises
        ------
        SolveError
            If the adjoint does not converge within ``timeout``.
        """
        weights, flow = weights_of(of, self.differentiable), solution.flow
        with running(self.timeout) as run, torch.enable_grad():
            shared = _latest.shared = _in_use.setdefault((self, solution), _Shared())
            with run.holding(shared.lock):
                if shared.adjoint is None:
                    levels = self._levels(solution.airfoil, flow, run)
                    at = levels.polished(self._iterate(solution, levels))
                    shared.adjoint = Adjoint(levels.final, at, run)
                    shared.motion = self._motion(solution.airfoil.section, flow.reynolds)
            assert shared.motion is not None
            slopes = shared.adjoint.differentiate(weights, run)
            with run.holding(shared.lock):
                found = shared.motion.gradient(*slopes)
            return replace(found, cpu_seconds=run.cpu_seconds)

    def drag_error(self, solution: Solution) -> float | None:
        """Estimate the mesh's error in drag, by extrapolation from the next coarser mesh.

        Parameters
        ----------
        solution
            A flow that this solver, or `SU2`, solved with this physics and mesh.

        Returns
        -------
        float or None
            This mesh's Cd minus that of a very fine mesh at the same lift, as a coefficient and not
            in counts. It is None if the coarser mesh cannot reach the lift.
        """
        with running(self.timeout) as run:
            levels = self._levels(solution.airfoil, solution.flow, run)
            return levels.drag_error(self._iterate(solution, levels))

    def _solve(
        self, airfoil: Airfoil, flow: Flow, cl: float | None, start: Solution | None
    ) -> Solution:
        _latest.shared = None
        with running(self.timeout) as run:
            levels, pitch = self._levels(airfoil, flow, run), airfoil.section.pitch
            case = self.recipe, airfoil.coords.tobytes(), replace(flow, alpha=0)
            branch, alpha = Branch(levels, case), flow.alpha + pitch
            if cl is None:
                found = (start and self._warm(levels, alpha, start)) or branch.at_alpha(alpha)
            else:
                found = branch.at_lift(alpha, cl)
            if found is None:
                wanted = "steady flow" if cl is None else f"steady flow with Cl {cl:g}"
                raise run.failure(
                    Failure.NOT_CONVERGED, f"No {wanted} in {run.steps} steps. {UNSTEADY}"
                )
            final = levels.final
            flow = flow if cl is None else replace(flow, alpha=found.alpha - pitch)
            lift, drag, moment = (value.item() for value in final.loads(found)[:3])
            state, cost = final.field_of(found.state), (run.steps, run.cpu_seconds)
            solution = self._solution(airfoil, flow, final.mesh, (lift, drag, moment), state, *cost)
            if not isinstance(final, TransitionalEquations):
                return solution
            upper, lower = x_of(final.onsets(found)).tolist()
            return replace(solution, xtr_upper=upper, xtr_lower=lower)

    def _warm(self, levels: Levels, alpha: float, start: Solution) -> Steady | None:
        final = levels.final
        is_near = (
            levels.flow.is_turbulent
            and start.flow.is_turbulent
            and abs(start.flow.alpha + start.airfoil.section.pitch - alpha) <= NEAR_ALPHA
            and abs(start.flow.mach - levels.mach) <= NEAR_MACH
        )
        if not (is_near and start.state.shape == final.field_shape):
            return None
        if not (start.is_attached and start.cp.min() > sonic_cp(max(start.flow.mach, levels.mach))):
            return None
        state = final.state_of(start.state, start.flow)
        found = levels.warm(Iterate(state, alpha), goal=FINAL._replace(most_steps=WARM_STEPS))
        if found is None or found.separation > ATTACHED:
            return None
        return found if final.loads(found).cp.min().item() > sonic_cp(levels.mach) else None

    def _levels(self, airfoil: Airfoil, flow: Flow, run: Run) -> Levels:
        check_transition(self, flow)
        return Levels(airfoil.section, self.physics, self.mesh, flow, run)

    def _iterate(self, solution: Solution, levels: Levels) -> Iterate:
        if solution.state.shape != levels.final.field_shape:
            raise InputError(
                f"This solution is not on the mesh of {self.recipe}. Solve its flow with that."
            )
        state = levels.final.state_of(solution.state, solution.flow)
        return Iterate(state, solution.flow.alpha + levels.section.pitch)


@dataclass
class _Shared:
    """The adjoint of one solution. It is large, so each thread keeps only its `_latest`."""

    adjoint: Adjoint | None = None
    motion: Motion | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


_latest = threading.local()
_in_use: WeakValueDictionary[tuple[Builtin, Solution], _Shared] = WeakValueDictionary()
