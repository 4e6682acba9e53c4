"""A drag problem as an OpenMDAO one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import openmdao.api as om

from omsurrogate.cfd.mesh import SHARP_GAP
from omsurrogate.components.ffd import FFDGeometry
from omsurrogate.components.measures import AirfoilMeasures
from omsurrogate.components.variables import AeroComponent
from omsurrogate.errors import InputError
from omsurrogate.geometry import measures
from omsurrogate.geometry.section import Section
from omsurrogate.optimization.drag.problem import DragProblem, Thickness, resolve

MAX_TURN = 6.0  # of alpha from the baseline's, in degrees
# So that no part thins to a blade.
SLENDEREST = tuple(Thickness(x, "40%") for x in (0.01, 0.05, 0.2, 0.5, 0.7, 0.85, 0.95, 0.99))


@dataclass(frozen=True)
class Bound:
    """A limit on one of the measures, with the baseline's value. ``x`` is that of a thickness."""

    measure: str
    baseline: float
    lower: float | None
    upper: float | None = None
    x: float | None = None

    @property
    def name(self) -> str:
        return self.measure if self.x is None else f"thickness_at_{self.x:g}"

    def value(self, section: Section) -> float:
        if self.x is None:
            return measures.summary(section)[self.measure]
        return float(measures.thickness(section, [self.x])[0])


def point_name(number: int) -> str:
    return f"point{number + 1}"


def geometric_bounds(problem: DragProblem) -> list[Bound]:
    """Those that the user set, and the built-in ones at the stations that have none of those."""
    section, limits = problem.airfoil.section, problem.constraints
    area, radius = measures.area(section), measures.nose_radius(section)
    bounds = [Bound("area", area, resolve(limits.area, area))]
    if limits.nose_radius is not None:
        bounds.append(Bound("nose_radius", radius, resolve(limits.nose_radius, radius)))
    if len({f"{limit.x:g}" for limit in limits.thickness}) < len(limits.thickness):
        raise InputError("Two thickness limits have the same `x`. Give `min` and `max` in one.")
    for limit in {limit.x: limit for limit in SLENDEREST + limits.thickness}.values():
        now = measures.thickness(section, [limit.x]).item()
        least = "100%" if limit.min is None and limit.max is None else limit.min
        lower, upper = (None if end is None else resolve(end, now) for end in (least, limit.max))
        if lower is not None and upper is not None and lower > upper:
            raise InputError(f"At x = {limit.x:g}, the least thickness is above the greatest.")
        bounds.append(Bound("thickness", now, lower, upper, limit.x))
    return bounds


def assemble(
    problem: DragProblem, alphas: Sequence[float], new_aero: Callable[[], AeroComponent]
) -> om.Problem:
    """With no driver, and not yet set up. It starts from each point's entry of ``alphas``."""
    setup = om.Problem(reports=False)
    group = setup.model
    _add_shape(group, problem)
    for number, (point, alpha) in enumerate(zip(problem.points, alphas, strict=True)):
        name = point_name(number)
        group.add_subsystem(name, new_aero(), promotes_inputs=["coords"])
        group.set_input_defaults(f"{name}.mach", point.mach)
        group.set_input_defaults(f"{name}.reynolds", point.reynolds)
        group.set_input_defaults(f"{name}.alpha", alpha, units="deg")
        group.connect(f"{name}.cd", f"mean.{name}")
        if point.cl is not None:
            group.add_design_var(f"{name}.alpha", lower=alpha - MAX_TURN, upper=alpha + MAX_TURN)
            group.add_constraint(f"{name}.cl", equals=point.cl)
        if point.cm_min is not None or point.cm_max is not None:
            group.add_constraint(f"{name}.cm", lower=point.cm_min, upper=point.cm_max, ref=0.1)
    terms = [f"{weight:.17g} * {point_name(n)}" for n, weight in enumerate(problem.weights)]
    group.add_subsystem("mean", om.ExecComp(f"cd = {' + '.join(terms)}"), promotes_outputs=["cd"])
    group.add_objective("cd", ref=0.01)
    return setup


def _add_shape(group: om.Group, problem: DragProblem) -> None:
    start, cage, bounds = problem.start(), problem.cage, geometric_bounds(problem)
    stations = [bound.x for bound in bounds if bound.x is not None]
    geometry = FFDGeometry(airfoil=start, cage=(cage.columns, cage.rows))
    group.add_subsystem("geometry", geometry, promotes=["*"])
    group.add_subsystem("measures", AirfoilMeasures(stations=stations), promotes=["*"])

    chord = start.section.chord
    move = cage.max_move * chord
    group.add_design_var("shape", indices=cage.free, lower=-move, upper=move, ref=0.02 * chord)
    for bound in bounds:
        entry = (
            {} if bound.x is None else {"indices": [stations.index(bound.x)], "alias": bound.name}
        )
        scale = 0.01 if bound.measure == "nose_radius" else 0.1
        group.add_constraint(
            bound.measure, lower=bound.lower, upper=bound.upper, ref=scale, **entry
        )
    # The cage reaches past the trailing edge, so its free columns can still open or close a base.
    if start.section.te_gap >= SHARP_GAP:
        group.add_constraint("te_gap", equals=start.section.te_gap, ref=0.01)
    # Alpha turns the section, so the cage need not: the nose stays, unless it is frozen anyway.
    if any(number % cage.columns == 0 for number in cage.free):
        nose = int(np.argmin(start.coords[:, 0]))
        height = start.coords[nose, 1]
        group.add_constraint(
            "coords",
            indices=[2 * nose + 1],
            flat_indices=True,
            equals=height,
            ref=chord,
            alias="nose",
        )
