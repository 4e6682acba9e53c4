from pathlib import Path

import pytest

from omsurrogate import Airfoil
from omsurrogate.data import table
from omsurrogate.data.table import read_table
from omsurrogate.errors import InputError

CLEAN = """airfoil,mach,alpha,reynolds,cl,cd,cm
my wing.dat,0.7,1.5,6.5e6,0.52,0.0091,-0.08
naca0012,0.5,-2,1e7,-0.26,0.0082,0.001
"""
SPACED = CLEAN.replace("my wing.dat", '"my wing.dat"').replace(",", " ")
POLAR = """
       XFOIL         Version 6.99

 Calculated polar for: {name}

 {kind} Reynolds number fixed          Mach number fixed

 xtrf =   0.010 (top)        0.010 (bottom)
 Mach =   {mach}     Re =     6.500 e 6     Ncrit =   9.000

   alpha    CL        CD       CDp       CM     Top_Xtr  Bot_Xtr
  ------ -------- --------- --------- -------- -------- --------
   0.000   0.2500   0.00803   0.00100  -0.0509   0.0100   0.0100
   6.500   1.0000   0.01025   0.00200  -0.0467   0.0100   0.0100
"""
NUMBERS = ("mach", "alpha", "reynolds", "cl", "cd", "cm")


def read(text):
    Path("in").mkdir(exist_ok=True)
    Airfoil.load("rae2822").save("in/my wing.dat")
    Path("in/cases.csv").write_bytes(text.encode())
    return read_table(Path("in/cases.csv"))


def values(cases):
    return [[c.y.tolist(), c.split, *(getattr(c, name) for name in NUMBERS)] for c in cases]


def test_a_row_is_a_case_without_pressures(rae):
    first, _ = read(CLEAN)
    assert values([first]) == [
        [rae.coords[:, 1].tolist(), "train", 0.7, 1.5, 6.5e6, 0.52, 0.0091, -0.08]
    ]
    assert first.cp is None


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Runs of May, cl and cd\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n") + "# the end\n",
        CLEAN.replace(",", ";").replace(".", ",").replace(",dat", ".dat"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("6.5e6", '"6,500,000"').replace("cm\n", "cm\n,-,[deg],-,-,-,-\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("my wing.dat", '"my wing.dat"').replace(",", "   "),
        CLEAN.replace("airfoil,mach,alpha,reynolds,cl,cd,cm", "File,M,AoA [deg],Re,C_L,CD (-),Cm"),
        CLEAN.replace("\n", ",note\n").replace("6.5e6", "0.65D+07").replace("-2", "\u22122"),
        CLEAN.replace("\n", ',"first try,\n\n# 2 of 3: ""good"""\n'),
        "".join(f'"a\nnote",{line}\n' for line in CLEAN.splitlines()),
        CLEAN.replace("alpha", '"alpha\n[deg]"'),
        '"A title, not closed\n' + CLEAN.replace("cm\n", 'cm\n# a 5" chord\n'),
        "# " + SPACED,
        "#" + SPACED,
        SPACED.replace(" 0.", "\u00a00.").replace(" cl", "\u00a0cl"),
        "% " + SPACED,
        "# " + CLEAN,
        "# " + SPACED.replace("\n", "\n1 ", 2),
        SPACED.replace("alpha", "alpha (deg)"),
    ],
)
def test_tables_as_people_save_them(text):
    assert values(read(text)) == values(read(CLEAN))


def test_splits_and_unconverged_rows():
    header, first, second = CLEAN.splitlines()
    text = f"{header},split,converged\n{first},Test,yes\n{second.replace('0.0082', 'nan')},,FALSE"
    good, bad = read(text)
    assert (good.split, good.failure) == ("test", None)
    assert (bad.failure, bad.cd) == ("stalled", None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",cm\n", "\n", "no column for cm"),
        (",cm\n", ",cm,CD\n", "line 1: Two columns give cd"),
        ("alpha", "alpha (rad)", "line 1: .*has a unit"),
        ("0.0091", "91", "line 2: cd is 91.*counts"),
        ("0.0082", "", "line 3: cd is ''"),
        ("0.0082", "NaN", "line 3: cd is 'NaN'"),
        ("6.5e6", "6.5", "line 2: Reynolds number"),
        ("0.52", "0,52", "line 2: There are 8 values"),
        ("naca0012", "", "line 3: This row names no airfoil"),
        ("naca0012", "gone.dat", "line 3: .*gone.dat"),
        ("naca0012", "#REF!", "line 3: .*#REF!"),
        ("0.52", "#DIV/0!", "line 2: cl is '#DIV/0!'"),
        ("-0.08", '-0.08,"', "line 2: A quote opens"),
        (CLEAN.split("\n", 1)[1], "", "no rows"),
    ],
)
def test_a_bad_table_names_the_line_and_the_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_a_table_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="larger than"):
        read(CLEAN)


def polar(name="NACA 2412", kind="1 1", mach="0.300"):
    return POLAR.format(name=name, kind=kind, mach=mach)


def test_an_xfoil_polar_takes_its_section_and_flow_from_its_header():
    y = Airfoil.load("naca2412").coords[:, 1].tolist()
    assert values(read(polar())) == [
        [y, "train", 0.3, 0.0, 6.5e6, 0.25, 0.00803, -0.0509],
        [y, "train", 0.3, 6.5, 6.5e6, 1.0, 0.01025, -0.0467],
    ]


@pytest.mark.parametrize(
    ("settings", "mach", "reynolds"),
    [({"kind": "2 2"}, 0.6, 13e6), ({"kind": "3 1"}, 0.3, 26e6), ({"mach": "0.000"}, 0.05, 6.5e6)],
)
def test_a_polars_flow_may_vary_with_lift_or_be_incompressible(settings, mach, reynolds):
    first, _ = read(polar(**settings))
    assert (first.mach, first.reynolds) == pytest.approx((mach, reynolds))


def test_polars_may_follow_each_other_and_name_a_file_or_its_title(rae):
    Path("in").mkdir()
    Airfoil(rae.coords * [1, 0.9], "NACA 2412").save("in/changed.dat")
    cases = read(polar("my wing") + polar(mach="0.500"))
    assert [case.mach for case in cases] == [0.3, 0.3, 0.5, 0.5]
    assert cases[0].y == pytest.approx(rae.coords[:, 1])
    assert cases[2].y == pytest.approx(0.9 * rae.coords[:, 1])

    Airfoil(rae.coords, "NACA 2412").save("in/other.dat")
    with pytest.raises(InputError, match=r"line 4: .*changed.dat and other.dat"):
        read(polar())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (polar("mine"), "line 4: .*'mine'.*cases.dat"),
        (polar().replace("0.01025", "*******"), r"line 14: cd is '\*+'"),
        (polar().replace("6.500 e 6", "0.000 e 6"), "line 9: .*inviscid"),
        (polar().replace("Mach =", "M ="), "line 13: .*no Mach"),
    ],
    ids=range(4),
)
def test_a_bad_polar_names_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
