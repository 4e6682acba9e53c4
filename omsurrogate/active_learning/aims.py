"""The cases that a model asks for: at its own optima, or beside its worst validation cases."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from omsurrogate.active_learning.problems import random_problem
from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Named
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.transition import TURBULENT
from omsurrogate.data.cage import CageSpace
from omsurrogate.data.campaign import Campaign
from omsurrogate.data.cases import Case
from omsurrogate.data.sampling import STATIONS, Space, draw, nearby, storable
from omsurrogate.data.wide import WideSpace
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.solve import model_optimum
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import network_inputs
from omsurrogate.surrogate.model import Model

LEAST_MARGIN = -0.05  # optima may lie just outside the domain, so that its edge is trained too
LAMINAR_CAUTION = 0.3
MAX_TRIES = 20  # problems for one optimum
WORST_SHARE = 0.15  # of the validation cases
_NUMBERS_PER_ROUND = 10_000_000


class Chooser:
    """Chooses the cases of one round. ``cases`` are those stored so far."""

    def __init__(self, model: Model, cases: Sequence[Case]) -> None:
        # The cases that are chosen are those that will lower the uncertainty.
        self._model, self._cases = replace(model, domain=model.domain.however_uncertain()), cases
        self._optimum, self._worst = cache(self._find_optimum), cache(self._find_worst)

    def __call__(self, campaign: Campaign, index: int) -> tuple[Airfoil, Flow]:
        aim = campaign.aim
        assert aim is not None
        round_number, place = divmod(index, aim.per_round)
        group, member = divmod(place, aim.group)
        random = np.random.default_rng([campaign.seed, index, 4])
        if aim.around is not None:
            worst = self._worst(aim.around)
            case = worst[group % len(worst)]
            if isinstance(campaign.space, CageSpace):
                airfoil, flow = campaign.space.nearby(case.airfoil, case.flow, campaign.seed, index)
                return airfoil, replace(flow, transition=case.transition, ncrit=case.ncrit)
            return nearby(case.airfoil, case.flow, random)

        number = round_number * _NUMBERS_PER_ROUND + group
        airfoil, flows = self._optimum(campaign, number)
        inputs = network_inputs(airfoil.section, flows[member % len(flows)].inputs)
        chosen = _storable(inputs, airfoil.name)
        if campaign.solver.physics == "euler":
            # The base is asked about the body that the boundary layer makes, so that is solved.
            with suppress(InputError):
                chosen = _storable(self._model.in_numpy.displaced(inputs), airfoil.name)
        return nearby(*chosen, random) if member >= len(flows) else chosen

    def _find_optimum(self, campaign: Campaign, number: int) -> tuple[Airfoil, list[Flow]]:
        # With no caution, a laminar optimum is often a shape that no flow follows.
        caution = LAMINAR_CAUTION if campaign.transitions else 0.0
        for attempt in range(MAX_TRIES):
            own = number + attempt * (_NUMBERS_PER_ROUND // MAX_TRIES)
            with suppress(InputError):
                found = model_optimum(
                    *problem_of(campaign, own, self._model), self._model, caution, LEAST_MARGIN
                )
                if found and _may_train_on(found[0], campaign):
                    _storable(network_inputs(found[0].section, found[1][0].inputs), "")  # or raise
                    return found
        raise InputError(
            f"The model found no optimum in {MAX_TRIES} random problems. Check that the campaign's "
            "ranges lie in its domain, or add a campaign with no `aim` that covers them."
        )

    def _find_worst(self, campaign: str) -> list[Case]:
        """By the errors in lift and in drag, each over its median."""
        cases = [case for case in self._cases if case.campaign == campaign and not case.failure]
        physics = cases[0].physics if cases else "rans"
        transition = any(case.transition != TURBULENT for case in cases)
        examples = Examples.select(cases, physics, "validation", (), transition)
        inputs, model = examples.at_least(2, f"in {campaign}").inputs, self._model
        predicted = (model.in_numpy.base_alone() if physics == "euler" else model.evaluate)(inputs)
        errors = [np.abs(predicted[name] - examples.outputs[name]) for name in ("cl", "cd")]
        order = np.argsort(-sum(error / np.median(error) for error in errors))
        return [cases[index] for index in order[: math.ceil(WORST_SHARE * len(cases))]]


def problem_of(
    campaign: Campaign, number: int, model: Model
) -> tuple[DesignProblem, list[Analysis]]:
    """The `random_problem` of this number. It is the same for campaigns of one seed and space."""
    space, seed = campaign.space, campaign.seed
    if isinstance(space, Space) and campaign.solver.physics == "euler":
        start = draw(space, "rans", seed, number)
    else:
        start = campaign.draw(number)
    return random_problem(*start, model, np.random.default_rng([seed, number, 3]))


def _may_train_on(optimum: Airfoil, campaign: Campaign) -> bool:
    """Not if it has come to look like a section that is held out."""
    if not isinstance(campaign.space, WideSpace):
        return True
    return not campaign.space.parents.held_out.has_near_copy(optimum.section.sample(STATIONS).imag)[
        0
    ]


def _storable(inputs: Named, name: str) -> tuple[Airfoil, Flow]:
    """The airfoil and the flow that a network's inputs describe, in a data set's form."""
    sides = inputs["ordinates"].reshape(2, len(STATIONS), -1)[..., -1]
    overlap = max(sides[1, -1] - sides[0, -1], 0)
    sides = sides + overlap / 2 * np.outer([1, -1], STATIONS)
    return storable(sides, name), Flow.of(inputs)
