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
