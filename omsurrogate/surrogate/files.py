"""Model files: safetensors weights with a JSON description. Loading one runs no code."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch

from omsurrogate.arrays import Named
from omsurrogate.cfd.variables import INPUTS
from omsurrogate.errors import InputError
from omsurrogate.storage import check_version, write_whole
from omsurrogate.surrogate.domain import Domain
from omsurrogate.surrogate.laminar import LaminarNetwork
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.settings import AdapterSettings, BaseSettings

FORMAT_VERSION = 3
SHIPPED = Path(__file__).parent / "models"
_VERSION_KEY = "omsurrogate.model_format"
_DESCRIPTION_KEY = "omsurrogate.description"
_LAMINAR = "transition/"  # begins the names of the weights that only the laminar network has


@dataclass(frozen=True)
class _Description:
    """Format 1 does not list its ``inputs`` and ``outputs``, which are always these.

    Formats 1 and 2 have no adapter for ``transition``.
    """

    base: BaseSettings
    adapters: tuple[AdapterSettings, ...]
    domain: Domain
    trained_on: dict[str, int]
    errors: dict[str, dict[str, float]]
    inputs: tuple[str, ...] = ("mach", "alpha", "reynolds")
    outputs: tuple[str, ...] = ("cl", "cd", "cm", "cp")
    transition: AdapterSettings | None = None


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model. Its weights were trained in single precision, and are stored so."""
    network, laminar = model.network, model.laminar
    description = _Description(
        network.settings,
        network.adapters,
        model.domain,
        model.trained_on,
        model.errors,
        tuple(INPUTS),
        model.outputs,
        laminar.adapter if isinstance(laminar, LaminarNetwork) else None,
    )
    metadata = {
        _VERSION_KEY: str(FORMAT_VERSION),
        _DESCRIPTION_KEY: msgspec.json.encode(description).decode(),
    }
    weights = dict(network.weights)
    for name, value in laminar.weights.items() if laminar else ():
        if name not in network.weights or not value.equal(network.weights[name]):
            weights[_LAMINAR + name] = value
    weights = {name: value.float().contiguous() for name, value in weights.items()}
    write_whole(Path(path), safetensors.torch.save(weights, metadata))


def load_model(source: str | os.PathLike[str] = "default") -> Model:
    """Load a trained model.

    Parameters
    ----------
    source
        The name of a shipped model, or a file that `train` or `transfer` wrote.

    Raises
    ------
    InputError
        If it is neither, is damaged, or is of a later release.
    """
    shipped = {path.stem: path for path in SHIPPED.glob("*.safetensors")}
    path = shipped.get(os.fspath(source), Path(source))
    if not path.is_file():
        raise InputError(f"{source} is not a model file or a shipped model ({', '.join(shipped)}).")
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
        check_version(path, "model", metadata.get(_VERSION_KEY), FORMAT_VERSION)
        description = msgspec.json.decode(metadata[_DESCRIPTION_KEY], type=_Description)
        weights = safetensors.torch.load_file(path)
        if int(metadata[_VERSION_KEY]) == 1:
            weights["uncertainty"] = weights.pop("doubt")
        network, laminar = _networks(description, weights)
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is damaged, or is not a model ({reason}). Restore it.") from error
    if (description.inputs, description.outputs) != (
        tuple(INPUTS),
        (laminar or network).columns.names,
    ):
        raise InputError(
            f"{path} has inputs or outputs that this release does not know "
            f"({', '.join(description.inputs + description.outputs)}). Upgrade omsurrogate."
        )
    known = description.domain, description.trained_on, description.errors
    return Model(network, *known, name=os.fspath(source), laminar=laminar)


def _networks(description: _Description, stored: Named) -> tuple[Network, Network | None]:
    below = description.base, description.adapters
    weights = {name: value for name, value in stored.items() if not name.startswith(_LAMINAR)}
    own = {name.removeprefix(_LAMINAR): stored[name] for name in stored.keys() - weights.keys()}
    adapter = description.transition
    laminar = LaminarNetwork(*below, weights | own, adapter) if adapter else None
    return Network(*below, weights), laminar
