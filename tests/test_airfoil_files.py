import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from omsurrogate import Airfoil
from omsurrogate.errors import InputError
from omsurrogate.geometry.naca import naca_points

LOOP = naca_points("naca2412", 20).round(6)
UPPER, LOWER = LOOP[20::-1], LOOP[20:]


def rows(points, pattern="{:.6f} {:.6f}"):
    return "".join(pattern.format(*point) + "\n" for point in points)


def load(text):
    Path("section.dat").write_bytes(text.encode())
    return Airfoil.load("section.dat")


FORMS = {
    "selig": "NACA 2412\n" + rows(LOOP),
    "no title": rows(LOOP),
    "title of digits": "2412\n" + rows(LOOP),
    "reversed": rows(LOOP[::-1]),
    "from the nose": rows(np.roll(LOOP, 21, axis=0)),
    "closed base": rows([*LOOP, LOOP[0]]),
    "point on the base": rows([(1, 0), *LOOP, (1, 0)]),
    "repeated points": rows(np.repeat(LOOP, 2, axis=0)),
    "lednicer": "name\n21. 21.\n\n" + rows(UPPER) + "\n" + rows(LOWER),
    "labelled surfaces": "Upper\n" + rows(UPPER[::-1]) + "Lower\n" + rows(LOWER[::-1]),
    "mses": "name\n-2.0 3.0 -2.5 3.5\n" + rows(LOOP),
    "windows csv": "\ufeffx,y\r\n" + rows(LOOP, "{},{}\r") + ",\r\n",
    "semicolons": "x;y\n" + rows(LOOP, "{:.6f};{:.6f}").replace(".", ","),
    "tabs, decimal commas": rows(LOOP, "{:.6f}\t{:.6f}").replace(".", ","),
    "quoted decimal commas": rows(LOOP, '"{:.6f}"|"{:.6f}"').replace(".", ",").replace("|", ","),
    "bracketed negatives": re.sub(r"-([\d.]+)", r"(\1)", rows(LOOP)),
    "fortran": rows(LOOP, "{:.6E} {:.6E}").replace("E", "D"),
    "third column": "21 0\n" + rows(UPPER, "{} {} 0") + "21 0\n" + rows(LOWER, "{} {} 0"),
    "notes": rows(LOOP) + "\nThickness: 12,0 %\n1987 data\n",
    "camber line after": rows(LOOP) + "Camber line,\nX,Y\n" + rows(UPPER * [1, 0.2]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_points(form):
    assert load(FORMS[form]).coords == pytest.approx(LOOP, abs=1e-9)


def test_a_table_of_x_upper_and_lower():
    loop = naca_points("naca0012", 20)
    table = np.column_stack([loop[20::-1], loop[20:, 1]]) * 100
    assert load(rows(table, "{} {} {}")).coords == pytest.approx(100 * loop)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No rows"),
        (rows(UPPER), "one surface"),
        ("n/a 0.001\n" + rows(LOOP[1:]), "end at different places"),
        (rows(LOOP) + "flap\n" + rows(LOOP), "more than one section"),
        (rows(LOOP[:9]) + "0.5 nan\n" + rows(LOOP[9:]), "Line 10"),
        (rows(LOOP[:9]) + "0.6 0.0o3\n" + rows(LOOP[9:]), "Line 10"),
        (rows(LOOP[:9]) + "0.6\n" + rows(LOOP[9:]), "Line 10"),
        (rows(naca_points("naca0012", 20) * [-1, 1]), "toward \\+x"),
        ("0 0\n" * 600_000, "over 2 MB"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"section.dat: .*{message}"):
        load(text)


@pytest.mark.parametrize("name", ["Flügel <b>", "two\nlines", "0.5 0.5"])
def test_a_written_file_reads_back_unchanged(name):
    airfoil = Airfoil(naca_points("naca2412"), name)
    airfoil.save("out.dat")
    back = Airfoil.load("out.dat")
    assert np.array_equal(back.coords, airfoil.coords)
    assert back.name.endswith(" ".join(name.split()))


@pytest.mark.skipif(not shutil.which("xfoil"), reason="XFOIL is not on the PATH")
@pytest.mark.parametrize("name", ["Flügel <b>", "0.5 0.5", "# 1", "/ 2", ", 3"])
def test_a_written_file_loads_in_xfoil(name):
    Airfoil(naca_points("naca0012"), name).save("out.dat")
    typed = b"plop\ng\n\nload out.dat\n\nquit\n"
    said = subprocess.run("xfoil", input=typed, capture_output=True, timeout=60).stdout
    assert b"Labeled airfoil file" in said
    assert re.search(rb"input coordinate points: +201", said)
    assert re.search(rb"Max thickness = +0\.1200", said)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match="rae2822"):
        Airfoil.load("rae2823")
