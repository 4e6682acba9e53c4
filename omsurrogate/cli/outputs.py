"""Places for results are checked before the work, so that none is done for nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from omsurrogate.errors import InputError

SOLVES = "solves"
Inputs = Sequence[str | Path | None]
"""What a command reads. Entries that are not files, such as built-in names, are passed over."""


def check_free(
    file: Path, overwrite: bool, suffixes: Sequence[str] = (), inputs: Inputs = ()
) -> None:
    """Make the file's folder. Raise if the file exists, or lacks one of any ``suffixes``.

    Even with ``overwrite``, it may not be one of the command's ``inputs``.
    """
    _check_not_input(file, inputs)
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give the name of a file.")
    if suffixes and file.suffix.lower() not in suffixes:
        raise InputError(f"The name {file} must end in {' or '.join(suffixes)}.")
    if file.exists() and not overwrite:
        raise InputError(f"{file} exists. Choose another name, or add --overwrite.")
    file.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def claimed(
    folder: Path, results: Sequence[str], overwrite: bool, inputs: Inputs = ()
) -> Iterator[None]:
    """Keep other runs out of ``folder``. ``results`` name the files to be written."""
    from omsurrogate.storage import sole_use

    for name in results:
        _check_not_input(folder / name, inputs)
    with sole_use(folder):
        taken = [name for name in results if (folder / name).exists()]
        if taken and not overwrite:
            raise InputError(
                f"{folder} already holds {', '.join(taken)}. "
                "Choose another --out, or add --overwrite."
            )
        yield


def _check_not_input(file: Path, inputs: Inputs) -> None:
    read = [source for source in inputs if source is not None and Path(source).exists()]
    if file.exists() and any(map(file.samefile, read)):
        raise InputError(f"{file} is an input of this command. Write the results elsewhere.")
