"""Write files so that they are whole or absent, and refuse formats from a later release."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

from omsurrogate.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """Replace ``path`` in one step, once all of ``content`` is on the disk."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_version(path: Path, kind: str, found: str | bytes | None, known: int) -> None:
    """Raise unless ``path``, which states format version ``found``, can be read as a ``kind``."""
    if found is None or not found.isdigit():
        raise InputError(f"{path} is not an omsurrogate {kind}.")
    if int(found) > known:
        raise InputError(
            f"{path} has {kind} format {int(found)}, and this release reads up to {known}. "
            "Upgrade omsurrogate."
        )
