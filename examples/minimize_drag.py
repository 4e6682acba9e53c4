"""Minimize the drag of the RAE2822 at fixed lift in OpenMDAO, with RANS checking each step.

Any other driver works too, such as `omsurrogate.ipopt()`, but then no solver checks the result.
The `ref` values below are for such drivers: `VerifiedDriver` needs no scaling.
"""

import openmdao.api as om

from omsurrogate import Airfoil, AirfoilMeasures, FFDGeometry, SurrogateAero, VerifiedDriver


def minimize_drag(driver):
    prob = om.Problem(driver=driver)
    model = prob.model
    model.add_subsystem("geometry", FFDGeometry(airfoil=Airfoil.load("rae2822")), promotes=["*"])
    model.add_subsystem("measures", AirfoilMeasures(stations=[0.25, 0.9]), promotes=["*"])
    aero = SurrogateAero(mach=0.73, alpha=2.5, reynolds=6.5e6)
    model.add_subsystem("aero", aero, promotes=["*"])

    # The cage has two rows of seven points. Its first and last columns stay put.
    inner = [1, 2, 3, 4, 5, 8, 9, 10, 11, 12]
    model.add_design_var("shape", indices=inner, lower=-0.05, upper=0.05, ref=0.02)
    model.add_design_var("alpha", lower=0, upper=5)
    model.add_objective("cd", ref=0.01)
    model.add_constraint("cl", equals=0.75)
    model.add_constraint("cm", lower=-0.1, ref=0.1)
    model.add_constraint("area", lower=0.0778, ref=0.1)
    model.add_constraint("thickness", lower=[0.1, 0.015], ref=0.1)

    prob.setup().run_driver()
    return prob


if __name__ == "__main__":
    prob = minimize_drag(VerifiedDriver(on_check=print))
    print(prob.driver.outcome.message)
    print(f"Cd {1e4 * prob['cd'][0]:.1f} counts at Cl {prob['cl'][0]:.4f}")
