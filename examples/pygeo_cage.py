"""Minimize drag over the variables of a pyGeo `DVGeometry`, with RANS checking each step."""

import numpy as np
import openmdao.api as om
from pygeo import DVGeometry

from omsurrogate import (
    Airfoil,
    AirfoilMeasures,
    FFDGeometry,
    PyGeoGeometry,
    SurrogateAero,
    VerifiedDriver,
)


def minimize_drag(driver):
    airfoil = Airfoil.load("rae2822")
    FFDGeometry(airfoil=airfoil, cage=(8, 2)).write_cage("cage.xyz")  # or a file of your own
    geometry = DVGeometry("cage.xyz")
    # Each variable raises one inner control point, on both span planes.
    inner = geometry.getLocalIndex(0)[1:-1].reshape(-1, 2)
    rises = [dict.fromkeys(pair, np.array([0.0, 1.0, 0.0])) for pair in inner]
    geometry.addShapeFunctionDV("shape", rises)

    prob = om.Problem(driver=driver)
    model = prob.model
    model.add_subsystem("geometry", PyGeoGeometry(DVGeo=geometry, airfoil=airfoil), promotes=["*"])
    model.add_subsystem("measures", AirfoilMeasures(), promotes=["*"])
    model.add_subsystem("aero", SurrogateAero(mach=0.73, alpha=2, reynolds=6.5e6), promotes=["*"])
    model.add_design_var("shape", lower=-0.01, upper=0.01)
    model.add_design_var("alpha", lower=0, upper=4)
    model.add_objective("cd")
    model.add_constraint("cl", equals=0.7)
    model.add_constraint("area", lower=0.0778)
    prob.setup().run_driver()
    return prob


if __name__ == "__main__":
    prob = minimize_drag(VerifiedDriver(on_check=print))
    print(f"Cd {1e4 * prob['cd'][0]:.1f} counts at Cl {prob['cl'][0]:.4f}")
