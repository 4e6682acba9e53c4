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
from omsurrogate.data.library import Library, Parents, split_library
from omsurrogate.data.polars import Polar
from omsurrogate.data.sampling import Space
from omsurrogate.data.transitions import Transitions
from omsurrogate.data.wide import WideRanges, WideSpace
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import locate
from omsurrogate.settings import check_keys, convert, read_toml

MAX_CASES = 1_000_000  # in one campaign


@dataclass(frozen=True)
class Plan:
    """A plan's file and its campaigns.

    ``training`` is the file's ``[training]`` table, which sets how the model of aimed campaigns is
    trained between rounds.
    """

    path: Path
    campaigns: list[Campaign]
    training: dict[str, Any]


@dataclass(frozen=True)
class _LibraryTable:
    file: str
    validation: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _File:
    sections: dict[Split, list[str]] = field(default_factory=dict)
    library: dict[str, Any] | None = None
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
    library: bool = False
    polars: bool = False
    step_limit: int | None = None

    def __post_init__(self) -> None:
        if not 0 < self.count <= MAX_CASES or self.seed < 0:
            raise InputError(f"`count` must be 1 to {MAX_CASES:,}, and `seed` not negative.")
        if self.step_limit is not None and (self.step_limit < 1 or self.solver != "builtin"):
            raise InputError("`step_limit` must be at least 1, and needs the built-in solver.")


def read_plan(path: Path) -> Plan:
    """Read a plan's TOML file. Raises `InputError`, which names the key, for a mistake in it."""
    file = convert(read_toml(path), _File, str(path))
    sections = {
        split: tuple(locate(name, path.parent) for name in names)
        for split, names in file.sections.items()
    }
    parents = {} if file.library is None else _parents(file.library, sections, path)
    campaigns = [
        _campaign(table, sections, parents, f"{path}, campaign {number}")
        for number, table in enumerate(file.campaign, start=1)
    ]
    if not campaigns:
        raise InputError(f"{path} has no [[campaign]] table. Add one.")
    _check_together(campaigns, path)
    return Plan(path, campaigns, file.training)


def _parents(
    table: dict[str, Any], sections: dict[Split, tuple[str, ...]], path: Path
) -> dict[Split, Parents]:
    named = convert(table, _LibraryTable, f"{path}, [library]")
    families: dict[Split, list[str]] = {"validation": named.validation, "test": named.test}
    listed = {split: Library.of(sources) for split, sources in sections.items()}
    return split_library(Library.read(path.parent / named.file), families, listed)


def _campaign(
    table: dict[str, Any],
    sections: dict[Split, tuple[str, ...]],
    parents: dict[Split, Parents],
    where: str,
) -> Campaign:
    sampled: type[Space | CageSpace] = CageSpace if "cage" in table else Space
    kinds = _Entry, WideRanges if table.get("library") else sampled, Aim, Polar, Transitions
    keys = [[f.name for f in fields(kind) if f.name != "sections"] for kind in kinds]
    check_keys(table, [key for some in keys for key in some], where)
    own, ranges, aiming, marching, laminar = (
        {k: table[k] for k in some if k in table} for some in keys
    )
    entry = convert(own, _Entry, where)
    drawn_from = entry.sections_of or entry.split
    space: Space | CageSpace | WideSpace
    if not entry.library:
        space = convert(ranges | {"sections": sections.get(drawn_from, ())}, sampled, where)
    elif parents:
        space = WideSpace(parents[drawn_from], convert(ranges, WideRanges, where))
    else:
        raise InputError(f"{where}: `library = true` needs a [library] table. Add one.")
    if marching and not entry.polars:
        raise InputError(f"{where}: `peak_step` needs `polars = true`.")
    return Campaign(
        entry.name,
        solver_named(entry.solver, entry.physics, entry.mesh),
        space,
        entry.count,
        entry.seed,
        entry.split,
        aim=convert(aiming, Aim, where) if aiming else None,
        polar=convert(marching, Polar, where) if entry.polars else None,
        step_limit=entry.step_limit,
        transitions=convert(laminar, Transitions, where) if laminar else None,
    )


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
            if c.split == "validation" and not c.aim and _is_like(campaign, c)
        ]
        if campaign.aim and campaign.aim.around not in [None, *probes]:
            raise InputError(
                f"{path}: `around` of {campaign.name} must name a campaign of the validation split "
                f"with no `aim`, and with any `ncrit` or `cage` of its own "
                f"({', '.join(probes) or 'there is none'})."
            )


def _is_like(campaign: Campaign, other: Campaign) -> bool:
    """Whether both or neither have transition, and ``other`` has any cage of ``campaign``."""
    own, theirs = ((c.space.sections, getattr(c.space, "cage", None)) for c in (campaign, other))
    shares_cage = own[1] is None or own == theirs
    return shares_cage and bool(campaign.transitions) == bool(other.transitions)
