"""An MPhys airfoil script as it is written for ADflow, with pyGeo and an `AeroProblem`.

Nothing in `Airfoil2D` knows which builder it has. The script runs on the surrogate, with RANS
checks; given the argument `adflow`, it runs on ADflow alone.
"""

import sys

import numpy as np
import openmdao.api as om
from baseclasses import AeroProblem
from mphys import MPhysVariables, Multipoint
from mphys.scenarios import ScenarioAerodynamic
from pygeo.mphys import OM_DVGEOCOMP

from omsurrogate import ADflow, Airfoil, FFDGeometry, VerifiedDriver
from omsurrogate.mphys import SurrogateBuilder

SURFACE = MPhysVariables.Aerodynamics.Surface


class Airfoil2D(Multipoint):
    def __init__(self, builder):
        super().__init__()
        self.builder = builder

    def setup(self):
        self.builder.initialize(self.comm)
        self.add_subsystem("dvs", om.IndepVarComp(), promotes=["*"])
        self.add_subsystem("mesh", self.builder.get_mesh_coordinate_subsystem())
        self.add_subsystem("geometry", OM_DVGEOCOMP(file="cage.xyz", type="ffd"))
        self.mphys_add_scenario("cruise", ScenarioAerodynamic(aero_builder=self.builder))
        given, moved = SURFACE.Geometry.COORDINATES_INPUT, SURFACE.Geometry.COORDINATES_OUTPUT
        self.connect(f"mesh.{SURFACE.Mesh.COORDINATES}", f"geometry.{given}")
        self.connect(f"geometry.{moved}", f"cruise.{SURFACE.COORDINATES}")

    def configure(self):
        ap = AeroProblem(
            "cruise",
            mach=0.75,
            altitude=10_000,
            alpha=1.5,
            areaRef=1.0,
            chordRef=1.0,
            xRef=0.25,
            evalFuncs=["cl", "cd", "cmz"],
        )
        ap.addDV("alpha", name="aoa", units="deg")
        self.cruise.coupling.mphys_set_ap(ap)
        self.cruise.aero_post.mphys_set_ap(ap)

        geometry = self.geometry
        geometry.nom_add_discipline_coords(SURFACE.Geometry, self.mesh.mphys_get_surface_mesh())
        geometry.nom_setConstraintSurface(self.mesh.mphys_get_triangulated_surface())
        front, back = ([[x, 0, 0.01], [x, 0, 0.99]] for x in (0.01, 0.99))
        geometry.nom_addVolumeConstraint("volume", front, back, nSpan=2, nChord=30)
        inner = geometry.nom_getDVGeo().getLocalIndex(0)[1:-1].reshape(-1, 2)
        rises = [dict.fromkeys(pair, np.array([0.0, 1.0, 0.0])) for pair in inner]
        geometry.nom_addShapeFunctionDV("shape", rises)

        self.dvs.add_output("shape", np.zeros(len(rises)))
        self.dvs.add_output("aoa", ap.alpha, units="deg")
        self.connect("shape", "geometry.shape")
        self.connect("aoa", ["cruise.coupling.aoa", "cruise.aero_post.aoa"])
        self.add_design_var("shape", lower=-0.015, upper=0.015, ref=0.02)
        self.add_design_var("aoa", lower=0, upper=5)
        self.add_objective("cruise.aero_post.cd", ref=0.01)
        self.add_constraint("cruise.aero_post.cl", equals=0.4)
        self.add_constraint("geometry.volume", lower=1.0)


def new_problem(builder, driver=None):
    FFDGeometry(airfoil=Airfoil.load("naca0012"), cage=(7, 2)).write_cage("cage.xyz")
    return om.Problem(Airfoil2D(builder), driver).setup(mode="rev")


def adflow_builder():
    from adflow.mphys import ADflowBuilder

    solver = ADflow(mesh="coarse")
    solver.write_mesh(Airfoil.load("naca0012"), 6.4e6, "mesh.cgns")
    options = solver.options | {"gridFile": "mesh.cgns"}
    return ADflowBuilder(options, err_on_convergence_fail=True, write_solution=False)


if __name__ == "__main__":
    if sys.argv[1:] == ["adflow"]:
        prob = new_problem(adflow_builder(), om.ScipyOptimizeDriver(optimizer="SLSQP", tol=1e-3))
    else:
        prob = new_problem(SurrogateBuilder("naca0012"), VerifiedDriver(on_check=print))
    prob.run_driver()
    print(f"Cd {1e4 * prob['cruise.aero_post.cd'][0]:.1f} counts")
