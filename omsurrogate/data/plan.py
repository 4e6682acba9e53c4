"""The TOML file that lists a data set's campaigns."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from omsurrogate.cfd.flow import Physics
from omsurrogate.cfd.mesh import Level
from omsurrogate.cfd.su2 import SU2
from omsurrogate.data.campaign import Campaign
from omsurrogate.data.cases import Split
from omsurrogate.data.sampling import Space
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.settings import check_keys, convert, read_toml

MAX_CASES = 1_000_000  # in one campaign
_SPACE_KEYS = [entry.name for entry in fields(Space) if entry.name != "sections"]


@dataclass(frozen=True)
class _Plan:
    sections: dict[Split, list[str]]
    campaign: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class _Entry:
    name: str
    count: int
    seed: int
    physics: Physics = "rans"
    mesh: Level = "standard"
    split: Split = "train"

    def __post_init__(self) -> None:
        if not 0 < self.count <= MAX_CASES or self.seed < 0:
            raise InputError(f"`count` must be 1 to {MAX_CASES:,}, and `seed` not negative.")


def read_plan(path: Path) -> list[Campaign]:
    """The campaigns of a plan. Each draws its shapes from the sections of its own split."""
    plan = convert(read_toml(path), _Plan, str(path))
    sections = {
        split: tuple(_locate(name, path.parent) for name in names)
        for split, names in plan.sections.items()
    }
    campaigns = [
        _campaign(table, sections, f"{path}, campaign {number}")
        for number, table in enumerate(plan.campaign, start=1)
    ]
    if not campaigns:
        raise InputError(f"{path} has no [[campaign]] table. Add one.")
    for key in ("name", "seed"):
        if len({str(getattr(campaign, key)).lower() for campaign in campaigns}) < len(campaigns):
            raise InputError(f"{path}: two campaigns have the same `{key}`. Give each its own.")
    return campaigns


def _locate(name: str, folder: Path) -> str:
    """A file beside the plan, or else a built-in name. It is loaded now, to fail early."""
    source = str(folder / name) if (folder / name).is_file() else name
    Airfoil.load(source)
    return source


def _campaign(
    table: dict[str, Any], sections: dict[Split, tuple[str, ...]], where: str
) -> Campaign:
    check_keys(table, [entry.name for entry in fields(_Entry)] + _SPACE_KEYS, where)
    entry = convert({k: v for k, v in table.items() if k not in _SPACE_KEYS}, _Entry, where)
    ranges = {key: value for key, value in table.items() if key in _SPACE_KEYS}
    space = convert(ranges | {"sections": sections.get(entry.split, ())}, Space, where)
    solver = SU2(entry.physics, entry.mesh)
    return Campaign(entry.name, solver, space, entry.count, entry.seed, entry.split)
