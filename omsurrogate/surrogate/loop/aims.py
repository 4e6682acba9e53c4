"""The cases that a model asks for: at its own optima, or beside its worst validation cases."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.data.cage import CageSpace
from omsurrogate.data.campaign import Campaign
from omsurrogate.data.cases import Case
from omsurrogate.data.sampling import STATIONS, Space, nearby, storable
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.inputs import split_inputs
from omsurrogate.surrogate.loop.problems import draw_problem
from omsurrogate.surrogate.loop.search import search
from omsurrogate.surrogate.model import Model

LEAST_MARGIN = -0.05  # optima may lie just outside the domain, so that its edge is trained too
MAX_TRIES = 20  # problems for one optimum
WORST_SHARE = 0.15  # of the validation cases
_NUMBERS_PER_ROUND = 10_000_000


class Chooser:
    """Chooses the cases of one round. ``cases`` are those stored so far."""

    def __init__(self, model: Model, cases: Sequence[Case]) -> None:
        self._model, self._cases = model, cases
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
            airfoil = Airfoil(np.column_stack([case.x, case.y]), case.name)
            flow = Flow(case.mach, case.alpha, case.reynolds)
            if isinstance(campaign.space, CageSpace):
                return campaign.space.nearby(airfoil, flow, campaign.seed, index)
            return nearby(airfoil, flow, random)

        number = round_number * _NUMBERS_PER_ROUND + group
        name, rows = self._optimum(campaign.space, campaign.seed, number)
        row = rows[member % len(rows)]
        if campaign.solver.physics == "euler":
            # The base is asked about the body that the boundary layer makes, so that is solved.
            with suppress(InputError):
                return _beside(
                    self._model.in_numpy.displaced(row), name, member >= len(rows), random
                )
        return _beside(row, name, member >= len(rows), random)

    def _find_optimum(self, space: Space, seed: int, number: int) -> tuple[str, Array]:
        for attempt in range(MAX_TRIES):
            own = number + attempt * (_NUMBERS_PER_ROUND // MAX_TRIES)
            problem = draw_problem(space, seed, own, self._model)
            rows = search(problem, self._model, LEAST_MARGIN)
            if rows is not None:
                with suppress(InputError):
                    case_of(rows[0], problem.name)
                    return problem.name, rows
        raise InputError(
            f"The model found no optimum in {MAX_TRIES} random problems. Check that the campaign's "
            "ranges lie in its domain, or add a campaign with no `aim` that covers them."
        )

    def _find_worst(self, campaign: str) -> list[Case]:
        """By the errors in lift and in drag, each over its median."""
        cases = [case for case in self._cases if case.campaign == campaign and not case.failure]
        physics = cases[0].physics if cases else "rans"
        examples = Examples.select(cases, physics, "validation").at_least(2, f"in {campaign}")
        network = self._model.in_numpy
        network = network.base_alone() if physics == "euler" else network
        errors = np.abs(network(examples.inputs) - examples.outputs)[:, :2]
        order = np.argsort(-(errors / np.median(errors, axis=0)).sum(axis=1))
        return [cases[index] for index in order[: math.ceil(WORST_SHARE * len(cases))]]


def case_of(row: Array, name: str) -> tuple[Airfoil, Flow]:
    """The airfoil and the flow that a row of inputs describes."""
    ordinates, flow = split_inputs(row)
    sides = ordinates.reshape(2, len(STATIONS), -1)[..., -1]
    overlap = max(sides[1, -1] - sides[0, -1], 0)
    sides = sides + overlap / 2 * np.outer([1, -1], STATIONS)
    return storable(sides, name), Flow(*flow.tolist())


def _beside(
    row: Array, name: str, apart: bool, random: np.random.Generator
) -> tuple[Airfoil, Flow]:
    case = case_of(row, name)
    return nearby(*case, random) if apart else case
