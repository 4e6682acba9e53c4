"""The `generate` command."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from omsurrogate.cli.display import progress_bar, show, status
from omsurrogate.cli.options import AsJson
from omsurrogate.errors import InputError


def generate(
    plan: Annotated[Path, Argument(help="A TOML file of campaigns. Cases are stored beside it.")],
    workers: Annotated[
        int | None, Option(min=1, help="Solves to run at once; by default one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="Solve on the Dask cluster at this address (tcp://HOST:PORT).")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Solve the cases of a plan. If it is stopped, the same command continues it."""
    from omsurrogate.active_learning import rounds
    from omsurrogate.cfd.parallel import available_cores
    from omsurrogate.data.campaign import Campaign
    from omsurrogate.data.plan import read_plan
    from omsurrogate.data.store import read_cases
    from omsurrogate.data.workers import dask_workers, local_workers

    if scheduler and workers:
        raise InputError("Give --workers for this machine or --scheduler for a cluster, not both.")
    loaded, folder = read_plan(plan), plan.parent
    pool = dask_workers(scheduler) if scheduler else local_workers(workers or available_cores())
    bar, tasks = progress_bar(), {}

    def add_task(campaign: Campaign, missing: int) -> None:
        name, count = campaign.name, campaign.count
        tasks[name] = bar.add_task(name, total=count, completed=count - missing)

    with pool as running, bar:
        for case in rounds.generate(loaded, running, add_task, _announce):
            bar.advance(tasks[case.campaign])
    tallies = {
        name: Counter(
            case.failure.words if case.failure else "converged"
            for case in read_cases(folder / name)
        )
        for name in tasks
    }
    lines = {
        name: ", ".join(f"{n} {end}" for end, n in t.most_common()) for name, t in tallies.items()
    }
    show(tallies if as_json else lines, as_json, f"Cases in {folder}")


def _announce(number: int) -> None:
    status.print(f"Training the model for round {number}")
