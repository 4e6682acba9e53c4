"""The code in the manual and in examples/ runs."""

import re
import runpy
from pathlib import Path

import pytest
from fakes import SkewedSolver

from omsurrogate.data.plan import read_plan

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_example_meets_its_constraints():
    example = runpy.run_path(ROOT / "examples" / "minimize_drag.py")
    prob = example["minimize_drag"](SkewedSolver())
    assert prob.driver.result.success
    assert prob["cl"] == pytest.approx(0.75, abs=3e-4)
    assert prob["cm"] >= -0.1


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


def test_the_plan_of_the_data_page():
    Path("plan.toml").write_text(*blocks("docs/data.md", "toml"))
    (campaign,) = read_plan(Path("plan.toml")).campaigns
    assert (campaign.count, campaign.space.mach) == (200, (0.7, 0.78))
