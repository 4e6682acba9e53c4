import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from fakes import SkewedSolver

from omsurrogate import Flow
from omsurrogate.data.cases import run_case
from omsurrogate.data.hypercube import BLOCK
from omsurrogate.data.plan import read_plan
from omsurrogate.data.sampling import Space, draw
from omsurrogate.data.store import CaseWriter, read_cases
from omsurrogate.data.wide import WideSpace
from omsurrogate.errors import InputError
from omsurrogate.geometry.measures import summary
from omsurrogate.storage import sole_use
from omsurrogate.surrogate.examples import Examples

DATA = Path(__file__).parents[1] / "data"
PLAN = """
[sections]
train = ["rae2822", "naca0012"]

[[campaign]]
name = "mine"
physics = "euler"
mesh = "coarse"
mach = [0.4, 0.6]
cl = [0.1, 0.5]
count = 8
seed = 1
"""


def test_samples_fill_the_space_as_a_latin_hypercube():
    space = Space(("rae2822", "sc20714", "naca0012"))
    cases = [draw(space, "rans", 5, index) for index in range(BLOCK)]
    shapes = [summary(airfoil.section) for airfoil, _ in cases]
    thickness, gaps = (np.array([s[key] for s in shapes]) for key in ("thickness", "te_gap"))
    mach, reynolds = np.array([(flow.mach, flow.reynolds) for _, flow in cases]).T
    assert (thickness.min(), thickness.max()) == pytest.approx((0.07, 0.17), abs=0.003)
    assert 0.009 < gaps.max() <= 0.01
    assert 40 <= (gaps == 0).sum() <= 60
    assert 0.15 <= mach.min() < 0.3 < 0.6 < np.median(mach) < mach.max() <= 0.8
    strata = np.log(reynolds / 2e6) / np.log(20) * BLOCK
    assert sorted(strata.astype(int)) == list(range(BLOCK))


def test_the_shipped_splits_share_no_section_and_match_their_plan():
    plan = read_plan(DATA / "campaigns.toml")
    parents = {}
    for campaign in plan.campaigns:
        assert not campaign.missing(DATA)  # it raises if the cases are of other settings
        if isinstance(campaign.space, WideSpace):
            continue  # test_library.py checks their splits
        cases = read_cases(DATA / campaign.name)
        names = {parent for case in cases for parent in case.name.split("+")}
        assert names <= set(campaign.space.sections)
        if campaign.name != "rans-probe":
            parents.setdefault(campaign.split, set()).update(names)
    assert len(parents) == 3
    assert sum(map(len, parents.values())) == len(set.union(*parents.values()))


def test_ripples_add_fine_detail_and_leave_the_flow_alone():
    space = Space(("rae2822",))
    (plain, flow), (rippled, same) = (
        draw(s, "rans", 1, 3) for s in (space, replace(space, ripple=1))
    )
    change = (rippled.section.ordinates - plain.section.ordinates)[0]
    assert 1e-4 < np.abs(change).max() < 0.01
    assert (np.diff(np.sign(np.diff(change))) != 0).sum() >= 4
    assert same.reynolds == flow.reynolds


@pytest.fixture
def cases(rae):
    solver = SkewedSolver(fails=lambda number: number == 2)
    return [run_case(solver, rae, Flow(0.7, n, 6e6), "mine", n, "train") for n in range(3)]


def test_cases_and_failures_read_back_before_and_after_packing(tmp_path, cases):
    writer = CaseWriter(tmp_path)
    for case in cases:
        writer.add(case)
    for _ in range(2):
        good, failed, _ = read_cases(tmp_path)
        assert (good.cd, good.recipe) == (cases[0].cd, "skewed")
        assert np.array_equal(good.y, cases[0].y)
        assert good.cp == pytest.approx(cases[0].cp, abs=6.2e-5)
        assert (failed.failure, failed.cd, failed.cp) == ("diverged", None, None)
        assert "the log" in failed.log
        writer.pack()
    assert [path.name for path in tmp_path.iterdir()] == ["part-0001.parquet"]


def test_a_case_stored_twice_is_read_once_and_a_result_replaces_a_kill(tmp_path, cases):
    writer = CaseWriter(tmp_path)
    for case in (replace(cases[1], index=0, failure="killed"), cases[0], cases[0]):
        writer.add(case)
        writer.pack()
    assert [case.cd for case in read_cases(tmp_path)] == [cases[0].cd]


def test_newer_and_damaged_files_are_refused(tmp_path, cases):
    CaseWriter(tmp_path).add(cases[0])
    (path,) = tmp_path.iterdir()
    table = pq.read_table(path)
    pq.write_table(table.replace_schema_metadata({"omsurrogate.data_format": "99"}), path)
    with pytest.raises(InputError, match="Upgrade omsurrogate"):
        read_cases(tmp_path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        read_cases(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mach =", "macch =", "Did you mean `mach`"),
        ("count = 8", 'count = "8"', "count"),
        ("count = 8", "count = 99999999", "1,000,000"),
        ("[0.4, 0.6]", "[0.6, 0.4]", "Swap"),
        ("seed = 1", "", "seed"),
        ('"mine"', '"../mine"', "names a folder"),
        ("naca0012", "nope", "nope"),
        ("[sections]", "[sections", "not valid TOML"),
        ("seed = 1", 'seed = 1\naim = "optima"', "per_round"),
        ("seed = 1", 'seed = 1\naim = "worst"\nper_round = 2', "go together"),
        ("seed = 1", 'seed = 1\naim = "worst"\nper_round = 2\naround = "mine"', "validation split"),
        ("seed = 1", 'seed = 1\n[[campaign]]\nname = "b"\ncount = 1\nseed = 1', "same `seed`"),
    ],
)
def test_a_bad_plan_names_the_fault(old, new, message):
    Path("plan.toml").write_text(PLAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_plan(Path("plan.toml"))


def test_a_killed_campaign_resumes_with_nothing_lost_or_repeated(cli):
    Path("plan.toml").write_text(PLAN.replace("count = 8", "count = 60"))
    run = subprocess.Popen([sys.executable, "-m", "omsurrogate", "generate", "plan.toml"])
    while len(list(Path().glob("mine/case-*.parquet"))) < 2:
        assert run.poll() is None
        time.sleep(0.05)
    run.kill()
    run.wait()
    before = {case.index: case.cpu_seconds for case in read_cases(Path("mine"))}
    assert 2 <= len(before) < 60

    assert json.loads(cli("generate plan.toml --json")) == {"mine": {"converged": 60}}
    after = pq.read_table("mine").to_pydict()
    assert after["index"] == list(range(60))
    assert set(after["recipe"]) == {"builtin-euler-coarse-v1"}
    assert all(after["cpu_seconds"][index] == seconds for index, seconds in before.items())

    Path("plan.toml").write_text(PLAN.replace("0.6]", "0.7]"))
    assert "other settings" in cli("generate plan.toml", fails=True)


def test_a_second_run_in_one_folder_is_refused(cli):
    Path("plan.toml").write_text(PLAN)
    with sole_use(Path("mine")):
        assert "Another run" in cli("generate plan.toml", fails=True)


def test_a_campaign_of_su2_goes_on_with_the_built_in_solver_and_trains_as_one(command):
    Path("plan.toml").write_text(PLAN.replace("count = 8", 'count = 1\nsolver = "su2"'))
    command("generate plan.toml --workers 1")
    Path("plan.toml").write_text(PLAN.replace("count = 8", "count = 2"))
    command("generate plan.toml --workers 1")
    cases = read_cases(Path("mine"))
    assert [case.recipe for case in cases] == ["su2-euler-coarse-v1", "builtin-euler-coarse-v1"]
    assert all(case.cd_pressure == case.cd and not case.cf.any() for case in cases)
    assert len(Examples.select(cases, "euler", "train").finest()) == 2


def store(folder, cases):
    Path(folder).mkdir(parents=True, exist_ok=True)
    writer = CaseWriter(Path(folder))
    for case in cases:
        writer.add(case)
    writer.pack()


def test_campaigns_of_one_name_are_all_read_but_a_copy_is_read_once(rae):
    def cases(mach, count):
        flows = [Flow(mach, index, 6e6) for index in range(count)]
        return [run_case(SkewedSolver(), rae, f, "mine", n, "train") for n, f in enumerate(flows)]

    store("all/a/mine", cases(0.5, 4))
    store("all/b/mine", cases(0.6, 3))
    store("all/backup/mine", cases(0.5, 2))
    assert sorted(case.mach for case in read_cases(Path("all"))) == [0.5] * 4 + [0.6] * 3


def test_a_case_that_ran_out_of_time_is_solved_again():
    Path("plan.toml").write_text(PLAN.replace("count = 8", "count = 2"))
    (campaign,) = read_plan(Path("plan.toml")).campaigns
    solvers = campaign.solver, replace(campaign.solver, timeout=0)
    cases = [run_case(s, *campaign.draw(n), "mine", n, "train") for n, s in enumerate(solvers)]
    assert [case.failure for case in cases] == [None, "timeout"]
    store("mine", cases)
    assert campaign.missing(Path()) == [1]


def test_cases_of_format_1_open_with_no_friction():
    assert (
        pq.read_schema(DATA / "rans-test/part-0001.parquet").metadata[b"omsurrogate.data_format"]
        == b"1"
    )
    case = read_cases(DATA / "rans-test")[0]
    assert (case.cf, case.cd_friction, len(case.cp)) == (None, None, 129)
