"""Where a model may be used: the range of each of some quantities, and a margin to their limits.

The training cases set the ranges of the `quantities`, which describe a shape and a flow. The
prediction's uncertainty is limited too, by fixed amounts. *Incidence* is alpha measured from
midway between the chord and the zero-lift line, in degrees.

A margin is measured in the quantity's ``step``. It is 0 at a limit, and -1 is far outside.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from omsurrogate import advice
from omsurrogate.arrays import Array, Named, Values, library_of, side_by_side
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.encoding import ZERO_LIFT_ANGLE
from omsurrogate.geometry.section import STATIONS
from omsurrogate.surrogate.network import Network, Shape

SLACK = 0.1  # steps that a limit stands clear of the training cases
STRAYS = 0.001  # the share of the training cases, at each end, that does not set a limit
SHARPNESS = 30.0  # of the smooth minimum over the margins
MAX_UNSEEN = 0.8  # degrees. Training cases cannot set this: the modes are made to fit them
LEAST_DRAG = 0.005  # the uncertainty of a smaller Cd, such as an Euler one, is a share of this
# The limits that a model's file need not state. The shipped model's training cases give that on
# stall, which is for files older than that quantity. Those on uncertainty lie just above the
# greatest of the same cases: past them, a prediction cannot tell one design from another.
_UNSTATED = {"stall": 1.01, "cl_uncertainty": 0.05, "cd_uncertainty": 0.2, "cm_uncertainty": 0.015}
# Uncertainty peaks where a flow begins to separate, and a limit on it would leave gaps in a polar.
# So those limits are wider in a model with an edge, and double again with this much separation.
# Separation brings drag, so a prediction with less than the separated drag gets little of that.
WIDER, SEPARATING, SEPARATED_DRAG = 2.0, 0.01, 0.01
_MINUS_WEDGE = -np.sqrt(STATIONS[:-4]) * (1 - STATIONS[:-4])


class _Quantity(NamedTuple):
    label: str
    step: float
    has_lower: bool = True
    has_upper: bool = True
    logarithmic: bool = False
    strays: float = STRAYS


_QUANTITIES = {
    "mach": _Quantity("Mach", 0.1),
    "alpha": _Quantity("Alpha of the chord", 5.0),
    "reynolds": _Quantity("The Reynolds number", math.log(3), logarithmic=True),
    "thickness": _Quantity("Thickness", 0.05),
    "te_gap": _Quantity("The trailing-edge gap", 0.01, has_lower=False),
    "waist": _Quantity("The waist (least thickness over root(x) (1 - x))", 0.05, has_upper=False),
    "unseen": _Quantity("The surface's roughness, in degrees of slope,", 1.0, has_lower=False),
    "novelty": _Quantity("The shape's distance from the mean section", 3.0, has_lower=False),
    "cl": _Quantity("The predicted Cl", 0.5),
    "drag_rise": _Quantity("Drag rise (Mach + t/c + Cl/10)", 0.1, has_lower=False),
    "speed": _Quantity("Mach + t/c", 0.1, has_lower=False),
    "stall": _Quantity("Shock stall (Mach + incidence/20)", 0.1, has_lower=False),
    "edge": _Quantity("Alpha beyond the edge", 5.0, False, strays=0.003),
    "ncrit": _Quantity("ncrit", 2.0, strays=0),
}
_UNCERTAINTIES = {
    "cl_uncertainty": _Quantity("The uncertainty of Cl", 0.04, has_lower=False),
    "cd_uncertainty": _Quantity("The relative uncertainty of Cd", 0.16, has_lower=False),
    "cm_uncertainty": _Quantity("The uncertainty of Cm", 0.012, has_lower=False),
}
_LIMITED = _QUANTITIES | _UNCERTAINTIES
_STEPS = np.array([quantity.step for quantity in _LIMITED.values()])
_NCRIT = list(_LIMITED).index("ncrit")  # which is 0 for a turbulent flow
_NO_LIMIT = 1e6


@dataclass(frozen=True)
class Domain:
    """Where a model may be used.

    Attributes
    ----------
    ranges
        The lower and the upper limit of each quantity; None where there is none.
    upright
        Whether the quantities are of a flow's mirror image wherever its lift is negative.
    laminar
        The domain that takes this one's place for flows with transition, if the model has those.
    """

    ranges: dict[str, tuple[float | None, float | None]]
    upright: bool = False
    laminar: Domain | None = None

    @classmethod
    def around(cls, values: Named, network: Network, parent: Domain | None = None) -> Domain:
        """From the training cases' `quantities`. ``parent`` is that of the model being adapted."""
        ranges: dict[str, tuple[float | None, float | None]] = {}
        for name, kind in _QUANTITIES.items():
            # The edge already keeps out the sparse corners of a flow's conditions.
            strays = 0 if network.has_edge and name in ("mach", "alpha", "cl") else kind.strays
            low, high = np.quantile(values[name], [strays, 1 - strays])
            # A few cases stop well short of the limits that they were drawn from.
            slack = SLACK * kind.step + (high - low) / len(values[name])
            ends = [low - slack, high + slack]
            lower, upper = map(float, np.exp(ends) if kind.logarithmic else ends)
            if parent is not None and name == "novelty":
                upper = max(upper, parent.ranges[name][1] or 0)
            ranges[name] = (lower if kind.has_lower else None, upper if kind.has_upper else None)
        ranges["unseen"] = (None, MAX_UNSEEN)
        if not values["ncrit"].any():
            del ranges["ncrit"]
        if network.physics == "euler":
            ranges["reynolds"] = (None, None)
        if network.has_edge:  # it does the work of those limits that could split a range of alpha
            ranges |= {name: (None, WIDER * _UNSTATED[name]) for name in _UNCERTAINTIES}
            del ranges["drag_rise"]
            if values["cl"].min() <= 0:  # and upright flows go no lower than zero lift
                ranges |= {name: (None, ranges[name][1]) for name in ("alpha", "cl")}
        else:
            del ranges["edge"], ranges["speed"]
        return cls(ranges, network.settings.mirror)

    @cached_property
    def limits(self) -> dict[str, tuple[float | None, float | None]]:
        """The ``ranges``, with the limits that they leave unstated."""
        unstated = {name: (None, upper) for name, upper in _UNSTATED.items()}
        return unstated | self.ranges

    def however_uncertain(self) -> Domain:
        """This domain with no limit on uncertainty, for choosing the cases that will lower it."""
        ranges = self.ranges | dict.fromkeys(_UNCERTAINTIES, (None, None))
        return Domain(ranges, self.upright, self.laminar and self.laminar.however_uncertain())

    def margins(self, values: Values) -> Values:
        """To the lower limit of each column of `limited`, and then to the upper ones."""
        slopes, offsets = self._margin_map
        if not isinstance(values, np.ndarray):
            slopes, offsets = values.new_tensor(slopes), values.new_tensor(offsets)
        own = values @ slopes + offsets
        if self.laminar is None or not (has_ncrit := values[..., _NCRIT, None] > 0).any():
            return own
        return library_of(own).where(has_ncrit, self.laminar.margins(values), own)

    def margin(self, values: Values) -> Values:
        """One smooth margin for each case, a little below the least of its `margins`.

        Below -1 it falls only as a logarithm, since the uncertainty there can be vast.
        """
        least = -_soft_max(-self.margins(values), SHARPNESS)
        return least.clip(min=-1) - library_of(least).log(-least.clip(max=-1))

    def check(self, values: Array, least: float = 0.0) -> None:
        """Raise for the first quantity whose margin is below ``least``."""
        if self.margins(values).min(initial=0) >= least:
            return
        # Left as it is, a value that is not a number would spoil all of its case's margins.
        values, beyond = np.atleast_2d(values), 2 * _NO_LIMIT
        outside = self.margins(np.nan_to_num(values, nan=beyond).clip(-beyond, beyond)) < least
        row = outside.any(axis=1).argmax()
        column = (np.flatnonzero(outside[row]) % len(_STEPS)).min()
        own = self.laminar if self.laminar and values[row, _NCRIT] > 0 else self
        raise OutsideDomainError(f"{own._fault(column, values[row, column])} {advice.ANALYZE}")

    def _fault(self, column: int, value: float) -> str:
        name, kind = list(_LIMITED.items())[column]
        value = np.exp(value) if kind.logarithmic else value
        of_flow = " with transition" * ("ncrit" in self.ranges)
        if name == "edge":
            excess = value - (self.limits[name][1] or 0)
            return (
                f"Alpha is {excess:.2g} degrees too far into stall or buffet for the model"
                f"{of_flow}, with this section, Mach and Reynolds number."
            )
        shown, low, high = _told_apart(value, *self.limits.get(name, (None, None)))
        limits = (
            f"{low} to {high}" if low and high else f"at least {low}" if low else f"up to {high}"
        )
        if self.upright and name in ("alpha", "cl"):
            limits += " (with the section turned so that it lifts upward)"
        return f"{kind.label} {shown} is outside the model's range{of_flow}, {limits}."

    @cached_property
    def _margin_map(self) -> tuple[Array, Array]:
        ends = np.tile([[-_NO_LIMIT], [_NO_LIMIT]], len(_STEPS))
        for column, (name, kind) in enumerate(_LIMITED.items()):
            for side, end in enumerate(self.limits.get(name, ())):
                if end is not None:
                    ends[side, column] = math.log(end) if kind.logarithmic else end
        slopes = np.diag(1 / _STEPS)
        return np.hstack([slopes, -slopes]), np.hstack([-ends[0] / _STEPS, ends[1] / _STEPS])


def quantities(inputs: Named, shape: Shape, cl: Values, beyond_edge: Values) -> Named:
    """What the training cases set limits on, for each flow. All are smooth functions."""
    ordinates, mach, alpha = inputs["ordinates"], inputs["mach"], inputs["alpha"]
    xp, dtype = library_of(ordinates), ordinates.dtype
    thickness = ordinates[..., : len(STATIONS)] - ordinates[..., len(STATIONS) :]
    greatest = _soft_max(thickness, 5000.0)
    # Past stall the predicted lift falls, so only a limit on the inputs keeps such flows out.
    incidence = alpha - ordinates @ xp.asarray(ZERO_LIFT_ANGLE, dtype=dtype) / 2
    return {
        "mach": mach,
        "alpha": alpha,
        "reynolds": xp.log(inputs["reynolds"]),
        "thickness": greatest,
        "te_gap": shape.te_gap,
        "waist": -_soft_max(thickness[..., :-4] / xp.asarray(_MINUS_WEDGE, dtype=dtype), 1000.0),
        "unseen": (shape.unseen + 1e-6) ** 0.5,
        "novelty": ((shape.modes * shape.modes).sum(-1) + 1e-6) ** 0.5,
        "cl": cl,
        "drag_rise": mach + greatest + 0.1 * (cl * cl + 1e-3) ** 0.5,
        "speed": mach + greatest,
        "stall": mach + (incidence * incidence + 1e-2) ** 0.5 / 20,
        "edge": beyond_edge,
        "ncrit": inputs["ncrit"] if "ncrit" in inputs else 0 * mach,
    }


def limited(known: Named, outputs: Named, uncertainty: Named) -> Values:
    """All that a domain limits, in a row for each flow: the `quantities` and the uncertainties."""
    drag = (outputs["cd"] ** 4 + LEAST_DRAG**4) ** 0.25
    separated = outputs.get("separation", 0.0) / SEPARATING
    eased = 1 + separated / (1 + separated * (SEPARATED_DRAG / drag) ** 3)
    values = known | {
        "cl_uncertainty": uncertainty["cl"] / eased,
        "cd_uncertainty": uncertainty["cd"] / (eased * drag),
        "cm_uncertainty": uncertainty["cm"] / eased,
    }
    return side_by_side(*[values[name] for name in _LIMITED])


def _told_apart(value: float, *ends: float | None) -> list[str | None]:
    """The value and the ends of its range as text, with enough digits to show that they differ."""
    for digits in range(3, 18):
        texts = [None if number is None else f"{number:.{digits}g}" for number in (value, *ends)]
        if texts[0] not in texts[1:]:
            break
    return texts


def _soft_max(values: Values, sharpness: float) -> Values:
    if isinstance(values, np.ndarray):
        return np.logaddexp.reduce(sharpness * values, axis=-1) / sharpness
    return (sharpness * values).logsumexp(-1) / sharpness
