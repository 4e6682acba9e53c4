"""omsurrogate as OpenMDAO sees it."""

import subprocess
import sys
from pathlib import Path

import pytest
from fakes import SkewedSolver
from test_driver import drag_problem

from omsurrogate import VerifiedDriver


def test_openmdao_lists_the_components_and_the_driver():
    command = [Path(sys.executable).with_name("openmdao"), "list_installed", "-i", "omsurrogate"]
    listed = subprocess.check_output([*command, "--", "component", "driver"], text=True)
    for name in ("AirfoilMeasures", "FFDGeometry", "RANSAero", "SurrogateAero", "VerifiedDriver"):
        assert name in listed


def test_an_unrelated_script_does_not_load_torch(monkeypatch):
    monkeypatch.delenv("OPENMDAO_REPORTS")
    code = """
import sys, openmdao.api as om
om.Problem().setup().run_driver()
print("omsurrogate.report.plugin" in sys.modules, "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"True", b"False"]


@pytest.mark.internals
def test_a_run_has_openmdaos_own_reports_and_ours(monkeypatch):
    def add_limit(model):
        model.add_constraint("cm", lower=-0.5, upper=0.25, ref0=1, ref=-3)

    monkeypatch.delenv("OPENMDAO_REPORTS")
    prob = drag_problem(VerifiedDriver(solver=SkewedSolver(), max_solves=6), extend=add_limit)
    reports = {path.name: path.read_text("utf-8") for path in prob.get_reports_dir().iterdir()}
    assert {"driver_scaling_report.html", "opt_report.html", "n2.html"} <= set(reports)
    assert f"to {prob['cd'].item():.6g}." in reports["omsurrogate.html"]
    assert "Divergence Mach at Cl" in reports["omsurrogate.html"]
    _, area, moment = prob.driver.outcome.constraints
    assert area == pytest.approx(("area", 0.0778, prob["area"].item(), None))
    assert moment == pytest.approx(("cm", -0.5, prob["cm"].item(), 0.25))
