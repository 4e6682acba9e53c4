import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from omsurrogate import Airfoil
from omsurrogate.errors import InputError
from omsurrogate.geometry.measures import max_thickness
from omsurrogate.geometry.naca import half_thickness, naca_points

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
    "comments": "####\n" + rows(LOOP[:9]) + "# 0.5 0.07\n## crest ##\n#2\n" + rows(LOOP[9:]),
    "comments after points": rows(LOOP, "{} {} ## a point") + "! 0.5 0.5\n",
    "rules": "*** ***\n" + rows(LOOP[:9]) + "=======\n" + rows(LOOP[9:]) + "*****\n",
    "heading on each page": "x y\n" + rows(LOOP[:9]) + "x y\n" + rows(LOOP[9:]),
    "a joint written twice": rows([*LOOP[:11], LOOP[10] + 1e-6, *LOOP[11:]]),
    "a joint written three times": rows([*LOOP[:11], LOOP[10] + 2e-5, LOOP[10] - 1e-5, *LOOP[11:]]),
    "two noses": rows(UPPER) + rows([(1e-6, 0), *LOWER[1:]]),
    "two tails": rows([*LOOP[:-1], LOOP[-1] - 1e-6, LOOP[-1]]),
    "row numbers": "".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate(LOOP)),
    "designmodeler": "".join(f"1 {n} {x} {y} 0\n" for n, (x, y) in enumerate(LOOP, 1)) + "1 0\n",
    "designmodeler, a group for each surface": "".join(
        f"{group} {n} {x} {y} 2.5\n"
        for group, surface in enumerate((UPPER, LOWER), 1)
        for n, (x, y) in enumerate(surface, 1)
    ),
    "noise in z": "".join(f"{x} {y} {6e-17 * x}\n" for x, y in LOOP),
    "noise in y, single precision": "".join(f"{x} {3 + 2e-7 * x} {y}\n" for x, y in LOOP),
    "solidworks": rows(LOOP, "{}mm\t{}mm\t0mm"),
    "units apart": rows(LOOP, "{:.6f} in; {:.6f} in").replace(".", ","),
    "aerodyn": "42 NumCoords ! with the reference\n! x/c y/c\n0.25 0\n! shape\n" + rows(LOOP),
    "aerodyn with a polar": "1 NonDimArea\n42\u00a0NumCoords\n0.25 0.0\n"
    + rows(LOOP)
    + "1 NumTabs\n0.75 Re\n50 NumAlf\n"
    + "-4.5 0.1 0.01 0.0\n" * 50,
    "openvsp": "DEMO GEOM AIRFOIL FILE\nmine\n0\tSym Flag\n21\tNum Pnts Upper\n"
    + f"21\tNum Pnts Lower\n{rows(UPPER)}\n{rows(LOWER)}",
    "camber line after": rows(LOOP) + "Camber line,\nX,Y\n" + rows(UPPER * [1, 0.2]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_points(form):
    assert load(FORMS[form]).coords == pytest.approx(LOOP, abs=1e-9)


def test_a_table_of_x_upper_and_lower():
    loop = naca_points("naca0012", 20)
    table = np.column_stack([loop[20::-1], loop[20:, 1]]) * 100
    assert load(rows(table, "{} {} {}")).coords == pytest.approx(100 * loop)


def test_a_table_with_a_row_for_each_percent_of_the_chord():
    x = np.arange(101)
    half = 100 * half_thickness(x / 100, 0.12)
    section = load(rows(zip(x, half, -half, strict=True), "{} {} {}")).section
    assert (section.chord, max_thickness(section)) == pytest.approx((100, 0.12), rel=1e-3)


def test_point_numbers_are_not_x_for_a_section_far_from_the_origin():
    placed = 1.5 * LOOP + [2, 0.1]
    text = "".join(f"1 {n} {x} {y} 0\n" for n, (x, y) in enumerate(placed, 1))
    assert np.array_equal(load(text).coords, placed)


@pytest.mark.parametrize("columns", ["x,y", "X/c\tY/c", '"x (mm)";"z (mm)"', "x [m]  y [m]"])
def test_the_names_of_the_columns_are_not_the_name_of_the_section(columns):
    assert load(f"{columns}\n" + rows(LOOP)).name == "section"
    assert load(f"X 29\n{columns}\n" + rows(LOOP)).name == "X 29"


def test_openvsps_symmetry_flag_mirrors_the_surface():
    loop = naca_points("naca0012", 20).round(6)
    text = "DEMO GEOM AIRFOIL FILE\r\nfin\r\n1\tSym Flag\r\n21\tNum Pnts Upper\r\n"
    airfoil = load(text + rows(loop[20::-1]))
    assert airfoil.name == "fin"
    assert np.array_equal(airfoil.coords, loop)


def test_a_repeat_in_the_last_of_four_digits_is_one_point():
    loop = LOOP.round(4)
    from_nose = [*loop[20:], *loop[:20], loop[20] + [0, 1e-4]]
    assert load(rows(from_nose, "{:.4f} {:.4f}")).coords == pytest.approx(loop, abs=1.1e-4)


@pytest.mark.parametrize("bow", [0.005, 0.015, -0.005])
@pytest.mark.parametrize("start", [0, 4, 25, 44])
def test_a_bowed_base_is_left_out_wherever_the_loop_starts(bow, start):
    flatback = naca_points("naca0024", 20)
    flatback[:, 1] += 0.04 * flatback[:, 0] * np.sign(flatback[:, 1])
    across = np.linspace(-1, 1, 9)[1:-1]
    base = np.column_stack([1 + bow * (1 - across**2), across * flatback[0, 1]])
    loop = np.roll([*base[3:], *flatback, *base[:3]], -start, axis=0)
    assert load(rows([*loop, loop[0]])).coords == pytest.approx(flatback, abs=1e-6)


def test_a_rounded_trailing_edge_is_not_a_base():
    angles = np.linspace(0, 2 * np.pi, 41)
    x, y = (1 + np.cos(angles)) / 2, 0.1 * np.sin(angles) * (1 - 0.3 * np.cos(angles))
    assert len(Airfoil.from_points(np.column_stack([x, y])).coords) == 41


@pytest.mark.parametrize("x", [np.linspace(0, 1, 51), np.sin(np.linspace(0, np.pi / 2, 31)) ** 2])
@pytest.mark.parametrize("kept", [np.s_[:-1], np.s_[1:], np.s_[:0:-1]])
def test_a_sharp_tail_need_not_be_written_twice(x, kept):
    half, camber = half_thickness(x, 0.12) - x * half_thickness(1.0, 0.12), 0.08 * x * (1 - x)
    loop = np.column_stack([[*x[::-1], *x[1:]], [*(camber + half)[::-1], *(camber - half)[1:]]])
    assert load(rows(loop[kept])).coords == pytest.approx(loop, abs=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_a_thick_section_with_a_noisy_nose(seed):
    points = naca_points("naca0050")
    points[:, 1] += np.random.default_rng(seed).normal(0, 1.5e-3, 201) * (points[:, 0] < 0.01)
    section = load(rows(points, "{:.5f} {:.5f}")).section
    assert section.chord == pytest.approx(1, abs=5e-4)
    assert section.chord >= 1  # no point is farther from the tail than the nose
    assert max_thickness(section) == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(
    "row",
    ["#REF! #REF!", "#N/A,#N/A", "0.6;#DIV/0!", "#VALUE!\t0.05", "#### ####", "n/a 0.05", "NA NA"],
)
@pytest.mark.parametrize("place", [0, 1, 9, 20, 41])
def test_a_row_without_its_values_is_refused_wherever_it_is(row, place):
    with pytest.raises(InputError, match=f"Line {place + 1} lies among the points"):
        load(rows(LOOP[:place]) + row + "\n" + rows(LOOP[place:]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No rows"),
        (rows(UPPER), "one surface"),
        (rows(LOOP[1:]), "end at different places"),
        ("n/a 0.001\n" + rows(LOOP[1:]), "Line 1 "),
        ("1.0 0.0o1\n" + rows(LOOP[1:]), "Line 1 "),
        (rows(LOOP[:1]) + "O.99 0.002\n" + rows(LOOP[2:]), "Line 2 "),
        (rows(LOOP[:9]) + "lost lost\n" + rows(LOOP[10:]), "Line 10"),
        (rows(100 * LOOP[:9]) + "60,\n" + rows(100 * LOOP[10:]), "Line 10"),
        (rows(LOOP[:9], "{}mm {}mm") + rows(LOOP[9:], "{}in {}in"), "Line 10 is in in"),
        ('@"shape.txt" NumCoords\n' + "-4.5 0.1 0.01 0.0\n" * 20, 'no outline.*"shape.txt"'),
        (rows(LOOP) + "flap\n" + rows(LOOP), "more than one section"),
        (rows(LOOP[:9]) + "0.5 nan\n" + rows(LOOP[9:]), "Line 10"),
        (rows(LOOP[:9]) + "0.6 0.0o3\n" + rows(LOOP[9:]), "Line 10"),
        (rows(LOOP[:9]) + "0.6\n" + rows(LOOP[9:]), "Line 10"),
        (rows(naca_points("naca0012", 20) * [-1, 1]), "toward \\+x"),
        ("0 0\n" * 600_000, "over 2 MB"),
    ],
    ids=range(16),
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
