"""What all stored things share: whole writes, one writer a folder, and format versions."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from omsurrogate.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """Replace ``path`` in one step, once all of ``content`` is on the disk."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Replace the files only once all of them are on the disk."""
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in files}
    try:
        for path, draft in drafts.items():
            with draft.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Make ``folder`` and keep other runs out of it. The lock dies with this process."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or stop it.") from None
    with lock:
        yield


def check_version(path: Path, kind: str, found: str | bytes | None, known: int) -> None:
    """Raise unless ``path``, which states format version ``found``, can be read as a ``kind``."""
    if found is None or not found.isdigit():
        raise InputError(f"{path} is not an omsurrogate {kind}.")
    if int(found) > known:
        raise InputError(
            f"{path} has {kind} format {int(found)}, and this release reads up to {known}. "
            "Upgrade omsurrogate."
        )
