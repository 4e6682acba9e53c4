"""Design a section for the least fuel over a mission of 101 nodes, checked by RANS.

The lift at each node follows from the fuel that is still to be burned, and the fuel from the drag.
The driver solves five nodes that stand for the rest, and all of them at the end. The section stands
for a wing with 25 degrees of sweep.
"""

import numpy as np
import openmdao.api as om

from omsurrogate import Airfoil, AirfoilMeasures, FFDGeometry, SurrogateAero, VerifiedDriver

AREA, CHORD, COS_SWEEP = 110.0, 3.7, np.cos(np.radians(25))  # square metres, and metres
LANDING_WEIGHT = 570e3  # N
CONSUMPTION = 1.6e-4  # of fuel, by weight, for each unit of thrust and each second
# Climb, cruise with one step up, and descent: the distance in km, the altitude in m, and Mach.
PROFILE = [
    (0, 6000, 0.6),
    (250, 10400, 0.81),
    (1900, 10400, 0.81),
    (2000, 11000, 0.81),
    (3800, 11000, 0.81),
    (4000, 6000, 0.62),
]


def flight(nodes):
    """At each node: Mach, dynamic pressure, Reynolds number, seconds flown and angle of climb."""
    corners = 1e3 * np.array(PROFILE)[:, 0]
    distance = np.linspace(0, corners[-1], nodes)
    altitude, mach = (np.interp(distance, corners, each) for each in np.array(PROFILE).T[1:])
    temperature = 288.15 - 0.0065 * altitude
    pressure = 101325 * (temperature / 288.15) ** 5.256
    speed = mach * np.sqrt(1.4 * 287 * temperature)
    viscosity = 1.458e-6 * temperature**1.5 / (temperature + 110.4)
    reynolds = pressure / (287 * temperature) * speed * CHORD / viscosity
    seconds = corners[-1] / nodes / speed
    return mach, 0.7 * pressure * mach**2, reynolds, seconds, np.gradient(altitude, distance)


def minimize_fuel(driver, nodes=101):
    mach, dynamic, reynolds, seconds, climb = flight(nodes)
    each = {"shape": nodes}
    known = {"force": {"val": dynamic * AREA, "constant": True}}
    lift = om.ExecComp(
        f"cl = ({LANDING_WEIGHT} + to_burn) / force / {COS_SWEEP**2}",
        has_diag_partials=True,
        **each,
        **known,
    )
    wing_cl = f"(cl * {COS_SWEEP**2})"
    thrust = f"cd + 0.012 + {wing_cl}**2 / (pi * 9.5 * 0.85) + {wing_cl} * climb"
    burn = om.ExecComp(
        f"burned = rate * force * ({thrust})",
        has_diag_partials=True,
        rate={"val": CONSUMPTION * seconds, "constant": True},
        climb={"val": climb, "constant": True},
        **each,
        **known,
    )
    aero = SurrogateAero(num_nodes=nodes, given="cl", mach=mach * COS_SWEEP, reynolds=reynolds)

    prob = om.Problem(driver=driver)
    model = prob.model
    model.add_subsystem("geometry", FFDGeometry(airfoil=Airfoil.load("rae2822")), promotes=["*"])
    model.add_subsystem("measures", AirfoilMeasures(stations=[0.15, 0.65]), promotes=["*"])
    mission = model.add_subsystem("mission", om.Group(), promotes=["*"])
    for name, part in {"lift": lift, "aero": aero, "burn": burn, "tank": Tank(nodes)}.items():
        mission.add_subsystem(name, part, promotes=["*"])
    mission.nonlinear_solver = om.NonlinearBlockGS(atol=1e-3, rtol=0, maxiter=30, iprint=-1)
    mission.linear_solver = om.LinearBlockGS(atol=1e-14, rtol=1e-10, maxiter=30, iprint=-1)

    inner = [1, 2, 3, 4, 5, 8, 9, 10, 11, 12]
    model.add_design_var("shape", indices=inner, lower=-0.03, upper=0.03, ref=0.02)
    model.add_objective("fuel", ref=1e4, units="kg")
    prob.setup().run_model()
    model.add_constraint("thickness", lower=prob["thickness"].copy(), ref=0.1)
    model.add_constraint("nose_radius", lower=prob["nose_radius"].copy(), ref=0.01)
    model.add_constraint("cm", indices=[nodes // 2], lower=-0.11, ref=0.1)
    prob.setup().run_driver()
    return prob


class Tank(om.ExplicitComponent):
    """The weight of the fuel that is still to burn at the middle of each node, and all its mass."""

    def __init__(self, nodes):
        super().__init__()
        self.ahead = np.triu(np.ones((nodes, nodes))) - np.eye(nodes) / 2

    def setup(self):
        self.add_input("burned", shape=len(self.ahead))
        self.add_output("to_burn", np.full(len(self.ahead), 5e4))
        self.add_output("fuel", units="kg")
        self.declare_partials("to_burn", "burned", val=self.ahead)
        self.declare_partials("fuel", "burned", val=1 / 9.81)

    def compute(self, inputs, outputs):
        outputs["to_burn"] = self.ahead @ inputs["burned"]
        outputs["fuel"] = inputs["burned"].sum() / 9.81


if __name__ == "__main__":
    prob = minimize_fuel(VerifiedDriver(on_check=print))
    print(prob.driver.outcome.message)
    print(f"{prob['fuel'][0]:.0f} kg of fuel")
