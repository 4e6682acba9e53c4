"""The code in the manual and in examples/ runs."""

import itertools
import os
import re
import runpy
import shutil
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pytest
from fakes import SkewedSolver
from test_data import PLAN

import omsurrogate
from omsurrogate import Flow, VerifiedDriver
from omsurrogate.cli.app import app
from omsurrogate.data.plan import read_plan
from omsurrogate.data.store import read_cases
from omsurrogate.data.table import read_table
from omsurrogate.geometry.plot3d import read_lattice
from omsurrogate.optimization.case.case_file import read_case

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_example_meets_its_constraints():
    example = runpy.run_path(ROOT / "examples" / "minimize_drag.py")
    prob = example["minimize_drag"](VerifiedDriver(solver=SkewedSolver()))
    assert prob.driver.result.success
    assert prob["cl"] == pytest.approx(0.75, abs=3e-4)
    assert prob["cm"] >= -0.1


def test_the_range_example_flies_farther_and_holds_its_weight():
    example = runpy.run_path(ROOT / "examples" / "maximize_range.py")
    prob = example["maximize_range"](VerifiedDriver(solver=SkewedSolver(), max_solves=10))
    assert prob["distance"] > 1.01 * prob.driver.outcome.checks[0].verified
    assert prob["spare_lift"] == pytest.approx(0, abs=3e-4)
    assert prob["cd"] == pytest.approx(prob.driver.outcome.best.solutions["aero"].cd)


def test_the_readme_script():
    names = {}
    exec(*blocks("README.md", "python"), names)
    assert names["prob"].driver.result.success


def test_the_cages_of_the_pygeo_page():
    names = {}
    exec(*blocks("docs/mdolab.md", "python"), names)
    assert read_lattice(Path(names["cubic"].options["cage"])).shape == (2, 9, 2)


class Laminar(SkewedSolver):
    has_transition = True

    def solve(self, *args):
        return replace(super().solve(*args), xtr_upper=0.5, xtr_lower=0.5)


def test_the_commands_of_the_manual(command, monkeypatch, rae):
    """With stand-ins for what takes minutes: the solver, the searches and the training."""
    monkeypatch.setattr("omsurrogate.cli.options.solver_named", lambda *_, **__: Laminar())
    Path("CASE.toml").write_text(*blocks("docs/case-files.md", "toml"))
    Path("quick.toml").write_text("steps = 60\nwidth = 8")
    rae.save("wing.dat")
    rows = itertools.product([0.68, 0.72], [0.5, 1.5, 2.5], [8e6, 1.2e7])
    solved = [SkewedSolver().solve(rae, Flow(*row)) for row in rows]
    lines = [
        ",".join(map(str, ["wing.dat", *s.flow.inputs.values(), s.cl, s.cd, s.cm])) for s in solved
    ]
    Path("results.csv").write_text("\n".join(["airfoil,mach,alpha,reynolds,cl,cd,cm", *lines]))
    Path("mydata").mkdir()
    Path("mydata/plan.toml").write_text(PLAN.replace("count = 8", "count = 1"))
    for name in ("euler-train", "rans-train", "rans-test"):
        shutil.copytree(
            ROOT / "data" / name, f"mydata/{name}", ignore=lambda _, names: sorted(names)[2:]
        )

    quicker = {"optimize": "--max-solves 14", "train": "--settings quick.toml"}
    quicker |= {"transfer": quicker["train"], "tradeoff": quicker["optimize"]}
    Path("mine.py").write_text(*blocks("docs/benchmark.md", "python"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    calls = [line.split()[1:] for line in lines if line.startswith("omsurrogate ")]
    for call in calls:
        writes = ["--overwrite"] * ("--out" in call)
        assert command(" ".join([*call, quicker.get(call[0], ""), *writes])), call
    assert {call[0] for call in calls} == {c.callback.__name__ for c in app.registered_commands}


def test_the_slurm_set_up_with_a_local_stand_in_for_sbatch(monkeypatch):
    scripts = {
        "sbatch": 'setsid bash -c "$(cat "$1")" >job.log 2>&1 &\necho $!',
        "scancel": 'kill -TERM "-$1" || true',
    }
    for name, script in scripts.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    folders = [Path.cwd(), Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    Path("plan.toml").write_text(PLAN.replace("count = 8", "count = 2"))
    (code,) = blocks("docs/data.md", "python")
    local = 'scheduler_options={"host": "127.0.0.1", "dashboard_address": None}, queue='
    code = code.replace("=32", "=1").replace("jobs=8", "jobs=1").replace("queue=", local)
    exec(code.replace("source ~/venv/bin/activate", "true"), {})
    assert [case.failure for case in read_cases(Path("mine"))] == [None, None]


def test_the_calls_of_the_api_reference():
    names = {}
    exec(*blocks("docs/api.md", "python"), names)
    assert names["gradients"]["cd"].alpha.shape == (2,)
    assert names["trimmed"].cl == pytest.approx(0.6, abs=1e-4)
    assert names["by_point"].shape == names["airfoil"].coords.shape


def test_the_api_reference_has_a_row_for_every_public_name():
    builders = runpy.run_path(ROOT / "omsurrogate" / "mphys.py") if find_spec("mphys") else {}
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
    listed = set(re.findall(r"`(\w+)[`(]", " ".join(rows)))
    assert {*omsurrogate.__all__, *builders.get("__all__", ())} <= listed


def test_the_data_and_training_calls_of_the_api_reference_exist():
    table = (ROOT / "docs" / "api.md").read_text().partition("## Data and training")[2]
    rows = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", table, re.MULTILINE)
    assert rows
    for module, calls in rows:
        for name in re.findall(r"`([\w.]+)\(", calls):
            assert callable(resolve_name(f"omsurrogate.{module}:{name}"))


def test_the_component_with_several_nodes():
    names = {}
    exec(*blocks("docs/openmdao.md", "python"), names)
    prob, totals = names["prob"], names["totals"]
    assert (prob["alpha"].shape, prob["cp"].shape) == ((3,), (3, 129))
    assert (totals["cd", "shape"].shape, totals["cd", "cl"].shape) == ((3, 14), (3, 3))


def test_a_solver_of_ones_own():
    names = {}
    exec(*blocks("docs/own-solver.md", "python"), names)
    prob, baseline = names["prob"], names["analysis"]["cd"]
    assert prob.driver.result.success
    assert prob.driver.outcome.checks[0].verified == pytest.approx(baseline, abs=1e-5)
    assert prob["cd"] < baseline


def test_the_calls_of_the_transition_page():
    names = {}
    exec(*blocks("docs/transition.md", "python"), names)
    clean, tripped = names["prob"]["cd"]
    assert clean == pytest.approx(names["solution"].cd, rel=0.03) and tripped > 1.4 * clean


def test_the_wing_of_its_page():
    names = {}
    exec(*blocks("docs/wings.md", "python"), names)
    assert 0.006 < names["prob"]["CD"] < 0.009


def test_no_page_has_python_that_is_not_run():
    tested = re.findall(r'blocks\("(\S+)", "python"\)', Path(__file__).read_text())
    assert {page for page in PAGES if blocks(page, "python")} == {ROOT / page for page in tested}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_case_file_and_the_table_of_the_manual(rae):
    Path("case.toml").write_text(*blocks("docs/case-files.md", "toml"))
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


def test_the_calls_of_the_solver_page():
    names = {}
    exec(*blocks("docs/solver.md", "python"), names)
    assert names["solution"].cl == pytest.approx(1.4, abs=1e-4)
    assert names["slopes"].alpha > 0
    assert names["error"] > 0
