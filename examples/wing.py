"""Optimize the twist and three sections of a swept transport wing, checked by RANS.

OpenAeroStruct's vortex lattice gives the lift of each strip and the induced drag. Its own estimates
of viscous and wave drag are off, and `WingProfileDrag` takes their place. It needs
`pip install openaerostruct`.
"""

import numpy as np
import openmdao.api as om
from openaerostruct.aerodynamics.aero_groups import AeroPoint
from openaerostruct.geometry.geometry_group import Geometry

from omsurrogate import Airfoil, AirfoilMeasures, FFDGeometry, VerifiedDriver, WingProfileDrag

MACH, LIFT = 0.78, 0.5
REYNOLDS_PER_METRE = 5.9e6  # at 11 km
SECTIONS = {0.0: "sc20414", 0.4: "sc20612", 1.0: "sc20410"}  # by their shares of the semispan
CM_MIN = -0.14  # of each strip's flow


def swept_mesh(strips=20, semispan=17.0, sweep=27.0, root=5.5, tip=1.6):
    """The left half of a tapered wing, from its tip to its root."""
    y = np.linspace(-semispan, 0, strips + 1)
    chords = np.interp(-y, [0, semispan], [root, tip])
    x = -y * np.tan(np.radians(sweep)) + np.outer(np.linspace(0, 1, 3), chords)
    return np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1)


def add_lattice(model, mesh, symmetry=True):
    """OpenAeroStruct's own parts: the subsystems `wing` and `cruise`."""
    surface = {
        "name": "wing",
        "mesh": mesh,
        "symmetry": symmetry,
        "twist_cp": np.zeros(4),
        "S_ref_type": "wetted",
        "with_viscous": False,
        "with_wave": False,
        "CL0": 0.0,
        "CD0": 0.0,
        "k_lam": 0.0,
        "c_max_t": 0.38,
    }
    model.add_subsystem("wing", Geometry(surface=surface))
    flight = ["alpha", "Mach_number", "re"]
    model.add_subsystem("cruise", AeroPoint(surfaces=[surface], compressible=True), promotes=flight)
    model.connect("wing.mesh", ["cruise.wing.def_mesh", "cruise.aero_states.wing_def_mesh"])
    model.set_input_defaults("alpha", 4.75, units="deg")
    model.set_input_defaults("cruise.v", 295 * MACH, units="m/s")
    model.set_input_defaults("cruise.rho", 0.364, units="kg/m**3")
    model.set_input_defaults("Mach_number", MACH)
    model.set_input_defaults("re", REYNOLDS_PER_METRE, units="1/m")


def add_profile_drag(model, mesh, sections):
    flight = [("mach", "Mach_number"), ("reynolds_per_length", "re")]
    model.add_subsystem("profile", WingProfileDrag(mesh=mesh, sections=sections), promotes=flight)
    model.connect("wing.mesh", "profile.mesh")
    model.connect("cruise.wing_perf.Cl", "profile.cl")
    model.add_subsystem("total", om.ExecComp("CD = induced + profile"), promotes=["CD"])
    model.connect("cruise.wing_perf.CDi", "total.induced")
    model.connect("profile.CD", "total.profile")


def add_section(model, number, airfoil):
    """Its shape may change, but it keeps its nose radius and its thickness at the spars."""
    name, spars = f"section_{number}", [0.15, 0.65]
    group = model.add_subsystem(name, om.Group())
    group.add_subsystem("geometry", FFDGeometry(airfoil=airfoil, cage=(7, 2)), promotes=["*"])
    group.add_subsystem("measures", AirfoilMeasures(stations=spars), promotes=["*"])
    model.connect(f"{name}.coords", f"profile.coords_{number}")

    first = om.Problem(reports=False)
    first.model.add_subsystem(
        "measures", AirfoilMeasures(airfoil=airfoil, stations=spars), promotes=["*"]
    )
    first.setup().run_model()
    inner = [1, 2, 3, 4, 5, 8, 9, 10, 11, 12]
    group.add_design_var("shape", indices=inner, lower=-0.015, upper=0.015, ref=0.02)
    group.add_constraint("thickness", lower=first["thickness"], ref=0.1)
    group.add_constraint("nose_radius", lower=first["nose_radius"], ref=0.01)


def optimize_wing(driver, mesh):
    prob = om.Problem(driver=driver)
    model = prob.model
    sections = {place: Airfoil.load(name) for place, name in SECTIONS.items()}
    for number, airfoil in enumerate(sections.values()):
        add_section(model, number, airfoil)
    add_lattice(model, mesh)
    add_profile_drag(model, mesh, sections)

    model.add_design_var("wing.twist_cp", lower=-5, upper=5)
    model.add_objective("CD", ref=0.01)
    model.add_constraint("cruise.wing_perf.CL", equals=LIFT)
    model.add_constraint("profile.aero.cm", lower=CM_MIN, ref=0.1)
    prob.setup()
    prob.run_driver()
    return prob


if __name__ == "__main__":
    prob = optimize_wing(VerifiedDriver(on_check=print, representatives=4), swept_mesh())
    print(prob.driver.outcome.message)
    print(
        f"CD {1e4 * prob['CD'][0]:.1f} counts, of which profile {1e4 * prob['profile.CD'][0]:.1f}"
    )
    print("Twist from tip to root, in degrees:", prob["wing.twist_cp"].round(2))
