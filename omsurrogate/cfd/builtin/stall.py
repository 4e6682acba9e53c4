"""Which flow is the answer near stall, where an attached and a stalled one can both be steady.

The answer is the flow that a slow rise of alpha reaches. A cold start gives it unless the flow is
largely separated at low speed. Otherwise the flow is followed up from the highest attached one, in
steps that end on whole degrees from the chord. Those flows are remembered, so that a polar solves
each once. The path to an alpha is fixed, so nothing depends on what was asked before.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from scipy.optimize import brentq

from omsurrogate.cfd.builtin.equations import Iterate
from omsurrogate.cfd.builtin.levels import Levels, Steady
from omsurrogate.cfd.builtin.newton import FINAL
from omsurrogate.cfd.flow import LARGELY_SEPARATED
from omsurrogate.cfd.trim import LIFT_TOLERANCE, lift_slope, past_stall
from omsurrogate.errors import Failure

LOW_SPEED = 0.5  # the Mach number up to which stall has two branches; above it, shocks set it
HIGHEST_FOOT = 20  # degrees: no flow is attached above this
SHORTEST_STEP = 0.125  # degrees, in the search for the greatest lift
STEP_GOAL = FINAL._replace(most_steps=40)


@dataclass
class _Memory:
    """The flows at whole degrees, by how they were found. None marks one that was not."""

    flows: dict[tuple[str, float], Steady | None] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=4)
def _memory_of(case: object) -> _Memory:
    return _Memory()


def forget_flows() -> None:
    """Drop the remembered flows. That changes no result, only what the next solves cost."""
    _memory_of.cache_clear()


class Branch:
    """The flows of one `Levels` at all alphas. ``case`` is equal only for the same flows."""

    def __init__(self, levels: Levels, case: object) -> None:
        self._levels, self._case = levels, case
        self._is_slow = levels.mach < LOW_SPEED

    def at_alpha(self, alpha: float) -> Steady | None:
        """Past the end of the branch it is a stalled flow, if a cold start finds one."""
        found = self._on_branch(alpha)
        return self._levels.cold(alpha) if found is None and self._is_slow else found

    def at_lift(self, guess: float, cl: float) -> Steady | None:
        """Raises `SolveError` if the lift is past the greatest, or the least, of the branch."""
        return self._trusted_cold(guess, cl) or self._climb_to(cl)

    def _trusted_cold(self, alpha: float, cl: float | None = None) -> Steady | None:
        if not self._is_slow:
            return self._levels.cold(alpha, cl)
        found = self._levels.cold(alpha, cl, most_separation=1.5 * LARGELY_SEPARATED)
        return found if found and found.separation <= LARGELY_SEPARATED else None

    def _on_branch(self, alpha: float) -> Steady | None:
        return self._trusted_cold(alpha) or self._stepped_to(alpha)

    def _stepped_to(self, alpha: float) -> Steady | None:
        way = 1 if alpha >= 0 else -1
        below = max(math.ceil(abs(alpha)) - 1, 0)
        # At speed a cold start fails only slowly, so just a few are tried.
        lowest = 0 if self._is_slow else max(below - 2, 0)
        at = self._foot(way, min(below, HIGHEST_FOOT), lowest, lambda flow: True)
        while at and abs(at.alpha) < below:
            at = self._next(at, way)
        if at is None:
            return None
        return self._next(at, way) if alpha == at.alpha + way else self._step(at, alpha)

    def _foot(
        self, way: int, highest: int, lowest: int, suits: Callable[[Steady], bool]
    ) -> Steady | None:
        """The highest whole degree whose cold flow is trusted, and ``suits``."""
        for degrees in range(highest, lowest - 1, -1):
            alpha = float(way * degrees)
            solve = self._trusted_cold if degrees else self._levels.cold
            found = self._remembered("cold", alpha, solve)
            if found and (suits(found) or not degrees):
                return found
        return None

    def _next(self, at: Steady, way: int) -> Steady | None:
        """One degree on from a flow at a whole degree."""
        return self._remembered("step", at.alpha + way, lambda alpha: self._step(at, alpha))

    def _step(self, start: Steady, alpha: float) -> Steady | None:
        """In one step or, if that is over half a degree and fails, in two."""
        if found := self._levels.warm(Iterate(start.state, alpha), goal=STEP_GOAL):
            return found
        if abs(alpha - start.alpha) <= 0.5:
            return None
        halfway = self._step(start, (start.alpha + alpha) / 2)
        return halfway and self._step(halfway, alpha)

    def _remembered(
        self, how: str, alpha: float, solve: Callable[[float], Steady | None]
    ) -> Steady | None:
        memory = _memory_of(self._case)
        with self._levels.run.holding(memory.lock):
            if (how, alpha) not in memory.flows:
                memory.flows[how, alpha] = solve(alpha)
            return memory.flows[how, alpha]

    def _climb_to(self, cl: float) -> Steady | None:
        """Raise alpha from an attached flow until the lift is passed, or close in on its peak."""
        level = self._foot(1, 0, 0, lambda flow: True)
        if level is None:
            return None
        way = 1 if cl > level.cl else -1
        highest = min(int(abs(cl - level.cl) / lift_slope(self._levels.mach)), HIGHEST_FOOT)

        def is_short(flow: Steady) -> bool:
            return way * (cl - flow.cl) > 0 and flow.separation <= LARGELY_SEPARATED

        best, stride = self._foot(way, highest, 0, is_short) or level, 1.0
        flows: dict[float, Steady | None] = {best.alpha: best}
        while stride >= SHORTEST_STEP:
            for alpha in [best.alpha + way * stride, best.alpha - way * stride][: 1 + (stride < 1)]:
                found = self._beside(flows, alpha)
                if found and way * (found.cl - cl) >= 0:
                    return self._between(flows, alpha - way * stride, alpha, cl)
                if found and way * (found.cl - best.cl) > 0:
                    best = found
                    break
            else:
                stride /= 2
        alpha, run = best.alpha - self._levels.section.pitch, self._levels.run
        raise run.failure(Failure.LIFT_OUT_OF_REACH, past_stall(cl, best.cl, alpha))

    def _beside(self, flows: dict[float, Steady | None], alpha: float) -> Steady | None:
        """Add the flow at ``alpha`` to ``flows``. At low speed it is reached from one of them."""
        if alpha not in flows:
            known = [flow for flow in flows.values() if flow]
            # Only from a flow nearer to level, since one past the peak may stay stalled.
            inner = [flow for flow in known if abs(flow.alpha) < abs(alpha)]
            nearest = min(inner or known, key=lambda flow: abs(flow.alpha - alpha))
            found = None if self._is_slow else self._levels.cold(alpha)
            flows[alpha] = found or self._step(nearest, alpha)
        return flows[alpha]

    def _between(
        self, flows: dict[float, Steady | None], short: float, past: float, cl: float
    ) -> Steady | None:
        """Search alpha itself, since near the peak it is too loosely tied to be an unknown."""

        def excess(alpha: float) -> float:
            """Zero ends the search."""
            found = self._beside(flows, alpha)
            return found.cl - cl if found and abs(found.cl - cl) > LIFT_TOLERANCE else 0.0

        if excess(short) * excess(past) > 0:
            return None
        found = flows.get(brentq(excess, short, past, xtol=1e-4, maxiter=15, disp=False))
        return found if found and abs(found.cl - cl) <= LIFT_TOLERANCE else None
