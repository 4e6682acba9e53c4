import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver

from omsurrogate import Airfoil, SolveError, load_model
from omsurrogate.analysis.grid import Grid
from omsurrogate.analysis.point import Condition
from omsurrogate.analysis.polar import sweep
from omsurrogate.cfd.atmosphere import reynolds_number
from omsurrogate.errors import InputError
from omsurrogate.report.polar import as_csv
from omsurrogate.report.polar_plot import polar_figure
from omsurrogate.surrogate.model import Model

POINT = "rae2822 --reynolds 6.5e6"


def test_a_mach_sweep_leaves_points_outside_the_domain_empty(command):
    found = json.loads(command(f"polar {POINT} --mach 0.96:0.6:0.02 --cl 0.6 --out run --json"))
    assert found["mach"] == pytest.approx(np.linspace(0.6, 0.96, 19))
    assert found["verified"] is False
    assert 0.7 < found["divergence_mach"] < 0.76
    one = json.loads(command(f"analyze {POINT} --mach 0.7 --cl 0.6 --json"))
    assert [found[name][5] for name in ("alpha", "cd", "cd_uncertainty")] == pytest.approx(
        [one[name] for name in ("alpha", "cd", "cd_uncertainty")], rel=1e-9
    )
    assert found["lift_to_drag"][5] == pytest.approx(0.6 / one["cd"])
    assert found["cl_max"] is found["buffet_cl"] is None
    with Path("run/polar.csv").open() as file:
        first, *_, last = csv.DictReader(file)
    assert (float(first["cd"]), first["status"]) == (found["cd"][0], "predicted")
    assert (last["cd"], last["alpha"], last["status"]) == ("", "", "outside the domain")
    assert Path("run/polar.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="--overwrite"):
        command(f"polar {POINT} --mach 0.5 --alpha 0,1 --out run")


@pytest.mark.parametrize("swept", ["--alpha -1,0.5,2", "--cl 0.1:0.5:0.2"])
def test_sweeps_of_alpha_and_of_lift(command, swept):
    title, _, *rows = command(f"polar {POINT} --mach 0.5 {swept} --out run").splitlines()
    assert "not verified" in title
    lifts = [float(row.split()[2]) for row in rows]
    assert len(lifts) == 3
    assert lifts == sorted(lifts)


def test_the_divergence_mach_of_a_known_drag_rise_and_a_failed_point(rae):
    class Lock(SkewedSolver):
        def solve(self, airfoil, flow, start=None):
            if flow.mach == 0.61:
                raise SolveError("stalled", "as the test asked")
            return replace(super().solve(airfoil, flow), cd=0.01 + 20 * (flow.mach - 0.6) ** 4)

    conditions = [Condition(mach / 100, 6e6, alpha=1) for mach in range(60, 76)]
    polar = sweep(load_model(), Lock(), rae, "mach", conditions)
    assert polar.divergence_mach() == pytest.approx(0.6 + (0.1 / 80) ** (1 / 3), abs=5e-4)
    assert as_csv(polar).splitlines()[2].endswith(b",,,failed (not converged)")
    grid = Grid(replace(polar, swept="alpha"), [c.mach for c in conditions], [1])
    assert polar_figure([grid]).axes[0].get_legend().get_texts()[0].get_text() == "failed"
    assert sweep(load_model(), Lock(), rae, "mach", conditions[2:8]).divergence_mach() is None


def test_a_polar_with_real_su2_is_stored_and_not_solved_twice(command):
    line = f"polar {POINT} --mach 0.6 --alpha 0,1 --solver su2 --mesh coarse --out run --json"
    found = json.loads(command(line))
    assert found["status"] == ["solved"] * 2
    assert np.diff(found["cl"]) == pytest.approx(0.147, abs=0.01)
    stored = {path: path.stat().st_mtime_ns for path in Path("run/solves").iterdir()}
    assert json.loads(command(line, "--overwrite")) == found
    assert {path: path.stat().st_mtime_ns for path in Path("run/solves").iterdir()} == stored


@pytest.mark.parametrize(
    ("sweeps", "message"),
    [
        ("--mach 0.5 --alpha 1", "Sweep one"),
        ("--mach 0.1:0.9:0.001 --alpha 0:9:0.01", "721,701 points. Give up to 5,000"),
        ("--mach 0.5 --alpha 0,1" + " naca0012" * 8, "9 sections"),
        ("--mach 0.5 --alpha 0,1 --table xfoil", "--out"),
        ("--mach 0.5,0.6 --alpha 1 --table xfoil --out run", "needs a sweep of"),
        ("--mach 0.5,0.6 --cl 0,1 --table c81 --out run", "2 to 99 alphas"),
        ("--mach 0.5,0.6 --alpha -1,-1.0001 --table c81 --out run", "too narrow"),
        ("--mach 0.5 --alpha 0:4", "FIRST:LAST:STEP"),
        ("--mach 0.5 --alpha 0:4:0", "cannot be read"),
        ("--mach 0.5 --alpha 0:4:1e-12", "up to 1,000"),
        ("--mach 0.5 --alpha 0,nan", "Alpha nan"),
        ("--mach 0.5,0.6", "either cl or alpha"),
        ("--mach 0.95,0.97 --alpha 1", "--solver builtin"),
        ("--mach 0.5 --alpha 0,1 --altitude 9000 --chord 2", "either reynolds"),
    ],
)
def test_a_bad_sweep_is_named(command, sweeps, message):
    with pytest.raises(InputError, match=message):
        command(f"polar {POINT} {sweeps}")


@pytest.mark.parametrize(
    ("altitude", "sound", "viscosity"),  # m/s and m2/s, of the US Standard Atmosphere of 1976
    [(0, 340.29, 1.4607e-5), ("11 km", 295.07, 3.9064e-5), ("65616ft", 295.07, 1.6148e-4)],
)
def test_the_reynolds_number_of_a_flight_condition(altitude, sound, viscosity):
    assert reynolds_number(0.8, altitude, "2500mm") == pytest.approx(2 * sound / viscosity, 2e-4)


@pytest.mark.parametrize(
    ("altitude", "chord", "message"),
    [("35000", 2, "35000ft"), ("35,000ft", 2, "no commas"), (0, "2 yd", "ft"), (0, 0, "positive")],
)
def test_a_bad_flight_condition_is_named(altitude, chord, message):
    with pytest.raises(InputError, match=message):
        reynolds_number(0.8, altitude, chord)


def test_a_polar_goes_through_stall_and_marks_separated_flow(command, cli):
    # Ladson's tunnel has Clmax 1.61 near 17 degrees. The coarse mesh stalls sooner.
    point = "naca0012 --mach 0.15 --reynolds 6e6 --solver builtin --mesh coarse"
    found = json.loads(command(f"polar {point} --alpha 13:18:1 --out run --json"))
    assert found["cl_max"] == max(found["cl"]) == pytest.approx(1.55, abs=0.05)
    assert (found["status"][0], found["status"][-1]) == ("solved", "solved, largely separated")
    assert found["separation"] == sorted(found["separation"])
    assert min(found["cf"][-1]) < 0
    with Path("run/polar.csv").open() as table, Path("run/surfaces.csv").open() as surfaces:
        (first, *_), stations = csv.DictReader(table), list(csv.DictReader(surfaces))
    assert float(first["cd_friction"]) + float(first["cd_pressure"]) == pytest.approx(
        found["cd"][0]
    )
    assert [float(row["cf"]) for row in stations] == np.ravel(found["cf"]).tolist()

    alone = json.loads(cli(f"analyze {point} --alpha 18 --json"))  # in a process of its own
    assert (alone["cl"], alone["largely_separated"]) == (pytest.approx(found["cl"][-1]), True)
    assert "largely separated" in command(f"analyze {point} --alpha 18")
    assert json.loads(command(f"polar {point} --alpha 0,4 --json"))["cl_max"] is None


@pytest.mark.parametrize(
    ("lifts", "separation", "cl_max"),
    [
        ([-0.9, -1.0, 0.5, 1.2, 1.1, 1.3], 0.0, 1.2),
        ([0.5, 1.2, None, 0.7], 0.0, 1.2),
        ([0.5, 1.2, None, 1.3], 0.2, None),
        ([0.5, 1.2, None], 0.2, 1.2),
        ([0.5, 1.2, None], 0.0, None),
        ([1.2, 1.1, 1.0], 0.2, None),
    ],
)
def test_clmax_is_the_first_peak_that_a_sweep_passes(rae, lifts, separation, cl_max):
    class Scripted(SkewedSolver):
        def solve(self, airfoil, flow, start=None):
            if (cl := lifts[int(flow.alpha)]) is None:
                raise SolveError("stalled", "as the test asked")
            return replace(super().solve(airfoil, flow), cl=cl, separation=separation)

    conditions = [Condition(0.3, 6e6, alpha=alpha) for alpha in range(len(lifts))]
    assert sweep(load_model(), Scripted(), rae, "alpha", conditions).cl_max() == cl_max


def test_a_map_is_one_evaluation_and_agrees_with_its_single_sweeps(command, monkeypatch):
    calls, assess = [], Model.assess
    monkeypatch.setattr(Model, "assess", lambda *given: calls.append(1) or assess(*given))
    both = json.loads(command(f"polar {POINT} --mach 0.7:0.76:0.01 --alpha 0:4:0.5 --json"))
    assert len(calls) == 1
    assert both["mach"] == np.repeat(both["grid"]["mach"], 9).tolist()
    assert both["alpha"] == both["grid"]["alpha"] * 7
    lift = json.loads(command(f"polar {POINT} --mach 0.74 --alpha 0:4:0.5 --json"))
    rise = json.loads(command(f"polar {POINT} --mach 0.7:0.76:0.01 --alpha 1 --json"))
    assert both["cd"][36:45] == pytest.approx(lift["cd"])
    assert both["buffet_cl"][4] == pytest.approx(lift["buffet_cl"])
    assert both["divergence_mach"][2] == pytest.approx(rise["divergence_mach"], abs=1e-9)


@pytest.mark.parametrize("sweeps", ["--mach 0.6,0.7 --cl 0.3,0.5", "--mach 0.5:0.8:0.1 --cl 0.3"])
def test_several_sections_are_overlaid_and_their_names_stay_text(command, rae, sweeps):
    np.savetxt("odd.dat", rae.coords, header="@SUM(A) $\\frac{$", comments="")
    Airfoil(rae.coords * [1, 4], "far too thick").save("thick.dat")
    line = f"polar {sweeps} --reynolds 6e6 --json"
    odd, thick = json.loads(command(f"{line} odd.dat thick.dat --out run"))["sections"]
    assert odd == json.loads(command(f"{line} odd.dat"))
    assert thick["status"] == ["outside the domain"] * 4
    with Path("run/polar.csv").open() as file:
        rows = [(row["section"], row["airfoil"]) for row in csv.DictReader(file)]
    assert rows == [("1", "'@SUM(A) $\\frac{$")] * 4 + [("2", "far too thick")] * 4


def test_a_models_further_outputs_are_shown_as_a_solvers_are(command):
    flow = "naca4418 --mach 0.2 --reynolds 3e6"
    found = json.loads(command(f"polar {flow} --alpha 2,17 --out run --json"))
    one = json.loads(command(f"analyze {flow} --alpha 17 --json"))
    for name in ("cd_friction", "cd_pressure", "separation", "cf"):
        assert found[name][1] == pytest.approx(one[name])
    assert found["status"] == ["predicted", "predicted, largely separated"]
    assert "cd_friction,cd_pressure,separation" in Path("run/polar.csv").read_text()
    printed = command(f"analyze {flow} --alpha 17")
    share = f"{one['separation']:.3f} of the"
    assert all(text in printed for text in ("largely separated", "cd_friction", share))
