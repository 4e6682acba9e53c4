"""Complete a plan: first its sampled campaigns, then the aimed ones, a round at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from omsurrogate.active_learning.aims import Chooser
from omsurrogate.data.campaign import Campaign, collecting
from omsurrogate.data.cases import Case
from omsurrogate.data.plan import Plan
from omsurrogate.data.store import read_cases
from omsurrogate.data.workers import Workers
from omsurrogate.errors import InputError
from omsurrogate.settings import check_keys, convert
from omsurrogate.surrogate import training
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.files import load_model
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings


@dataclass(frozen=True)
class _Training:
    """Each round's model starts from ``start``: a model, or the settings of a new base.

    ``laminar`` is the adapter for transition, which only a round that aims such cases needs.
    """

    start: Model | BaseSettings
    adapter: AdapterSettings
    laminar: AdapterSettings

    @classmethod
    def of(cls, plan: Plan) -> _Training:
        table, where = plan.training, f"{plan.path}, [training]"
        check_keys(table, ["model", "base", "adapter", "laminar"], where)
        adapter = convert(table.get("adapter", {}), AdapterSettings, where)
        laminar = convert(table.get("laminar", {}), AdapterSettings, where)
        adapters = adapter, replace(laminar, transition=True)
        if "base" in table:
            return cls(convert(table["base"], BaseSettings, where), *adapters)
        name = str(table.get("model", "default"))
        beside = plan.path.parent / name
        return cls(load_model(beside if beside.is_file() else name), *adapters)

    def model(self, cases: Sequence[Case], with_transition: bool) -> Model:
        model = self.start
        if isinstance(model, BaseSettings):
            model = training.train(*Examples.for_training(cases, model.physics), model)
        for adapter in [self.adapter] + [self.laminar] * with_transition:
            examples, validation = Examples.for_training(cases, adapter.physics, adapter.transition)
            if len(examples.finest()) >= training.MIN_CASES:
                model = training.transfer(model, examples, validation, adapter)
        if with_transition and model.laminar is None:
            raise InputError(
                "An aimed campaign has transition, and the model does not predict it. "
                "Add a campaign with `ncrit` and no `aim`, for it to learn from."
            )
        return model


def generate(
    plan: Plan,
    workers: Workers,
    on_campaign: Callable[[Campaign, int], None] = lambda campaign, missing: None,
    on_round: Callable[[int], None] = lambda number: None,
) -> Iterator[Case]:
    """Solve what is missing beside the plan, and yield each case once it is stored.

    Campaigns advance together, so an interrupted run leaves each about equally complete. First,
    ``on_campaign`` gets each one and the number of cases that it lacks. Before each round,
    ``on_round`` gets its number and the model is trained on all the plan's cases.
    """
    folder, campaigns = plan.path.parent, plan.campaigns
    settings = _Training.of(plan) if any(campaign.aim for campaign in campaigns) else None
    with collecting(campaigns, folder, workers) as collector:
        rounds: dict[int, list[tuple[float, Campaign, int]]] = {}
        for campaign in campaigns:
            size = campaign.aim.per_round if campaign.aim else campaign.count
            missing = campaign.missing(folder)
            on_campaign(campaign, len(missing))
            for index in missing:
                number = 1 + index // size if campaign.aim else 0
                rounds.setdefault(number, []).append((index % size / size, campaign, index))
        for number in sorted(rounds):
            wanted = [job[1:] for job in sorted(rounds[number], key=lambda job: job[0])]
            if number == 0 or settings is None:
                yield from collector.solve(wanted, Campaign.draw)
                continue
            on_round(number)
            cases = [case for campaign in campaigns for case in read_cases(folder / campaign.name)]
            model = settings.model(cases, any(campaign.transitions for campaign, _ in wanted))
            yield from collector.solve(wanted, Chooser(model, cases))
