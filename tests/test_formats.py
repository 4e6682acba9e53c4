"""The tables that `polar` writes for other programs, read back by their formats' rules."""

import json
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver, use_in_commands

from omsurrogate import Airfoil
from omsurrogate.data.table import read_table
from omsurrogate.errors import InputError

POLAR = "polar --reynolds 6.5e6 --out run --json"


def test_an_xfoil_polar_has_its_columns_and_says_what_it_is(command, rae):
    Airfoil(rae.coords, "Flügel elements------b").save("odd.dat")
    found = json.loads(command(f"{POLAR} odd.dat --mach 0.6 --alpha 0,1,2,40 --table xfoil"))
    lines = Path("run/polar.pol").read_text("ascii").splitlines()
    assert all(note in lines[1] for note in ("PREDICTED", "not verified", "1 of 4 points"))
    assert lines[3] == " Calculated polar for: Fl?gel ELEMENTS-b"
    assert [float(line[8:17]) for line in lines[12:]] == pytest.approx(found["cl"][:3], abs=5e-5)
    rae.save("run/polar.dat")
    cases = read_table(Path("run/polar.pol"))
    assert {(case.mach, case.reynolds) for case in cases} == {(0.6, 6.5e6)}
    for name in ("alpha", "cd", "cm"):
        assert [getattr(case, name) for case in cases] == pytest.approx(found[name][:3], abs=5e-5)


def test_aerodyn_has_a_file_for_each_section_and_mach_number(command):
    line = f"{POLAR} rae2822 naca2412 --mach 0.3,0.4 --cl 0.2,0.4,9 --table aerodyn"
    found = json.loads(command(line))["sections"][1]
    assert len(list(Path("run").glob("section*-aerodyn.dat"))) == 4
    text = Path("run/section2-mach0.4-aerodyn.dat").read_text()
    assert all(note in text for note in ("! PREDICTED", "! 1 of 3 points"))
    rows = [line.split() for line in text.splitlines() if not line.startswith("!")]
    settings = {name: value for value, name in rows[:9]}
    assert (settings["Re"], settings["NumAlf"]) == ("6.5", "2")
    wanted = [found[name][3:5] for name in ("alpha", "cl", "cd", "cm")]
    assert pytest.approx(np.array(wanted), abs=1e-4) == np.array(rows[9:], float).T


def test_c81_has_fields_of_seven_columns_and_continues_after_nine(command):
    found = json.loads(command(f"{POLAR} rae2822 --mach 0.3:0.7:0.04 --alpha -2,0,2 --table c81"))
    header, *lines = Path("run/polar.c81").read_text().splitlines()
    assert header == "PREDICTED RAE 2822 AIRFOIL    110311031103"
    rows = [first + second[7:] for first, second in zip(lines[::2], lines[1::2], strict=True)]
    fields = [[row[n : n + 7].strip() or "nan" for n in range(0, 84, 7)] for row in rows]
    assert [row[1:] for row in fields] == [row[7:].split() for row in rows]
    tables = np.array(fields, float).reshape(3, 4, 12)
    for table, name, within in zip(tables, ("cl", "cd", "cm"), (5e-5, 5e-6, 5e-5), strict=True):
        assert table[0, 1:] == pytest.approx(found["grid"]["mach"])
        assert table[1:, 0].tolist() == [-2, 0, 2]
        assert table[1:, 1:].T.ravel() == pytest.approx(found[name], abs=within)


def test_no_table_hides_a_failed_solve(command, monkeypatch):
    line = f"{POLAR} rae2822 --mach 0.5,0.6 --alpha 0,1,2 --table"
    use_in_commands(SkewedSolver(fails=lambda number: number == 2), monkeypatch)
    with pytest.raises(InputError, match=r"no result at 1 of 6.*failed \(diverged\)"):
        command(line, "c81")
    assert not list(Path("run").glob("polar*"))
    command(line, "xfoil")
    text = Path("run/polar-mach0.5.pol").read_text()
    assert "SOLVED by skewed. 1 of 3 points had no result" in text
