"""A drag problem as an OpenMDAO one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Array
from omsurrogate.cfd.mesh import SHARP_GAP
from omsurrogate.components.aero import AeroComponent
from omsurrogate.components.ffd import LinearGeometry
from omsurrogate.components.measures import AirfoilMeasures
from omsurrogate.optimization.drag.problem import DragProblem
from omsurrogate.optimization.drag.shapes import Cage

MAX_TURN = 6.0  # of alpha from the baseline's, in degrees


def point_name(node: int) -> str:
    return f"point{node + 1}"


def assemble(
    problem: DragProblem,
    alphas: Sequence[float],
    new_aero: Callable[..., AeroComponent],
    caution: float = 0.0,
) -> om.Problem:
    """The problem with no driver, and not yet set up.

    Parameters
    ----------
    alphas
        Each point's first alpha, in degrees.
    new_aero
        Makes the component ``points`` from its options. It has a node for each operating point.
    caution
        This times each drag's uncertainty is added to that drag.
    """
    setup, points = om.Problem(reports=False), problem.points
    group = setup.model
    _add_shape(group, problem)
    flows = {"mach": [p.mach for p in points], "reynolds": [p.reynolds_number for p in points]}
    aero = new_aero(num_nodes=len(points), alpha=alphas, **flows)
    group.add_subsystem("points", aero, promotes_inputs=["coords"])

    if trimmed := [n for n, point in enumerate(points) if point.cl is not None]:
        first = np.array(alphas)[trimmed]
        group.add_design_var(
            "points.alpha", indices=trimmed, lower=first - MAX_TURN, upper=first + MAX_TURN
        )
    for n, point in enumerate(points):
        at = point_name(n)
        if point.cl is not None:
            group.add_constraint("points.cl", indices=[n], equals=point.cl, alias=f"{at}.cl")
        if point.cm_min is not None or point.cm_max is not None:
            limits = {"lower": point.cm_min, "upper": point.cm_max}
            group.add_constraint("points.cm", indices=[n], ref=0.1, alias=f"{at}.cm", **limits)

    terms = {"cd": problem.weights} | (
        {"cd_uncertainty": caution * problem.weights} if caution else {}
    )
    group.add_subsystem("mean", _WeightedSum(terms), promotes_outputs=[("sum", "cd")])
    for name in terms:
        group.connect(f"points.{name}", f"mean.{name}")
    group.add_objective("cd", ref=0.01)
    return setup


def _add_shape(group: om.Group, problem: DragProblem) -> None:
    start, cage, bounds = problem.start, problem.cage, problem.bounds
    stations = [bound.x for bound in bounds if bound.x is not None]
    basis = cage.basis(start.coords)
    group.add_subsystem("geometry", _Geometry(basis, airfoil=start), promotes=["*"])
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
    # A cage reaches past the trailing edge, so its free columns can still open or close a base.
    if start.section.te_gap >= SHARP_GAP and isinstance(cage, Cage):
        group.add_constraint("te_gap", equals=start.section.te_gap, ref=0.01)
    # Alpha turns the section, so the cage need not: the nose stays, unless it is frozen anyway.
    if isinstance(cage, Cage) and any(number % cage.columns == 0 for number in cage.free):
        nose = int(np.argmin(start.coords[:, 0]))
        height = start.coords[nose, 1]
        place = {"indices": [2 * nose + 1], "flat_indices": True}
        group.add_constraint("coords", equals=height, ref=chord, alias="nose", **place)


class _Geometry(LinearGeometry):
    def __init__(self, basis: Array, **options: object) -> None:
        super().__init__(**options)
        self._given = basis

    def basis(self) -> Array:
        return self._given


class _WeightedSum(om.ExplicitComponent):
    """The ``sum`` of each input's entries, times the ``weights`` of that input."""

    def __init__(self, weights: dict[str, Array]) -> None:
        super().__init__()
        self._weights = weights

    def setup(self) -> None:
        self.add_output("sum")
        for name, weights in self._weights.items():
            self.add_input(name, shape=len(weights))
            self.declare_partials("sum", name, val=weights)

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["sum"] = sum(weights @ inputs[name] for name, weights in self._weights.items())
