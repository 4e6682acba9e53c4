"""The `info` and `analyze` commands."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from omsurrogate import advice
from omsurrogate.cli import options
from omsurrogate.cli.display import show, status
from omsurrogate.cli.outputs import check_free
from omsurrogate.errors import InputError, OutsideDomainError

if TYPE_CHECKING:
    from omsurrogate.analysis.point import Analysis
    from omsurrogate.surrogate.model import Model

_IMAGES = (".png", ".svg", ".pdf")


def info(airfoil: options.AirfoilName, as_json: options.AsJson = False) -> None:
    """Measure an airfoil, per unit chord."""
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.geometry.measures import summary

    loaded = Airfoil.load(airfoil)
    values = {"points": len(loaded.coords), **summary(loaded.section)}
    show({"name": loaded.name, **values} if as_json else values, as_json, loaded.name)


def analyze(
    airfoil: options.AirfoilName,
    mach: Annotated[float, Option(help="Free-stream Mach number.")],
    reynolds: options.Reynolds = None,
    alpha: Annotated[float | None, Option(help="Angle of attack, in degrees.")] = None,
    cl: Annotated[float | None, Option(help="Lift coefficient to find alpha for.")] = None,
    altitude: options.Altitude = None,
    chord: options.Chord = None,
    transition: options.Transition = "turbulent",
    ncrit: options.Ncrit = None,
    solver: options.SourceName = options.Source.surrogate,
    mesh: options.Mesh = options.MeshLevel.standard,
    model: options.ModelName = "default",
    plot: Annotated[Path | None, Option(help="Draw Cp in this .png, .svg or .pdf file.")] = None,
    vtk: Annotated[Path | None, Option(help="Write the mesh and flow to this .vtk file.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Lift, drag and moment at one angle of attack or one lift."""
    from omsurrogate.analysis.point import Condition, analyze_at
    from omsurrogate.analysis.source import Source
    from omsurrogate.cfd.field import Field
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.storage import write_whole
    from omsurrogate.surrogate.files import load_model

    condition = Condition(
        mach, reynolds, cl, alpha, altitude, chord, transition=transition, ncrit=ncrit
    )
    section, network, cfd = Airfoil.load(airfoil), load_model(model), options.solver(solver, mesh)
    if vtk and cfd is None:
        raise InputError(
            f"The surrogate has no flow field. For --vtk, add --solver {advice.SOLVER}."
        )
    for file, suffixes in ((plot, _IMAGES), (vtk, (".vtk",))):
        if file:
            check_free(file, overwrite, suffixes, inputs=(airfoil, model))
    with status.status("Solving"):
        source = Source.of(network, cfd).in_flow(condition.flow(0.0))
        found = analyze_at(network, cfd, section, condition).with_mesh_error(source.name)
    title = f"{section.name}, {condition.describe()}: {source.describe()}"
    title += ". The flow is largely separated, so these are rough values" * found.largely_separated
    show(found.summary() | source.summary() if as_json else _texts(found), as_json, title)
    if plot:
        write_whole(plot, _pressure_image(found, network, title, plot.suffix[1:].lower()))
    if vtk and (field := Field.of(found.solution)):
        write_whole(vtk, field.as_vtk())


def _texts(found: Analysis) -> dict[str, str]:
    from omsurrogate.cfd.variables import COUNT, ONSETS

    values = {
        "reynolds": f"{found.flow.reynolds:.4g}",
        "alpha": f"{found.flow.alpha:.3f} deg",
        "cl": f"{found.cl:.4f}",
        "cd": f"{found.cd:.6f} ({found.cd / COUNT:.1f} counts)",
        "cm": f"{found.cm:.4f}",
    }
    for name, uncertainty in found.uncertainty.items():
        text = f"{uncertainty / COUNT:.1f} counts" if name == "cd" else f"{uncertainty:.4f}"
        values[name] += f", within {text} in 9 cases of 10"
    for part in ("cd_friction", "cd_pressure", "cd_mesh_error"):
        if (drag := found.numbers().get(part)) is not None:
            values[part] = f"{drag / COUNT:.1f} counts"
    if "cd_mesh_error" in values:
        values["cd_mesh_error"] += " more than a very fine mesh would give at this lift"
    if found.solution:
        values.setdefault("cd_mesh_error", "not estimated")
    if (separation := found.output("separation")) is not None:
        values["separation"] = f"{separation:.3f} of the chord"
    if not found.flow.is_turbulent:
        values |= {name: f"{found.output(name):.3f} of the chord" for name in ONSETS}
    return values


def _pressure_image(found: Analysis, model: Model, title: str, kind: str) -> bytes:
    """Plot Cp. The model's curve is drawn over a solver's, if that alpha is in its domain."""
    from omsurrogate.analysis.point import Analysis
    from omsurrogate.report.plots import pressure_figure
    from omsurrogate.report.style import as_image, titled

    curves = {"RANS": found} if found.verified else {}
    with suppress(OutsideDomainError):
        curves["surrogate"] = Analysis.predicted(model, found.airfoil, found.flow)
    return as_image(titled(pressure_figure(curves), title), kind)
