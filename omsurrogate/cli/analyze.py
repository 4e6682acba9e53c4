"""The `info` and `analyze` commands."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

from typer import Option

from omsurrogate.cli.display import show, status
from omsurrogate.cli.options import AirfoilName, AsJson, Mach, Mesh, MeshLevel, ModelName, Reynolds
from omsurrogate.errors import InputError


class Source(StrEnum):
    surrogate = "surrogate"
    su2 = "su2"


def info(airfoil: AirfoilName, as_json: AsJson = False) -> None:
    """Measure an airfoil, per unit chord."""
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.geometry.measures import summary

    loaded = Airfoil.load(airfoil)
    values = {"points": len(loaded.coords), **summary(loaded.section)}
    show({"name": loaded.name, **values} if as_json else values, as_json, loaded.name)


def analyze(
    airfoil: AirfoilName,
    mach: Mach,
    reynolds: Reynolds,
    alpha: Annotated[float | None, Option(help="Angle of attack, in degrees.")] = None,
    cl: Annotated[float | None, Option(help="Lift coefficient to find alpha for.")] = None,
    solver: Annotated[Source, Option(help="What gives the values.")] = Source.surrogate,
    mesh: Mesh = MeshLevel.standard,
    model: ModelName = "default",
    as_json: AsJson = False,
) -> None:
    """Lift, drag and moment at one angle of attack or one lift."""
    from omsurrogate.cfd.flow import COUNT, Flow
    from omsurrogate.cfd.su2 import SU2
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.optimization.analysis import at_alpha, at_lift
    from omsurrogate.surrogate.files import load_model

    section, network = Airfoil.load(airfoil), load_model(model)
    su2 = SU2(mesh=mesh.value) if solver is Source.su2 else None
    with status.status("Solving"):
        if alpha is not None and cl is None:
            found = at_alpha(network, su2, section, Flow(mach, alpha, reynolds))
        elif cl is not None and alpha is None:
            found = at_lift(network, su2, section, mach, cl, reynolds)
        else:
            raise InputError("Give either --alpha or --cl.")
    source = su2.recipe if su2 else f"{network.physics} surrogate"
    if as_json:
        show(found.summary() | {"source": source}, as_json)
        return
    values = {
        "alpha": f"{found.flow.alpha:.3f} deg",
        "cl": f"{found.cl:.4f}",
        "cd": f"{found.cd:.6f} ({found.cd / COUNT:.1f} counts)",
        "cm": f"{found.cm:.4f}",
    }
    for name, doubt in found.uncertainty.items():
        text = f"{doubt / COUNT:.1f} counts" if name == "cd" else f"{doubt:.4f}"
        values[name] += f", within {text} in 9 cases of 10"
    how = f"solved by {source}" if found.verified else f"predicted by the {source}, not verified"
    show(values, as_json, f"{section.name}, Mach {mach:g}, Re {reynolds:.3g}: {how}")
