"""What a design problem may make least or greatest."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from omsurrogate.arrays import Named, Values
from omsurrogate.cfd.variables import COUNT
from omsurrogate.errors import InputError

CP_FLOOR = 0.002  # keeps the root mean square smooth where Cp meets its target


@dataclass(frozen=True)
class Objective:
    """The weighted mean, over the operating points, of a ``figure`` of each.

    Attributes
    ----------
    name, label, goal
        Its name in results, its heading in a table, and the problem in words.
    figure
        Takes ``mach``, the ``outputs`` and a ``target`` Cp, as arrays or as tensors.
    usual
        A value of ordinary size. It is negative for a figure that is made greatest.
    unit
        What the figure is shown in multiples of.
    """

    name: str
    label: str
    goal: str
    outputs: tuple[str, ...]
    figure: Callable[[Named], Values]
    usual: float
    unit: float = 1.0

    @property
    def frees_lift(self) -> bool:
        """Whether each weighted point finds its own best lift."""
        return self.usual < 0


DRAG = Objective("cd", "Cd, counts", "Least drag", ("cd",), lambda v: v["cd"], 0.01, COUNT)
CL_MAX = Objective("cl_max", "Clmax", "Greatest Clmax", ("cl",), lambda v: v["cl"], -1.0)
TARGET_CP = Objective(
    "cp_error",
    "Cp error, rms",
    "The target Cp",
    ("cp",),
    lambda v: (((v["cp"] - v["target"]) ** 2).mean(-1) + CP_FLOOR**2) ** 0.5,
    0.1,
)


def _ratio(name: str, label: str, lift: Callable[[Named], Values]) -> Objective:
    return Objective(
        name, label, f"Greatest {label}", ("cl", "cd"), lambda v: lift(v) / v["cd"], -100
    )


_SPELLINGS = {
    ("drag", "cd"): DRAG,
    ("L/D", "lift_to_drag", "Cl/Cd"): _ratio("lift_to_drag", "L/D", lambda v: v["cl"]),
    ("M L/D", "range"): _ratio("range_factor", "M L/D", lambda v: v["mach"] * v["cl"]),
    ("Cl^1.5/Cd", "endurance"): _ratio(
        "endurance_factor", "Cl^1.5/Cd", lambda v: v["cl"] * abs(v["cl"]) ** 0.5
    ),
    ("cl_max",): CL_MAX,
    ("cp", "inverse", "target_cp"): TARGET_CP,
}


def objective_named(text: str) -> Objective:
    """Case, spaces and punctuation do not matter."""

    def plain(name: str) -> str:
        return re.sub("[^a-z0-9]", "", name.lower())

    for spellings, objective in _SPELLINGS.items():
        if plain(text) in map(plain, (*spellings, objective.name)):
            return objective
    known = ", ".join(f'"{spellings[0]}"' for spellings in _SPELLINGS)
    raise InputError(f"There is no objective {text!r}. Choose from {known}.")
