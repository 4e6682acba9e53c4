"""Read the user's TOML files into dataclasses, with errors that name the key at fault."""

from __future__ import annotations

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from omsurrogate.errors import InputError

_Settings = TypeVar("_Settings")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def check_keys(table: Mapping[str, Any], known: list[str], where: str) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(known)}."
            raise InputError(f"{where}: unknown key `{key}`. {hint}")


def convert(table: Mapping[str, Any], kind: type[_Settings], where: str) -> _Settings:
    """Build the dataclass ``kind`` from a table, checking its keys and their types."""
    check_keys(table, list(kind.__dataclass_fields__), where)  # type: ignore[attr-defined]
    try:
        return msgspec.convert(table, kind)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{where}: {str(error).replace('$.', '')}") from None
