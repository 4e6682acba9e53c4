import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver, use_in_commands
from test_geometry import moved

from omsurrogate import Airfoil, load_model
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.errors import InputError, SolveError
from omsurrogate.geometry import measures
from omsurrogate.optimization.case import solve
from omsurrogate.optimization.case.case_file import read_case
from omsurrogate.optimization.case.constraints import Constraints, Thickness, geometric_bounds
from omsurrogate.optimization.case.points import OperatingPoint
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.report.results import write_results

ROOT = Path(__file__).parents[1]
EXAMPLE = (ROOT / "examples" / "multipoint.toml").read_text()


class FinerSolver(SkewedSolver):
    """Stands for the fine mesh, with more lift and less drag than the solver of the search."""

    recipe = "finer"

    def solve(self, airfoil, flow, start=None):
        found = super().solve(airfoil, flow)
        return replace(found, cl=found.cl + 0.02, cd=found.cd - 5e-4)


@pytest.fixture
def solver(monkeypatch):
    return use_in_commands(SkewedSolver(), monkeypatch)


def read(text):
    Path("case.toml").write_bytes(text.encode())
    return read_case(Path("case.toml"))


def test_every_kind_of_constraint_holds_in_the_result_and_shows_in_the_report(rae):
    model, solver = load_model(), SkewedSolver()
    result = solve.solve_verified(read(EXAMPLE), model, Ledger(solver), max_solves=24)
    cruise, fast = result.optimum
    section = cruise.airfoil.section
    assert result.drag_reduction > 0.02
    assert (cruise.cl, fast.flow.alpha) == pytest.approx((0.7, 1.2), abs=3e-4)
    assert cruise.cm >= -0.1
    assert measures.area(section) >= 0.98 * measures.area(rae.section)
    spars = measures.thickness(section, [0.2, 0.7])
    assert (spars >= [measures.thickness(rae.section, [0.2]).item(), 0.07]).all()
    assert measures.nose_radius(section) >= 0.9 * measures.nose_radius(rae.section)
    assert section.te_gap == pytest.approx(0.002, abs=2e-5)
    assert result.outcome.cost.solves == solver.attempts + len(solver.differentiated) <= 24

    failing = Ledger(SkewedSolver(fails=lambda number: True))
    assert "diverged" in solve.check_on_fine_mesh(result, model, failing).fine.failure
    write_results(solve.check_on_fine_mesh(result, model, Ledger(FinerSolver())), Path())
    written = json.loads(Path("result.json").read_text())
    assert written["optimum"]["cd"] == pytest.approx(0.75 * cruise.cd + 0.25 * fast.cd)
    fine = written["fine"]
    assert fine["recipe"] == "finer"
    for point, found in zip(fine["points"], result.optimum, strict=True):
        solved = FinerSolver().solve(found.airfoil, replace(found.flow, alpha=point["alpha"]))
        assert (point["cl"], point["cd"]) == pytest.approx((solved.cl, solved.cd), abs=1e-12)
    held_lift, held_alpha = fine["points"]
    assert held_lift["cl"] == pytest.approx(0.7, abs=1e-4)
    assert held_lift["alpha"] < cruise.flow.alpha - 0.05
    assert (held_alpha["alpha"], held_alpha["cd"]) == pytest.approx((1.2, fast.cd - 5e-4))
    assert "Thickness at 0.7" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "wanted"), [("rae2822", 0.004), ("sc20712", 0.0)])
def test_the_trailing_edge_is_opened_or_closed_in_any_frame(name, wanted):
    airfoil = Airfoil(moved(Airfoil.load(name).coords, 50, 5, 2))
    problem = DesignProblem(
        airfoil, (OperatingPoint(0.7, 6e6, 0.5),), Constraints(te_thickness=wanted)
    )
    before, after = airfoil.section, problem.start.section
    assert after.te_gap == pytest.approx(wanted, abs=1e-6)
    assert np.mean(after.ordinates - before.ordinates, axis=0) == pytest.approx(0, abs=3e-5)


def test_case_files_as_people_type_them():
    clean = read(
        'airfoil = "naca0012"\n[[point]]\nmach = 0.7\nreynolds = 6e6\ncl = 1.0\ncm_min = -0.1'
    )
    typed = read(
        '\ufeffAirfoil = "NACA 0012"\r\n[Point]\r\nMach = 0.7\r\n'
        "reynolds = 6_000_000\r\nCL = 1\r\nCm-min = -0.1"
    )
    assert typed.points == clean.points


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cm_min", "cm_mim", "point 1: unknown key `cm_mim`. Did you mean `cm_min`"),
        ("min = 0.07", "mn = 0.07", "thickness 2: unknown key `mn`"),
        ("[cage]", "[cgae]", "Did you mean `cage`"),
        ("alpha = 1.2", "alpha = 1.2\ncl = 0.3", "either cl or alpha"),
        ("cl = 0.7", "cl = 0.7\nCL = 0.8", "twice"),
        ("cl = 0.7", "cl = nan", "Give a number"),
        ("weight = 3", "weight = 3\ncm_max = -0.2", "no design can meet both"),
        ("x = 0.2", "x = 20", "off the chord"),
        ("x = 0.2", "x = 0.7", "the same `x`"),
        ("x = 0.2", 'x = 0.2, min = 0.1, max = "50%"', "least thickness is above"),
        ("min = 0.07", "min = 7", "not a share of the chord"),
        ('"98%"', '"most"', "neither a number nor a share"),
        ("[0, 8]", "[0, 16]", "points 0 to 15"),
        ("rae2822", "gone.dat", "gone.dat"),
    ],
)
def test_a_mistake_in_a_case_is_named_before_any_solve(command, solver, old, new, message):
    Path("case.toml").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(InputError, match=message):
        command("optimize case.toml")
    assert solver.attempts == 0
    assert not Path("case").exists()


def test_without_a_mistake_that_case_reaches_the_solver(command, solver):
    Path("case.toml").write_text(EXAMPLE)
    solver.fails = lambda number: True
    with pytest.raises(SolveError):
        command("optimize case.toml")
    assert solver.attempts > 0


@pytest.mark.parametrize(
    ("option", "least", "most"),
    [("", 1, 1.05), ("--nose-radius 80%", 0.8, 0.82), ("--nose-radius none", 0, 0.7)],
)
def test_the_nose_keeps_its_radius_unless_it_is_freed(
    command, released, solver, option, least, most
):
    line = "optimize rae2822 --mach 0.734 --reynolds 6.5e6 --cl 0.824 --cm-min -0.092 --out run"
    printed = command(f"{line} {option}")
    result = json.loads(Path("run/result.json").read_text())
    before, after = (result[design]["nose_radius"] for design in ("baseline", "optimum"))
    assert least <= after / before <= most
    assert f"Nose radius {before:.5f} -> {after:.5f}" in " ".join(printed.split())
    assert f"{after:.5f}" in Path("run/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("most", "share"), [("120%", 0.4), ("90%", 0.4), ("41%", 0.4), ("30%", 0.4 * 0.3)]
)
def test_a_greatest_thickness_leaves_the_floor_in_place(rae, most, share):
    bounds = geometric_bounds(rae.section, Constraints(thickness=(Thickness(0.85, max=most),)))
    (bound,) = [bound for bound in bounds if bound.x == 0.85]
    assert bound.lower == pytest.approx(share * bound.baseline)


def test_an_unchecked_search_keeps_to_what_the_model_is_sure_of(rae, monkeypatch):
    problem = DesignProblem(rae, (OperatingPoint(0.734, 6.5e6, 0.8),))
    (cautious,) = solve.solve_unverified(problem, load_model()).optimum
    monkeypatch.setattr(solve, "CAUTION", 0)
    (bold,) = solve.solve_unverified(problem, load_model()).optimum
    assert cautious.uncertainty["cd"] < bold.uncertainty["cd"]
    assert cautious.cd == pytest.approx(bold.cd, abs=5e-4)


def test_the_command_takes_a_case_file(cli):
    read(EXAMPLE)
    result = json.loads(cli("optimize case.toml --verify none --json"))
    assert [point["verified"] for point in result["optimum"]["points"]] == [False, False]
    assert Path("case/optimized.dat").exists()
    assert "--cl in it" in cli("optimize case.toml --cl 0.5", fails=True)
