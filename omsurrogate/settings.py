"""Read the user's TOML files into dataclasses, with errors that name the key at fault."""

from __future__ import annotations

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from omsurrogate.errors import InputError

MAX_BYTES = 1_000_000
_Settings = TypeVar("_Settings")


def read_toml(path: Path) -> dict[str, Any]:
    """Keys may be in any case, and have - for _."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB, so it is not settings.")
    try:
        table: dict[str, Any] = _tidy(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return table


def check_keys(table: Mapping[str, Any], known: list[str], where: str) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(known)}."
            raise InputError(f"{where}: unknown key `{key}`. {hint}")


def convert(table: Mapping[str, Any], kind: type[_Settings], where: str) -> _Settings:
    """Build the dataclass ``kind`` from a table, checking its keys and their types."""
    try:
        return msgspec.convert(_checked(table, kind, where), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {str(error).replace('$.', '')}") from None


def _tidy(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_tidy(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    table: dict[str, Any] = {}
    for key, item in value.items():
        if (plain := key.lower().replace("-", "_")) in table:
            raise InputError(f"{path} gives `{plain}` twice, spelt in two ways. Remove one.")
        table[plain] = _tidy(item, path)
    return table


def _checked(value: Any, kind: Any, where: str) -> Any:
    """``value``, once no table in it has an unknown key. A lone table stands for a list of one."""
    if is_dataclass(kind) and isinstance(value, dict):
        kinds = get_type_hints(kind)
        check_keys(value, list(kinds), where)
        return {key: _checked(item, kinds[key], f"{where}, {key}") for key, item in value.items()}
    if isinstance(kind, UnionType) and isinstance(value, dict):
        return _checked(value, next(filter(is_dataclass, get_args(kind)), None), where)
    if get_origin(kind) is tuple and is_dataclass(inner := get_args(kind)[0]):
        items = value if isinstance(value, list) else [value]
        return [_checked(item, inner, f"{where} {n}") for n, item in enumerate(items, start=1)]
    return value
