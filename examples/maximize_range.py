"""Maximize an airliner's range over its wing section and cruise Mach number, checked by RANS.

The section stands for a swept wing, by simple sweep theory. The lift that it must give follows
from the aircraft's weight, and the wing gets heavier as its section gets thinner.
"""

import numpy as np
import openmdao.api as om

from omsurrogate import Airfoil, AirfoilMeasures, FFDGeometry, SurrogateAero, VerifiedDriver

COS_SWEEP = np.cos(np.radians(25))
EQUATIONS = {
    "section": f"mach = flight_mach * {COS_SWEEP}",
    "structure": "empty_mass = 42e3 + 8e3 * (0.115 / thickness) ** 0.4",  # kg
    # At 11 km, where the pressure is 22.6 kPa, with 125 square metres of wing and half of the fuel.
    "level": "wing_cl = 9.81 * (empty_mass + 18e3) / (0.7 * 22.6e3 * flight_mach**2 * 125)",
    "balance": f"spare_lift = cl * {COS_SWEEP**2} - wing_cl",
    "polar": "glide = wing_cl / (cd + 0.012 + wing_cl**2 / (pi * 9.5 * 0.85))",
    "breguet": "distance = 1850 * flight_mach * glide * log(1 + 16e3 / (empty_mass + 10e3))",  # km
}


def maximize_range(driver):
    prob = om.Problem(driver=driver)
    model = prob.model
    parts = {name: om.ExecComp(equation) for name, equation in EQUATIONS.items()}
    parts["geometry"] = FFDGeometry(airfoil=Airfoil.load("rae2822"))
    parts["measures"] = AirfoilMeasures(stations=[0.35])
    parts["aero"] = SurrogateAero()
    for name, part in parts.items():
        model.add_subsystem(name, part, promotes=["*"])
    model.options["auto_order"] = True

    model.add_design_var(
        "shape", indices=[1, 2, 3, 4, 8, 9, 10, 11, 12], lower=-0.03, upper=0.03, ref=0.02
    )
    model.add_design_var("alpha", lower=0, upper=4)
    model.add_design_var("flight_mach", lower=0.72, upper=0.85, ref=0.05)
    model.add_objective("distance", ref=-1000)
    model.add_constraint("spare_lift", equals=0)
    model.add_constraint("cm", lower=-0.11, ref=0.1)
    model.add_constraint("domain_margin", lower=0)

    prob.setup()
    prob.set_val("flight_mach", 0.78)
    prob.set_val("reynolds", 2e7)
    prob.set_val("alpha", 1.5)
    prob.run_driver()
    return prob


if __name__ == "__main__":
    prob = maximize_range(VerifiedDriver(on_check=print))
    print(prob.driver.outcome.message)
    print(f"{prob['distance'][0]:.0f} km at Mach {prob['flight_mach'][0]:.3f}")
