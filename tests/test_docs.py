"""The code in the manual and in examples/ runs."""

import re
import runpy
from pathlib import Path

import pytest
from fakes import SkewedSolver

from omsurrogate.data.plan import read_plan
from omsurrogate.data.table import read_table
from omsurrogate.optimization.drag.case_file import read_case

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_example_meets_its_constraints():
    example = runpy.run_path(ROOT / "examples" / "minimize_drag.py")
    prob = example["minimize_drag"](SkewedSolver())
    assert prob.driver.result.success
    assert prob["cl"] == pytest.approx(0.75, abs=3e-4)
    assert prob["cm"] >= -0.1


def test_the_range_example_flies_farther_and_holds_its_weight():
    example = runpy.run_path(ROOT / "examples" / "maximize_range.py")
    prob = example["maximize_range"](SkewedSolver(), max_solves=10)
    assert prob["distance"] > 1.01 * prob.driver.outcome.checks[0].verified
    assert prob["spare_lift"] == pytest.approx(0, abs=3e-4)
    assert prob["cd"] == pytest.approx(prob.driver.outcome.best.solutions["aero"].cd)


def test_the_readme_script(monkeypatch):
    monkeypatch.setattr("omsurrogate.SU2", SkewedSolver, raising=False)
    names = {}
    exec(*blocks("README.md", "python"), names)
    assert names["prob"].driver.result.success


def test_the_calls_without_openmdao():
    names = {}
    exec(*blocks("docs/openmdao.md", "python"), names)
    assert names["trimmed"].cl == pytest.approx(0.6, abs=1e-4)
    assert names["by_point"].shape == names["airfoil"].coords.shape


def test_the_case_file_and_the_table_of_the_manual(rae):
    Path("case.toml").write_text(*blocks("docs/optimize.md", "toml"))
    assert len(read_case(Path("case.toml")).constraints.thickness) == 2
    Path("shapes").mkdir()
    rae.save("shapes/root.dat")
    Path("results.csv").write_text(*blocks("docs/training.md", "csv"))
    assert [case.mach for case in read_table(Path("results.csv"))] == [0.72, 0.65]


def test_the_transfer_example_learns_the_thick_sections():
    example = runpy.run_path(ROOT / "examples" / "transfer" / "learning_curve.py")
    curve = example["learning_curve"](sizes=[36])
    example["plot"](curve, "curve.png")
    assert curve[36]["cd_mean_counts"] < curve[0]["cd_mean_counts"] / 2
    assert Path("curve.png").stat().st_size > 0


def test_the_plan_of_the_data_page():
    Path("plan.toml").write_text(*blocks("docs/data.md", "toml"))
    (campaign,) = read_plan(Path("plan.toml")).campaigns
    assert (campaign.count, campaign.space.mach) == (200, (0.7, 0.78))
