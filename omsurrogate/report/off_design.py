"""What is said of a design away from its design point."""

from __future__ import annotations

from omsurrogate.analysis.off_design import Change, OffDesign
from omsurrogate.cfd.transition import transition_clause
from omsurrogate.cfd.variables import COUNT

COLUMNS = ("baseline", "optimized", "change", "source", "")
_LABELS = {
    "cl_max": "Clmax at Mach {mach:g}, Re {reynolds:.3g}",
    "buffet_cl": "Buffet Cl, an estimate, at Mach {mach:g}",
    "divergence_mach": "Divergence Mach at Cl {cl:g}",
    "cd": "Cd in counts at Mach {mach:g}, Cl {cl:g}",
}


def introduction(found: OffDesign) -> str:
    """Where the values and the curves come from."""
    text = (
        f"Both sections are compared around {found.design.describe()}. The curves and the maps are "
        f"predictions of the surrogate `{found.model}`, not verified, with gaps outside its domain."
    )
    if not found.design.flow(0.0).is_turbulent:
        text += " Those that name no transition are of turbulent flow."
    if found.recipe:
        text += f" The dots are solved by {found.recipe}, which took {found.flow_solves} solves."
    return text + f" Of those, {len(found.failures)} gave no result." * bool(found.failures)


def rows(found: OffDesign) -> list[tuple[str, ...]]:
    """Each quantity's label, and its cells under `COLUMNS`."""
    return [
        (_label(change), *_values(change), _source(change), "clearly worse" * change.is_worse)
        for change in found.changes
    ]


def verdict(found: OffDesign) -> list[str]:
    """Sentences that name what got clearly worse, and what could not be compared."""
    lines = [
        "Clearly worse, {}: {} went from {} to {}.".format(_source(c), _label(c), *_values(c))
        for c in found.changes
        if c.is_worse
    ]
    unknown = sum(None in (change.baseline, change.optimum) for change in found.changes)
    if not lines and unknown < len(found.changes):
        how = "solved" if found.recipe else "predicted"
        lines = [f"Away from the design point, nothing that was {how} is clearly worse."]
    lines += [
        f"Possibly worse: {_label(c)} was solved for the baseline, but not for the result."
        for c in found.changes
        if c.verified and c.baseline is not None and c.optimum is None
    ]
    if unknown:
        lines.append(
            f"{unknown} of {len(found.changes)} off-design quantities were not reached for both "
            "sections, and are not compared."
        )
    tripped = found.changes[-1]
    if found.optimum.bucket and _source(tripped) and not tripped.is_worse:
        said = _source(tripped), *_values(tripped)
        lines.append("Tripped, {}: Cd in counts went from {} to {}.".format(*said))
    return lines


def _label(change: Change) -> str:
    label = _LABELS[change.name].format(**vars(change))
    return label + transition_clause(change.transition, change.ncrit)


def _source(change: Change) -> str:
    if change.baseline is None and change.optimum is None:
        return ""
    return "solved" if change.verified else "predicted"


def _values(change: Change) -> tuple[str, ...]:
    """Before, after, and the difference with a prediction's uncertainty."""
    unit, digits = (COUNT, 1) if change.name == "cd" else (1, 3)
    before, after = change.baseline, change.optimum
    texts = ("not reached" if v is None else f"{v / unit:.{digits}f}" for v in (before, after))
    if before is None or after is None:
        return *texts, ""
    within = f" ± {change.uncertainty / unit:.{digits}f}" * (not change.verified)
    return *texts, f"{(after - before) / unit:+z.{digits}f}{within}"
