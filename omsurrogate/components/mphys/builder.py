"""The builders, and the group that each puts into a scenario."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import openmdao.api as om
from mphys import Builder
from numpy.typing import ArrayLike

from omsurrogate.cfd.variables import COEFFICIENTS, INPUTS
from omsurrogate.components.aero import AeroComponent
from omsurrogate.components.mphys.problem import Conditions, Functions, ProblemInputs
from omsurrogate.components.mphys.surface import SectionFrame, SectionOfSurface, SurfaceMesh
from omsurrogate.components.rans import RANSAero
from omsurrogate.components.surrogate import SurrogateAero
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.extruded import ExtrudedAirfoil

Surface = Airfoil | str | os.PathLike[str] | ArrayLike


class _AeroBuilder(Builder):
    def __init__(self, surface: Surface, new_aero: Callable[[], AeroComponent]) -> None:
        if isinstance(surface, str | os.PathLike):
            surface = Airfoil.load(surface)
        self._new_aero = new_aero
        self._surface = (
            ExtrudedAirfoil.of(surface)
            if isinstance(surface, Airfoil)
            else ExtrudedAirfoil(surface)
        )

    def initialize(self, comm: Any) -> None:
        """Raise `InputError` if the MPI communicator ``comm`` has more than one process."""
        if comm.size > 1:
            raise InputError(f"{type(self).__name__} runs on one process. Run without mpirun.")

    def get_mesh_coordinate_subsystem(self, scenario_name: str | None = None) -> SurfaceMesh:
        """A component that outputs the baseline's nodes, the same for every scenario."""
        return SurfaceMesh(self._surface)

    def get_coupling_group_subsystem(self, scenario_name: str | None = None) -> ProblemInputs:
        """A component that computes nothing, but takes the ``AeroProblem``'s variables.

        Scripts written for ADflow connect those to the coupling group too.
        """
        return ProblemInputs()

    def get_post_coupling_subsystem(self, scenario_name: str | None = None) -> om.Group:
        """The group ``aero_post``, which computes the forces from the surface and the flow."""
        return _Analysis(self._surface, self._new_aero)

    def get_number_of_nodes(self) -> int:
        """The number of the surface's nodes, on both span planes."""
        return len(self._surface.nodes)

    def get_ndof(self) -> int:
        """The number of coordinates of each node, which is 3."""
        return 3


class SurrogateBuilder(_AeroBuilder):
    """An MPhys builder that puts a `SurrogateAero` into each ``ScenarioAerodynamic``.

    Parameters
    ----------
    surface : Airfoil, str, Path or array
        An `Airfoil`, its name or its file, which is extruded from z = 0 to 1. Or the xyz nodes, in
        any order, of a surface that is one cell thick along z or y, with x aft.
    **options
        Those of the component, such as ``model`` and ``strict``.
        A scenario is one flow at a given alpha, so ``num_nodes`` and ``given="cl"`` are refused.
    """

    def __init__(self, surface: Surface, **options: Any) -> None:
        super().__init__(surface, partial(SurrogateAero, **options))


class RANSBuilder(_AeroBuilder):
    """An MPhys builder that puts a `RANSAero` into each ``ScenarioAerodynamic``.

    Parameters
    ----------
    surface : Airfoil, str, Path or array
        An `Airfoil`, its name or its file, which is extruded from z = 0 to 1. Or the xyz nodes, in
        any order, of a surface that is one cell thick along z or y, with x aft.
    **options
        Those of the component, such as ``solver``, which is `Builtin()` by default.
        A scenario is one flow at a given alpha, so ``num_nodes`` and ``given="cl"`` are refused.
    """

    def __init__(self, surface: Surface, **options: Any) -> None:
        super().__init__(surface, partial(RANSAero, **options))


class _Analysis(om.Group):
    """Computes a scenario's functions from the surface's nodes and the flow."""

    def __init__(self, surface: ExtrudedAirfoil, new_aero: Callable[[], AeroComponent]) -> None:
        super().__init__()
        self._surface, self._new_aero = surface, new_aero

    def setup(self) -> None:
        self.add_subsystem("section", SectionOfSurface(self._surface), promotes_inputs=["*"])
        self.add_subsystem("frame", SectionFrame())
        self.add_subsystem("conditions", Conditions(), promotes_inputs=list(Conditions.NAMES))
        aero = self._new_aero()
        if aero.options["num_nodes"] or aero.options["given"] != "alpha":
            raise InputError(
                "A scenario is one flow at a given alpha. Leave out num_nodes and given."
            )
        self.add_subsystem("aero", aero, promotes_outputs=["cp", "*_uncertainty", "domain_margin"])
        self.add_subsystem("functions", Functions(self._surface), promotes_outputs=["*"])

        self.connect("section.coords", ["frame.coords", "aero.coords"])
        self.connect("frame.chord", ["conditions.chord", "functions.chord"])
        self.connect("frame.quarter_chord", "functions.quarter_chord")
        for name in INPUTS:
            self.connect(f"conditions.section_{name}", f"aero.{name}")
        for name in COEFFICIENTS:
            self.connect(f"aero.{name}", f"functions.section_{name}")

    def mphys_set_ap(self, ap: Any) -> None:
        """Take the flow, the reference sizes and the functions from an ``AeroProblem``."""
        for part in (self.conditions, self.functions):
            part.mphys_set_ap(ap)
            if part.variables:
                self.promotes(part.name, inputs=list(part.variables))
