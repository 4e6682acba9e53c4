"""The TOML file that lists a data set's campaigns."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from omsurrogate.cfd.recipe import Level, Physics, Recipe
from omsurrogate.cfd.solvers import SolverName, solver_named
from omsurrogate.data.cage import CageSpace
from omsurrogate.data.campaign import Aim, Campaign
from omsurrogate.data.cases import Split
from omsurrogate.data.sampling import Space
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import locate
from omsurrogate.settings import check_keys, convert, read_toml

MAX_CASES = 1_000_000  # in one campaign


@dataclass(frozen=True)
class Plan:
    """``training`` is the table of that name, for whatever trains the model between rounds."""

    path: Path
    campaigns: list[Campaign]
    training: dict[str, Any]


@dataclass(frozen=True)
class _File:
    sections: dict[Split, list[str]]
    campaign: list[dict[str, Any]] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Entry:
    name: str
    count: int
    seed: int
    solver: SolverName = "builtin"
    physics: Physics = "rans"
    mesh: Level = "standard"
    split: Split = "train"
    sections_of: Split | None = None

    def __post_init__(self) -> None:
        if not 0 < self.count <= MAX_CASES or self.seed < 0:
            raise InputError(f"`count` must be 1 to {MAX_CASES:,}, and `seed` not negative.")


def read_plan(path: Path) -> Plan:
    file = convert(read_toml(path), _File, str(path))
    sections = {
        split: tuple(locate(name, path.parent) for name in names)
        for split, names in file.sections.items()
    }
    campaigns = [
        _campaign(table, sections, f"{path}, campaign {number}")
        for number, table in enumerate(file.campaign, start=1)
    ]
    if not campaigns:
        raise InputError(f"{path} has no [[campaign]] table. Add one.")
    _check_together(campaigns, path)
    return Plan(path, campaigns, file.training)


def _campaign(
    table: dict[str, Any], sections: dict[Split, tuple[str, ...]], where: str
) -> Campaign:
    sampled: type[Space | CageSpace] = CageSpace if "cage" in table else Space
    keys = [[f.name for f in fields(k) if f.name != "sections"] for k in (_Entry, sampled, Aim)]
    check_keys(table, [key for some in keys for key in some], where)
    own, ranges, aiming = ({key: table[key] for key in some if key in table} for some in keys)
    entry = convert(own, _Entry, where)
    parents = sections.get(entry.sections_of or entry.split, ())
    space = convert(ranges | {"sections": parents}, sampled, where)
    aim = convert(aiming, Aim, where) if aiming else None
    solver = solver_named(entry.solver, entry.physics, entry.mesh)
    return Campaign(entry.name, solver, space, entry.count, entry.seed, entry.split, aim)


def _check_together(campaigns: list[Campaign], path: Path) -> None:
    if len({c.name.lower() for c in campaigns}) < len(campaigns):
        raise InputError(f"{path}: two campaigns have the same `name`. Give each its own.")
    # Aimed campaigns of one split may share a seed, to put the same optima to several solvers.
    draws = {(c.seed, Recipe(c.solver.recipe).discretization) for c in campaigns}
    kinds = {(c.seed, c.split if c.aim else c.name) for c in campaigns}
    if len(draws) < len(campaigns) or len(kinds) > len({c.seed for c in campaigns}):
        raise InputError(f"{path}: two campaigns have the same `seed`. Give each its own.")
    for campaign in campaigns:
        probes = [
            c.name
            for c in campaigns
            if c.split == "validation" and not c.aim and _shares_cage(campaign, c)
        ]
        if campaign.aim and campaign.aim.around not in [None, *probes]:
            raise InputError(
                f"{path}: `around` of {campaign.name} must name a campaign of the validation split "
                f"with no `aim`, and with any `cage` of its own "
                f"({', '.join(probes) or 'there is none'})."
            )


def _shares_cage(campaign: Campaign, other: Campaign) -> bool:
    """True too if ``campaign`` has none."""
    own, theirs = ((c.space.sections, getattr(c.space, "cage", None)) for c in (campaign, other))
    return own[1] is None or own == theirs
