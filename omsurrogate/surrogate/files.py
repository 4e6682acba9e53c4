"""Model files: safetensors weights with a JSON description. Loading one runs no code."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch

from omsurrogate.errors import InputError
from omsurrogate.storage import check_version, write_whole
from omsurrogate.surrogate.domain import Domain
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.recipe import AdapterRecipe, BaseRecipe

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "models"
_VERSION_KEY = "omsurrogate.model_format"
_DESCRIPTION_KEY = "omsurrogate.description"


@dataclass(frozen=True)
class _Description:
    base: BaseRecipe
    adapters: tuple[AdapterRecipe, ...]
    domain: Domain
    trained_on: dict[str, int]
    errors: dict[str, dict[str, float]]


def save_model(model: Model, path: Path) -> None:
    """Write a model. Its weights were trained in single precision, and are stored so."""
    network = model.network
    description = _Description(
        network.recipe, network.adapters, model.domain, model.trained_on, model.errors
    )
    metadata = {
        _VERSION_KEY: str(FORMAT_VERSION),
        _DESCRIPTION_KEY: msgspec.json.encode(description).decode(),
    }
    weights = {name: value.float().contiguous() for name, value in network.weights.items()}
    write_whole(path, safetensors.torch.save(weights, metadata))


def load_model(source: str | os.PathLike[str] = "default") -> Model:
    """Load a shipped model by its name, or a model file."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.safetensors")}
    path = shipped.get(os.fspath(source), Path(source))
    if not path.is_file():
        raise InputError(f"{source} is not a model file or a shipped model ({', '.join(shipped)}).")
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
        check_version(path, "model", metadata.get(_VERSION_KEY), FORMAT_VERSION)
        description = msgspec.json.decode(metadata[_DESCRIPTION_KEY], type=_Description)
        network = Network(description.base, description.adapters, safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is damaged, or is not a model ({reason}). Restore it.") from error
    known = description.domain, description.trained_on, description.errors
    return Model(network, *known, name=os.fspath(source))
