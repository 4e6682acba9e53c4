"""Least drag with ADflow checking each step. Set ADFLOW_PYTHON if it is in another environment."""

import openmdao.api as om

from omsurrogate import ADflow, Airfoil, FFDGeometry, SurrogateAero, VerifiedDriver

prob = om.Problem(driver=VerifiedDriver(solver=ADflow(mesh="coarse"), on_check=print))
prob.model.add_subsystem("geometry", FFDGeometry(airfoil=Airfoil.load("rae2822")), promotes=["*"])
prob.model.add_subsystem("aero", SurrogateAero(mach=0.7, alpha=2, reynolds=6.5e6), promotes=["*"])
prob.model.add_design_var("shape", indices=[8, 9, 10], lower=-0.005, upper=0.005)
prob.model.add_design_var("alpha", lower=0, upper=4)
prob.model.add_objective("cd")
prob.model.add_constraint("cl", equals=0.6)
prob.setup().run_driver()
print(f"Cd {1e4 * prob['cd'][0]:.1f} counts")
