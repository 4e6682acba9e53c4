"""The objectives and the constraints of a case file, beyond least drag at one lift."""

import base64
import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fakes import RELEASED, SkewedSolver, use_in_commands
from test_case import read

from omsurrogate import Airfoil, Builtin, load_model
from omsurrogate.analysis.peak import peak
from omsurrogate.analysis.point import Condition
from omsurrogate.cfd.flow import CP_X
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.errors import InputError, OutsideDomainError
from omsurrogate.geometry import measures
from omsurrogate.geometry.cst import class_shapes
from omsurrogate.geometry.section import STATIONS
from omsurrogate.optimization.case.case_file import read_case
from omsurrogate.optimization.case.solve import solve_unverified, solve_verified
from omsurrogate.optimization.case.target import read_target_cp
from omsurrogate.optimization.case.tradeoff import variations

EXAMPLES = Path(__file__).parents[1] / "examples"
CRUISE = 'airfoil = "rae2822"\n[[point]]\nmach = 0.72\nreynolds = 1e7\ncl = 0.65\n'
SLOW = 'airfoil = "naca2412"\nobjective = "{}"\n[[point]]\nmach = 0.2\nreynolds = 6e6\n'


def verified(text, solver=None, **options):
    return solve_verified(read(text), load_model(), Ledger(solver or SkewedSolver()), **options)


def assert_all_limits_hold(result):
    assert result.feasible
    for name, lower, value, upper in result.constraint_values():
        slack = 5e-4 * (lower == upper) + 1e-6 * (not result.outcome)
        assert lower is None or value >= lower - slack, name
        assert upper is None or value <= upper + slack, name


def test_spreads_add_points_that_share_the_weight_and_the_limits():
    spreads = "mach_spread = 0.02\ncl_spread = 0.1\ncm_min = -0.1\n"
    problem = read(CRUISE + spreads + "[[point]]\nmach = 0.5\nreynolds = 1e7\nalpha = 1")
    flows = [(node.point.mach, node.point.cl) for node in problem.nodes]
    assert flows == [
        (0.72, 0.65),
        (0.7, 0.65),
        (0.74, 0.65),
        (0.72, 0.55),
        (0.72, 0.75),
        (0.5, None),
    ]
    assert problem.weights == pytest.approx([0.1] * 5 + [0.5])
    assert [node.point.cm_min for node in problem.nodes] == [-0.1] * 5 + [None]


def test_limits_on_drag_and_cp_bind_and_a_point_of_no_weight_only_constrains():
    off_design = "[[point]]\nmach = 0.6\nreynolds = 1e7\ncl = 0.8\nweight = 0\n"
    free = verified(CRUISE + off_design)
    drag, suction = free.optimum[1].cd - 1e-4, free.optimum[0].cp.min() + 0.04
    assert free.problem.figure(free.optimum) == pytest.approx(free.optimum[0].cd)
    held = verified(f"{CRUISE}cp_min = {suction}\n{off_design}cd_max = {drag}", max_solves=100)
    assert_all_limits_hold(held)
    assert {row.name for row in held.constraint_values()} >= {"Cp, point 1", "Cd, point 2"}


def test_limits_on_the_shape_bind():
    limits = (
        '[constraints]\narea = "none"\nmax_thickness = 0.125\nte_angle = { min = 11, max = 13 }'
    )
    result = verified(f"{CRUISE}{limits}\nno_reversals = true\n[cage]\ncolumns = 14\norder = 4")
    section = result.optimum[0].airfoil.section
    assert_all_limits_hold(result)
    assert measures.thickness(section, STATIONS).max() == pytest.approx(0.125, abs=2e-4)
    assert 11 <= measures.te_angle(section) <= 13
    for side in measures.curvature(section):
        assert side[0] > 0
        assert np.count_nonzero(np.diff(side > 0)) <= 1


@pytest.mark.parametrize(
    ("objective", "figure"),
    [("l/d", "cl / cd"), ("M L/D", "0.2 * cl / cd"), ("Endurance", "cl**1.5 / cd")],
)
def test_a_ratio_is_made_greatest_and_is_compared_with_the_baselines_best(objective, figure):
    model = load_model()
    result = solve_unverified(read(SLOW.format(objective) + "cm_min = -0.12"), model)
    along = model.predict(result.problem.airfoil, 0.2, np.arange(2, 13, 0.1), 6e6)
    before, after = result.problem.figure(result.baseline), result.problem.figure(result.optimum)
    assert before == pytest.approx(eval(figure, {"cl": along.cl, "cd": along.cd}).max(), rel=1e-3)
    assert after == pytest.approx(eval(figure, result.optimum[0].numbers()))
    assert after > 1.03 * before
    assert_all_limits_hold(result)


def test_a_spread_follows_a_lift_that_is_free():
    result = verified(SLOW.format("L/D") + "cl_spread = 0.15\ncm_min = -0.1", max_solves=60)
    for points in (result.baseline, result.optimum):
        middle, *beside = (point.cl for point in points)
        assert np.subtract(beside, middle) == pytest.approx([-0.15, 0.15], abs=5e-4)
    assert result.problem.figure(result.optimum) > result.problem.figure(result.baseline)


def test_the_peak_of_lift_is_found_from_either_side():
    model, airfoil = load_model(), Airfoil.load("naca2412")
    found = [
        peak(
            model, None, airfoil, Condition(0.15, 3e6, alpha=0), lambda one: one.cl / one.cd, start
        )
        for start in (-3, 14)
    ]
    assert found[0].flow == found[1].flow
    along = model.predict(airfoil, 0.15, np.arange(3, 13, 0.05), 3e6)
    assert found[0].cl / found[0].cd == pytest.approx((along.cl / along.cd).max(), rel=1e-4)


def test_clmax_and_separation_are_verified_by_the_solver():
    solver = Builtin(mesh="coarse")
    turn = (
        '[[point]]\nmach = 0.72\nreynolds = 1e7\ncl = 0.85\nweight = 0\nseparation_max = "100%"\n'
    )
    stall = (
        '[constraints]\nnose_radius = "none"\ncl_max = { mach = 0.2, reynolds = 6e6, min = "103%" }'
    )
    result = verified(CRUISE + turn + stall, solver, max_solves=45)
    assert_all_limits_hold(result)
    *_, at_turn, at_stall = result.optimum
    assert solver.solve(at_stall.airfoil, at_stall.flow).cl >= 1.03 * result.baseline[-1].cl
    assert at_turn.solution.separation <= result.baseline[1].solution.separation
    assert result.summary()["optimum"]["cl_max"] == at_stall.cl


def test_a_model_that_stops_short_of_stall_gives_no_clmax_and_no_separation():
    model = load_model()
    model.domain = replace(model.domain, ranges=model.domain.ranges | {"cl": (None, 1.0)})
    with pytest.raises(OutsideDomainError, match="--verify builtin"):
        solve_unverified(read(SLOW.format("Clmax")), model)
    older = load_model(RELEASED)
    with pytest.raises(InputError, match="shipped model"):
        solve_unverified(read(CRUISE + "separation_max = 0.02"), older)


def test_clmax_is_made_greatest():
    result = solve_unverified(read(SLOW.format("Clmax") + "cm_min = -0.08"), load_model())
    assert (
        1.3 < result.problem.figure(result.baseline) < result.problem.figure(result.optimum) - 0.05
    )


def test_the_inverse_example_recovers_the_rae2822(command, rae):
    shown = json.loads(command("optimize --out run --json", EXAMPLES / "inverse" / "rae2822.toml"))
    found = Airfoil.load("run/optimized.dat").section
    assert np.abs(found.ordinates - rae.section.ordinates).max() < 0.001
    assert shown["optimum"]["objective"] < 0.05 * shown["baseline"]["objective"]
    cst = shown["optimum"]["cst"]
    rebuilt = np.array([cst["upper"], cst["lower"]]) @ class_shapes(STATIONS, 12).T
    assert np.abs(rebuilt - found.ordinates).max() == pytest.approx(cst["max_error"], abs=1e-6)
    assert cst["max_error"] < 2e-4
    images = re.findall(r"svg\+xml;base64,([^\"]+)", Path("run/report.html").read_text())
    assert sum(b"<!-- target -->" in base64.b64decode(image) for image in images) == 1


def test_the_other_examples_read():
    sizes = {path.stem: len(read_case(path).nodes) for path in EXAMPLES.glob("*.toml")}
    assert sizes == {
        "multipoint": 2,
        "transport": 7,
        "wind_turbine": 2,
        "laminar_low_speed": 4,
        "laminar_transonic": 3,
    }


@pytest.fixture(scope="module")
def target(rae):
    return load_model().predict(rae, 0.5, 2.0, 6e6).cp


@pytest.mark.parametrize(
    "write",
    [
        lambda cp: "".join(f"{x} {c}\n" for x, c in zip(CP_X, cp, strict=True)),
        lambda cp: json.dumps({"x": CP_X.tolist(), "cp": cp.tolist(), "cl": 0.5}),
        lambda cp: (
            " RAE 2822\n Alfa = 2.0 Re = 6e6\n#  x  y  Cp\n"
            + "".join(f"{x:.8f} 0.01 {c:.8f}\n" for x, c in zip(CP_X, cp, strict=True))
        ),
        lambda cp: (
            "\ufeffX;Cp\r\n\r\n"
            + "".join(
                f"{250 * CP_X[n]};{cp[n]}\r\n" for n in [*range(64, -1, -1), *range(64, 129)]
            ).replace(".", ",")
        ),
    ],
)
def test_a_target_as_people_save_it(target, write):
    Path("target.txt").write_bytes(write(target).encode())
    found = read_target_cp(Path("target.txt"))
    assert found[1:-1] == pytest.approx(target[1:-1], abs=1e-5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (lambda cp: zip(CP_X, -cp, strict=True), "not its negative"),
        (lambda cp: zip(CP_X[:66], cp, strict=False), "then on the lower"),
        (lambda cp: [(0, 1), (1, 0)], "8 or more"),
        (lambda cp: [*zip(CP_X, cp, strict=True), (1, 0, 0.2)], "Line 130"),
    ],
)
def test_a_target_that_is_no_pressure_distribution_is_named(target, rows, message):
    Path("target.txt").write_text("\n".join(" ".join(map(str, row)) for row in rows(target)))
    with pytest.raises(InputError, match=f"target.txt: .*{message}"):
        read_target_cp(Path("target.txt"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SLOW.format("speed"), 'no objective .speed.*"L/D"'),
        (SLOW.format("cp") + "alpha = 1", "target_cp"),
        (CRUISE + 'target_cp = "a.txt"', "target_cp"),
        (SLOW.format("cl_max") + "cl = 1\nmach_spread = 0.1", "no spread"),
        (SLOW.format("drag") + "alpha = 1\ncl_spread = 0.1", "Give `cl`"),
        (CRUISE + "mach_spread = 0.4", "Mach 1.12"),
        (CRUISE + "cl_spread = -0.1", "negative"),
        (CRUISE + "cd_max = 120", "such as 0.012"),
        (CRUISE + 'separation_max = "lots"', "neither"),
        (CRUISE + "[constraints]\nmax_thickness = 12", "share of the chord"),
        (
            CRUISE + "[constraints]\nmax_thickness = { min = 0.13, max = 0.12 }",
            "above the greatest",
        ),
        (CRUISE + "[constraints]\nte_angle = { mn = 8 }", "Did you mean `min`"),
        (CRUISE + "[constraints]\ncl_max = { mach = 0.2, min = 1.5 }", "reynolds"),
        (CRUISE + "[cage]\ncolumns = 8\n[cst]\ncount = 8", "not both"),
        (CRUISE + "[cage]\ncolums = 8", "Did you mean `columns`"),
        (CRUISE + "[cst]\ncount = 500", "1 to 30"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.usefixtures("released")
def test_a_tradeoff_has_a_verified_design_for_each_value_that_can_be_met(command, monkeypatch):
    solver = use_in_commands(SkewedSolver(), monkeypatch)
    Path("case.toml").write_text(CRUISE + '[constraints]\narea = "none"\nnose_radius = "none"')
    line = "tradeoff case.toml --vary max-thickness --values 90%,110%,400%"
    line += " --out curve --json"
    thin, thick, impossible = json.loads(command(line))["designs"]
    assert thin["cd"] < thick["cd"]
    assert (impossible["stopped"], impossible["cd"]) == ("infeasible", None)
    for design, share in ((thin, 0.9), (thick, 1.1)):
        airfoil = Airfoil.load(f"curve/{design['folder']}/optimized.dat")
        assert measures.max_thickness(airfoil.section) == pytest.approx(share * 0.1211, abs=3e-4)
        assert design["cd"] in [solution.cd for solution in solver.solved]
    with Path("curve/tradeoff.csv").open() as file:
        assert [row["limit"] for row in csv.DictReader(file)] == ["90%", "110%", "400%"]
    assert Path("curve/tradeoff.png").stat().st_size > 10_000
    attempts = solver.attempts
    with pytest.raises(InputError, match="--overwrite"):
        command(line)
    assert re.search(r"110% +\d+\.\d+ +converged", command(line.replace("--json", "--overwrite")))
    assert solver.attempts == attempts


def test_a_varied_key_is_set_at_the_points_that_state_it():
    Path("case.toml").write_text(CRUISE + "cm_min = -0.1\n" + CRUISE.split("\n", 1)[1])
    _, second = variations(Path("case.toml"), "cm_min", [-0.05, -0.15])
    assert [point.cm_min for point in second.points] == [-0.15, None]
    for limit, values, message in (
        ("thickness", [0.1, 0.2], "vary max_thickness"),
        ("weight", [1.0, 2.0], "cannot be varied"),
        ("area", [0.07, 0.07], "different values"),
    ):
        with pytest.raises(InputError, match=message):
            variations(Path("case.toml"), limit, values)
