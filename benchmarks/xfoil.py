"""Run XFOIL, which must be on the PATH, at low speed."""

from __future__ import annotations

import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from omsurrogate import Airfoil, Flow

COLUMNS = ("alpha", "cl", "cd", "cd_pressure", "cm", "xtr_upper", "xtr_lower")


def xfoil(airfoil: Airfoil, flow: Flow, cl: float) -> dict[str, float] | None:
    """At this lift, which it reaches in steps. None if it does not converge."""
    upper, lower = flow.trips
    lines = ["plop", "g", "", "load section.dat", "ppar", "n 240", "", "", "oper", "iter 200"]
    lines += [f"visc {flow.reynolds}", f"mach {flow.mach}", "vpar", f"n {flow.ncrit}"]
    lines += [f"xtr {upper} {lower}", "", *(f"cl {share * cl}" for share in (0.5, 0.8))]
    lines += ["pacc", "polar.txt", "", f"cl {cl}", "", "quit", ""]
    with TemporaryDirectory() as name, suppress(subprocess.TimeoutExpired, OSError, ValueError):
        airfoil.save(Path(name, "section.dat"))
        script = "\n".join(lines)
        subprocess.run("xfoil", input=script, text=True, capture_output=True, cwd=name, timeout=30)
        last = Path(name, "polar.txt").read_text().splitlines()[-1]
        return dict(zip(COLUMNS, map(float, last.split()), strict=False))
    return None
