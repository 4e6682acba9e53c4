"""A drag problem as an OpenMDAO one."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import openmdao.api as om

from omsurrogate.cfd.mesh import SHARP_GAP
from omsurrogate.components.ffd import FFDGeometry
from omsurrogate.components.measures import AirfoilMeasures
from omsurrogate.components.variables import AeroComponent
from omsurrogate.optimization.drag.problem import DragProblem

MAX_TURN = 6.0  # of alpha from the baseline's, in degrees


def point_name(number: int) -> str:
    return f"point{number + 1}"


def assemble(
    problem: DragProblem,
    alphas: Sequence[float],
    new_aero: Callable[[], AeroComponent],
    caution: float = 0.0,
) -> om.Problem:
    """With no driver, and not yet set up. It starts from each point's entry of ``alphas``.

    ``caution`` times each drag's uncertainty is added to it.
    """
    setup = om.Problem(reports=False)
    group = setup.model
    _add_shape(group, problem)
    for number, (point, alpha) in enumerate(zip(problem.points, alphas, strict=True)):
        name = point_name(number)
        group.add_subsystem(name, new_aero(), promotes_inputs=["coords"])
        group.set_input_defaults(f"{name}.mach", point.mach)
        group.set_input_defaults(f"{name}.reynolds", point.reynolds_number)
        group.set_input_defaults(f"{name}.alpha", alpha, units="deg")
        group.connect(f"{name}.cd", f"mean.{name}")
        if caution:
            group.connect(f"{name}.cd_uncertainty", f"mean.{name}_doubt")
        if point.cl is not None:
            group.add_design_var(f"{name}.alpha", lower=alpha - MAX_TURN, upper=alpha + MAX_TURN)
            group.add_constraint(f"{name}.cl", equals=point.cl)
        if point.cm_min is not None or point.cm_max is not None:
            group.add_constraint(f"{name}.cm", lower=point.cm_min, upper=point.cm_max, ref=0.1)
    term = "{0:.17g} * ({1} + {2} * {1}_doubt)" if caution else "{0:.17g} * {1}"
    terms = [term.format(w, point_name(n), caution) for n, w in enumerate(problem.weights)]
    group.add_subsystem("mean", om.ExecComp(f"cd = {' + '.join(terms)}"), promotes_outputs=["cd"])
    group.add_objective("cd", ref=0.01)
    return setup


def _add_shape(group: om.Group, problem: DragProblem) -> None:
    start, cage, bounds = problem.start, problem.cage, problem.bounds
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
