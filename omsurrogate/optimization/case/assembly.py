"""A design problem as an OpenMDAO one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.mesh import SHARP_GAP
from omsurrogate.cfd.variables import CP_X
from omsurrogate.components.aero import AeroComponent
from omsurrogate.components.measures import AirfoilMeasures
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.geometry.section import Section
from omsurrogate.optimization.case.constraints import without_reversals
from omsurrogate.optimization.case.limits import limits_of
from omsurrogate.optimization.case.parts import Geometry, Linear, MeanFigure
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.shapes import Cage
from omsurrogate.optimization.tuning import MERIT

SHAPE_UNIT = 0.02  # of the chord: what a driver sees as 1 of a shape variable
MAX_TURN = 6.0  # of alpha from the baseline's, in degrees
_USUAL = {"cl": 1.0, "cm": 0.1, "cd": 0.01, "cp": 1.0, "separation": 0.1}
_USUAL |= {"area": 0.1, "thickness": 0.1, "max_thickness": 0.1, "nose_radius": 0.01, "te_angle": 10}


def point_name(node: int) -> str:
    return f"point{node + 1}"


def assemble(
    problem: DesignProblem,
    baseline: Sequence[Analysis],
    new_aero: Callable[..., AeroComponent],
    caution: float = 0.0,
    conditioned: bool = False,
) -> om.Problem:
    """The problem with no driver, and not yet set up.

    Parameters
    ----------
    baseline
        The baseline's flow at each node. It gives the first alphas, and the limits that are shares.
    new_aero
        Makes the component ``points`` from its options. It has the problem's nodes.
    caution
        This times each drag's uncertainty is added to that drag in the objective.
    conditioned
        Whether the design variables are `_in_degrees`, in place of the shape's own. That helps a
        plain optimizer with a fine cage. `VerifiedDriver` does the like by itself.
    """
    setup, nodes = om.Problem(reports=False), problem.nodes
    group = setup.model
    _add_variables(group, problem, conditioned)
    _add_shape(group, problem)
    flows = {key.name: [getattr(one.flow, key.name) for one in baseline] for key in fields(Flow)}
    group.add_subsystem(
        "points", new_aero(num_nodes=len(nodes), **flows), promotes_inputs=["coords"]
    )

    if turning := problem.turning:
        first = np.array(flows["alpha"])[turning]
        group.add_design_var(
            "points.alpha", indices=turning, lower=first - MAX_TURN, upper=first + MAX_TURN
        )
    _add_limits(group, problem, baseline)

    mean = MeanFigure(problem, caution)
    group.add_subsystem("mean", mean, promotes_outputs=[("mean", problem.objective.name)])
    for name in mean.inputs:
        group.connect(f"points.{name}", f"mean.{name}")
    group.add_objective(problem.objective.name, ref=problem.objective.usual)
    return setup


def _add_limits(group: om.Group, problem: DesignProblem, baseline: Sequence[Analysis]) -> None:
    for n, node in enumerate(problem.nodes):
        for name, lower, upper in limits_of(problem, node, baseline[n]):
            ends = {"equals": lower} if lower == upper else {"lower": lower, "upper": upper}
            size = len(CP_X) if name == "cp" else 1
            group.add_constraint(
                f"points.{name}",
                indices=np.arange(n * size, (n + 1) * size),
                flat_indices=True,
                ref=_USUAL[name],
                alias=f"{point_name(n)}.{name}",
                **ends,
            )
    lifts = np.eye(len(problem.nodes))
    if linked := {n: node for n, node in enumerate(problem.nodes) if node.follows is not None}:
        apart = Linear(np.array([lifts[n] - lifts[node.follows] for n, node in linked.items()]))
        group.add_subsystem("spread", apart, promotes_outputs=[("y", "lift_spread")])
        group.connect("points.cl", "spread.x")
        group.add_constraint(
            "lift_spread", equals=np.array([node.offset for node in linked.values()])
        )


def _add_variables(group: om.Group, problem: DesignProblem, conditioned: bool) -> None:
    start, cage = problem.start, problem.cage
    basis, chord = cage.basis(start.coords), start.section.chord
    move = cage.max_move * chord
    bounds = {"indices": cage.free, "lower": -move, "upper": move}
    if conditioned:
        mixes = np.eye(basis.shape[1])[:, cage.free] @ _in_degrees(
            start.section, basis[:, cage.free], move
        )
        group.add_subsystem("start", om.IndepVarComp("steps", np.zeros(len(cage.free))))
        group.add_subsystem("mix", Linear(mixes), promotes_outputs=[("y", "shape")])
        group.connect("start.steps", "mix.x")
        group.add_design_var("start.steps")
        group.add_constraint("shape", ref=move, linear=True, **bounds)
    else:
        group.add_design_var("shape", ref=SHAPE_UNIT * chord, **bounds)
    group.add_subsystem("geometry", Geometry(basis, airfoil=start), promotes=["*"])


def _in_degrees(section: Section, basis: Array, move: float) -> Array:
    """Mixes of the variables, each of which changes the `position` by a degree in its own way."""
    shifts = SLOPES.T @ section.jacobian[:-1, 1::2] @ basis
    travel = MERIT.range_cost / (2 * move) * np.eye(basis.shape[1])
    _, gains, mixes = np.linalg.svd(np.vstack([shifts, travel]), full_matrices=False)
    return np.asarray(mixes.T / gains)


def _add_shape(group: om.Group, problem: DesignProblem) -> None:
    start, cage, bounds = problem.start, problem.cage, problem.bounds
    stations = [bound.x for bound in bounds if bound.x is not None]
    further = [bound.measure for bound in bounds if bound.measure in AirfoilMeasures.FURTHER]
    further += ["curvature"] * problem.constraints.no_reversals
    group.add_subsystem(
        "measures", AirfoilMeasures(stations=stations, further=further), promotes=["*"]
    )

    chord = start.section.chord
    for bound in bounds:
        ends: dict[str, Any] = {"lower": bound.lower, "upper": bound.upper}
        if bound.lower == bound.upper:
            ends = {"equals": bound.lower}
        if bound.x is not None:
            ends |= {"indices": [stations.index(bound.x)], "alias": bound.name}
        group.add_constraint(bound.measure, ref=_USUAL[bound.measure], **ends)
    if problem.constraints.no_reversals:
        signs = Linear(without_reversals(start.section))
        group.add_subsystem("reversals", signs, promotes_outputs=[("y", "no_reversals")])
        group.connect("curvature", "reversals.x")
        group.add_constraint("no_reversals", lower=0)
    if not isinstance(cage, Cage):
        return
    # A cage reaches past the trailing edge, so its free columns can still open or close a base.
    if start.section.te_gap >= SHARP_GAP:
        group.add_constraint("te_gap", equals=start.section.te_gap, ref=0.01)
    # Alpha turns the section, so the cage need not: the nose stays, unless it is frozen anyway.
    if any(number % cage.columns == 0 for number in cage.free):
        nose = int(np.argmin(start.coords[:, 0]))
        place = {"indices": [2 * nose + 1], "flat_indices": True}
        group.add_constraint(
            "coords", equals=start.coords[nose, 1], ref=chord, alias="nose", **place
        )
