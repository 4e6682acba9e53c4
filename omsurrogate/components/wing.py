"""A wing's profile drag, from its sections."""

from __future__ import annotations

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Array
from omsurrogate.components import strips
from omsurrogate.components.rans import RANSAero
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil

MAX_STRIPS = 2000


class WingProfileDrag(om.Group):
    """The drag of friction, form and shocks, strip by strip, by simple sweep theory.

    A strip lies between two chordwise lines of the mesh. With the cosine c of its sweep, its flow
    is that of its section made 1/c as thick, at c times the Mach number and 1/c² times the lift.
    Its drag is that flow's friction, plus c³ times its pressure drag. Induced drag is left out.

    Options
    -------
    mesh : (chordwise, spanwise, 3), m
        The first value of that input: a whole wing or half of one, with x downstream and y along
        the span, as OpenAeroStruct has it.
    sections : dict
        The streamwise `Airfoil` at each share of the semispan, from 0 at the root to 1 at the tip.
        They are blended linearly, at the strips' places in the option ``mesh``. One `Airfoil`
        alone is that of the whole span.
    sweep_line : float
        The x/c whose sweep counts. It is 0.5 by default, near where a shock lies.
    aero : SurrogateAero or RANSAero
        The class that gives the strips' flows, which becomes the subsystem ``aero``.
    aero_options : dict
        Further options of that, such as ``model`` or ``solver``.
    units : str
        The length unit of the sections' points, if your model gives them one.

    Inputs
    ------
    mesh : m
    cl : (strips,)
        Each strip's lift, on its streamwise chord.
    mach, reynolds_per_length : 1/m
        Of the free stream.
    coords_0, coords_1 ...
        The points of each of the ``sections``, from the root outward.

    Outputs
    -------
    CD
        On the area of the strips, so it is the same for half of a symmetric wing and for all of it.
    CD_uncertainty
        The mean of the strips' uncertainties in drag. It does not cover the error of strip theory.
    cd, area, cos_sweep : (strips,)
    """

    def initialize(self) -> None:
        declare = self.options.declare
        declare("mesh", types=np.ndarray, recordable=False, desc="The wing's first mesh, in m.")
        declare("sections", types=(dict, Airfoil), recordable=False, desc="By their places.")
        declare("sweep_line", default=0.5, lower=0, upper=1, desc="The x/c whose sweep counts.")
        declare("aero", default=SurrogateAero, values=(SurrogateAero, RANSAero), recordable=False)
        declare("aero_options", default={}, types=dict, recordable=False, desc="Options of aero.")
        declare("units", default=None, types=str, allow_none=True, desc="Of the sections' points.")

    def setup(self) -> None:
        options, add = self.options, self.add_subsystem
        mesh, sections = self._mesh(), self._sections()
        count, places = mesh.shape[1] - 1, _places_along_span(mesh)
        weights = np.column_stack(
            [np.interp(places, [*sections], w) for w in np.eye(len(sections))]
        )
        names = [f"section_{number}" for number in range(len(sections))]

        planform = ["mesh", "cl", "mach", "reynolds_per_length", "area", "cos_sweep"]
        add("flows", strips.NormalFlows(mesh, options["sweep_line"]), promotes=planform)
        for number, (name, airfoil) in enumerate(zip(names, sections.values(), strict=True)):
            points = [("coords", f"coords_{number}")]
            add(name, strips.Resampled(airfoil, options["units"]), promotes=points)
            self.connect(f"{name}.points", f"blend.{name}")
        add("blend", strips.NormalSections(weights, names), promotes=["cos_sweep"])
        add("aero", options["aero"](num_nodes=count, given="cl", **options["aero_options"]))
        add("streamwise", strips.StreamwiseDrag(count), promotes=["cos_sweep", "cd"])
        add("total", strips.AreaMean(count), promotes=["area", ("values", "cd"), ("mean", "CD")])
        add("spread", strips.AreaMean(count), promotes=["area", ("mean", "CD_uncertainty")])
        for source, target in {
            "blend.coords": "aero.coords",
            "flows.normal_mach": "aero.mach",
            "flows.normal_cl": "aero.cl",
            "flows.reynolds": "aero.reynolds",
            "aero.cd": "streamwise.normal_cd",
            "aero.cd_friction": "streamwise.friction",
            "aero.cd_uncertainty": "spread.values",
        }.items():
            self.connect(source, target)

    def configure(self) -> None:
        if "cd_friction" not in self.aero.results:
            raise InputError(
                f"{self.msginfo}: sweep acts on pressure drag alone, so the model or the solver "
                "must give `cd_friction`. Use the shipped model, or one adapted from it."
            )

    def _mesh(self) -> Array:
        mesh = np.array(self.options["mesh"].real, dtype=float)
        if (
            mesh.ndim != 3
            or min(mesh.shape) < 2
            or mesh.shape[2] != 3
            or mesh.shape[1] > MAX_STRIPS + 1
        ):
            raise InputError(
                f"{self.msginfo}: the mesh has the shape {mesh.shape}. Give (chordwise, spanwise, "
                f"3), with two or more points each way and at most {MAX_STRIPS} strips."
            )
        chords, widths = mesh[-1] - mesh[0], np.diff(mesh[0, :, 1:], axis=0)
        is_downstream = chords[:, 0] >= np.linalg.norm(chords[:, 1:], axis=1)
        if not (is_downstream.all() and chords.any() and widths.any(axis=1).all()):
            raise InputError(
                f"{self.msginfo}: the mesh's first axis must run from the leading edge toward +x, "
                "and its second along the span."
            )
        return mesh

    def _sections(self) -> dict[float, Airfoil]:
        given = self.options["sections"]
        sections = {0.0: given} if isinstance(given, Airfoil) else given
        if not sections or not all(
            isinstance(place, int | float) and 0 <= place <= 1 and isinstance(airfoil, Airfoil)
            for place, airfoil in sections.items()
        ):
            raise InputError(
                f"{self.msginfo}: give `sections` as Airfoils by their shares of the semispan, "
                "such as {0: root, 1: tip}."
            )
        return dict(sorted(sections.items()))


def _places_along_span(mesh: Array) -> Array:
    """Of each strip's middle: its distance from the root, over that of the farthest tip.

    The root is where the leading edge crosses y = 0, or else its end that is nearest the x axis.
    """
    edge = mesh[0, :, 1:]
    along = np.append(0, np.linalg.norm(np.diff(edge, axis=0), axis=1).cumsum())
    if edge[0, 0] * edge[-1, 0] < 0:
        root = np.interp(0, edge[:, 0] * np.sign(edge[-1, 0]), along)
    else:
        root = along[0 if np.linalg.norm(edge[0]) < np.linalg.norm(edge[-1]) else -1]
    return np.asarray(np.abs((along[1:] + along[:-1]) / 2 - root) / np.abs(along - root).max())
