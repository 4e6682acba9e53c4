"""Cases on disk: a folder of Parquet files, each written once and never changed."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from functools import cache
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.variables import INPUTS, distributions, scalars
from omsurrogate.data.cases import Case
from omsurrogate.errors import Failure, InputError
from omsurrogate.storage import check_version, write_whole

FORMAT_VERSION = 3
CASES_PER_PART = 250
SECONDS_PER_PART = 1200
ROUNDING = {"cp": 2.0**-13, "cf": 2.0**-21}
"""The steps to which these are stored. Powers of two leave bytes of zeros, which compress."""
_VERSION_KEY = b"omsurrogate.data_format"
_LISTS = {"x": pa.float64(), "y": pa.float64()} | dict.fromkeys(distributions(), pa.float32())
_SCHEMA = pa.schema(
    [("campaign", pa.string()), ("index", pa.int64())]
    + [(name, pa.string()) for name in ("split", "physics", "recipe", "name", "failure", "log")]
    + [("transition", pa.string())]
    + [(name, pa.float64()) for name in (*INPUTS, "ncrit", *scalars(), "cpu_seconds")]
    + [(name, pa.list_(item)) for name, item in _LISTS.items()],
    metadata={_VERSION_KEY: str(FORMAT_VERSION)},
)


def read_cases(folder: str | os.PathLike[str]) -> list[Case]:
    """Read a data set.

    Campaigns in different folders may share a name. Only true copies of a case count as one.

    Parameters
    ----------
    folder : Path
        A campaign's folder, or any folder above some. All Parquet files below it are read.

    Returns
    -------
    list of Case
        Each case once, failures included, in order of campaign and index.

    Raises
    ------
    InputError
        If there is no such folder, or if a file is damaged or is of a later release.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"There is no data folder {folder}. `omsurrogate generate` makes one.")
    paths = sorted(folder.rglob("*.parquet"), key=lambda path: (path.parent, path.name))
    cases = {
        _identity(case): case
        for _, files in groupby(paths, key=lambda path: path.parent)
        for case in _read_files(files)
    }
    return sorted(cases.values(), key=lambda case: (case.campaign, case.index))


def _identity(case: Case) -> tuple[object, ...]:
    labels: tuple[object, ...] = case.campaign, case.index, case.split, case.recipe, case.failure
    labels += case.transition, case.ncrit
    return *labels, *(getattr(case, name) for name in INPUTS), case.x.tobytes(), case.y.tobytes()


class CaseWriter:
    """Adds cases to a folder, so that a kill at any moment loses none.

    Each case gets a file of its own at once. `pack` then writes those to one part, and only after
    that removes them; a case found in both places is read once.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._due = time.monotonic() + SECONDS_PER_PART

    def add(self, *cases: Case) -> None:
        """Store a case, or several in one file so that a kill leaves all of them or none."""
        _write_file(self._folder / f"case-{cases[0].index:06d}.parquet", cases)
        if len(self._loose()) >= CASES_PER_PART or time.monotonic() > self._due:
            self.pack()

    def pack(self) -> None:
        """Move the cases that have files of their own into one new part."""
        self._due = time.monotonic() + SECONDS_PER_PART
        loose = self._loose()
        if not loose:
            return
        numbers = [int(path.stem[5:]) for path in self._folder.glob("part-[0-9]*.parquet")]
        part = self._folder / f"part-{max(numbers, default=0) + 1:04d}.parquet"
        _write_file(part, _read_files(loose))
        for path in loose:
            path.unlink()

    def _loose(self) -> list[Path]:
        return sorted(self._folder.glob("case-[0-9]*.parquet"))


def _write_file(path: Path, cases: Iterable[Case]) -> None:
    rows = [dict(vars(case)) for case in cases]
    for row, (name, step) in product(rows, ROUNDING.items()):
        if row[name] is not None:
            row[name] = np.rint(row[name] / step) * step
    table = pa.Table.from_pylist(rows, schema=_SCHEMA)
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        use_dictionary=["x.list.element"],
        use_byte_stream_split=["y.list.element", "cp.list.element", "cf.list.element"],
    )
    write_whole(path, sink.getvalue().to_pybytes())


def _read_files(paths: Iterable[Path]) -> list[Case]:
    cases: dict[tuple[str, int], Case] = {}
    for path in paths:
        for case in _read_file(path):
            key = case.campaign, case.index
            if key not in cases or not cases[key].settled:
                cases[key] = case
    return [cases[key] for key in sorted(cases)]


def _read_file(path: Path) -> list[Case]:
    try:
        table = pq.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or remove it and `generate` its cases again."
        ) from error
    check_version(path, "data set", (table.schema.metadata or {}).get(_VERSION_KEY), FORMAT_VERSION)
    recipe_named = cache(Recipe)

    def case_of(row: dict[str, Any]) -> Case:
        row |= {name: np.array(row[name]) for name in _LISTS if row.get(name) is not None}
        row["recipe"] = recipe_named(row["recipe"])
        row["failure"] = row["failure"] and Failure(row["failure"])
        return Case(**row)

    return list(map(case_of, table.to_pylist()))
