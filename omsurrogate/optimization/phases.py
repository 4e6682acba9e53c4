"""The verified search, in three phases: `leap`, `refine` and `restore`.

Each phase proposes steps on the corrected surrogate, and has the solver check them. Where it has
checked only some nodes, the search must `complete` its result, and restore it again.
"""

from __future__ import annotations

from dataclasses import replace

import openmdao.api as om

from omsurrogate.errors import SolveError
from omsurrogate.optimization.outcome import Outcome, Reason
from omsurrogate.optimization.search import Search, Slopes, State
from omsurrogate.optimization.tuning import PHASES, STEPS


def optimize(search: Search) -> Outcome:
    """Run the phases, and leave the model at the best feasible design that was solved."""
    first = state = search.start()
    reason: Reason = "infeasible"
    restored = False
    conflict = search.proposer.conflict(state.centre, state.local)
    if not conflict:
        if state.centre.margin >= 0:
            state = leap(search, state)
        else:
            state = search.with_slopes(state, multipliers=None) or state
        state, reason = refine(search, state)
        state, restored = restore(search, state)
    if search.verifier.unsolved:
        state, is_best = complete(search, state, first)
        state, is_near = (state, False) if conflict else restore(search, state)
        restored = restored and is_best and is_near
    # An earlier feasible design is still the answer, but is not where the search ended.
    if reason == "converged" and not restored:
        reason = "solves_failing" if search.affords(1) else "budget"
    best = next(iter(search.log.feasible(complete=True)), None)
    search.verifier.finish_at(best or state.centre)
    reason = reason if best else "infeasible"
    return search.log.outcome(reason, best or state.centre, conflict, search.design)


def leap(search: Search, state: State) -> State:
    """Step straight to the model's own optimum, with no adjoint.

    A leap that falls well short of its promise may have passed a jump in the flow, so a shorter one
    is tried, once. A smaller region is tried too if the optimum lies outside the model's domain.
    """
    state, may_repeat = replace(state, radius=PHASES.leap_radius), True
    while search.affords(1):
        proposal = search.propose(state)
        if proposal is None or proposal.margin < 0:
            state = replace(state, radius=STEPS.shrink * state.radius)
            if state.radius > STEPS.first_radius:
                continue
        elif proposal.gain > search.least_gain(state):
            point = search.check(state, proposal)
            if may_repeat and point and (ratio := proposal.ratio_at(point)) < STEPS.good:
                shortfall = (1 - ratio) * proposal.gain
                if shortfall >= PHASES.jump * search.objective_size(state):
                    search.record("rejected", proposal, point)
                    search.verifier.forget(point)
                    state = replace(state, radius=PHASES.second_leap * proposal.length)
                    may_repeat = False
                    continue
            state = search.judge(state, proposal, point)
        break
    return replace(state, radius=min(state.radius, STEPS.first_radius))


def refine(search: Search, state: State) -> tuple[State, Reason]:
    """Take trust-region steps until none promises the tolerance on the solver's own slopes.

    Before the first step from each centre, one adjoint for each flow gives the slope of the
    Lagrangian there. Inside the model's domain, `Slopes.NEARBY` are enough to end the search.
    """
    while search.affords(1 + PHASES.spare_checks):
        proposal, least_gain = search.propose(state), search.least_gain(state)
        if proposal is None:
            if state.radius < STEPS.least_radius:
                return state, "search_failing"
            state = replace(state, radius=STEPS.shrink * state.radius)
            continue

        promising = proposal.gain > least_gain and state.radius >= STEPS.least_radius
        near_enough = state.slopes is Slopes.NEARBY and state.centre.margin >= 0
        if not promising and (state.slopes is Slopes.OWN or near_enough):
            return state, "solves_failing" if state.failures else "converged"
        if state.slopes is not Slopes.OWN:
            if sloped := search.with_slopes(state, proposal.multipliers):
                state = sloped
                continue
            if not promising:
                break

        before, state = state, search.judge(state, proposal, search.check(state, proposal))
        if state.failures == PHASES.most_failures:
            return state, "solves_failing"
        slight = proposal.gain < PHASES.slight_gain * least_gain and not search.proposer.cuts_short
        if slight and before.slopes is Slopes.OWN and state.centre is not before.centre:
            state = replace(state, slopes=Slopes.NEARBY)
    return state, "budget"


def restore(search: Search, state: State) -> tuple[State, bool]:
    """Step onto the constraints, without adjoints. True if that ends near where it began.

    A step that fails, or leads farther from them, has met a jump. The next one then starts from a
    little way back toward the first design, and from farther back each time until one helps.
    """
    retreat = farthest = 0.0
    for _ in range(PHASES.most_restorations):
        centre, local = state.centre, state.local
        if search.log.is_feasible(centre) or not search.affords(1):
            break
        back = search.design.start - centre.x
        origin = centre.x + back * min(retreat / max(local.length(back), STEPS.least_radius), 1)
        proposal = search.proposer.nearest(centre, local, STEPS.first_radius + retreat, origin)
        if proposal is None or local.violated(proposal.responses):
            break
        point, allowed = (
            search.check(state, proposal),
            local.distance(centre.responses) + retreat / 10,
        )
        if point and local.distance(point.responses) < allowed:
            search.record("restored", proposal, point)
            state, retreat = replace(state, centre=point), 0.0
            continue
        if point:
            search.record("rejected", proposal, point)
            search.verifier.forget(point)
        retreat = max(PHASES.first_retreat, 4 * retreat)
        farthest = max(farthest, retreat)
    return state, farthest <= PHASES.first_retreat and search.log.is_feasible(state.centre)


def complete(search: Search, state: State, first: State) -> tuple[State, bool]:
    """Solve every node of the best design that representatives have checked. True if that works.

    If one of its flows fails, the next best design is tried, and then the first of all.
    """
    best = search.log.feasible(complete=False)[:2] or [state.centre]
    *hopes, last = dict.fromkeys([*best, first.centre])
    for point in hopes:
        try:
            return search.completed(state, point), point is best[0]
        except (SolveError, om.AnalysisError) as error:
            search.log.add_failure(point.objective, 0.0, str(error))
    return search.completed(state, last), last is best[0]
