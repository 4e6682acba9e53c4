"""Read all the UIUC coordinate files that AeroSandbox ships. Solves nothing.

pip install aerosandbox; python benchmarks/airfoil_files.py

A file counts as misread if its thickness or its area is more than 0.003 chord from what
AeroSandbox's own reader gives. Those are listed, to be looked at: either reader may be wrong.
"""

from __future__ import annotations

from pathlib import Path

import aerosandbox
import numpy as np
from common import record

from omsurrogate import Airfoil, OmsurrogateError

DATABASE = Path(aerosandbox.__file__).parent / "geometry" / "airfoil" / "airfoil_database"
TOLERANCE = 0.003


def sizes(points: np.ndarray) -> np.ndarray:
    """Of the polygon, per unit of its extent in x: the greatest thickness, and the area."""
    x, y = (points / np.ptp(points[:, 0])).T
    nose, stations = x.argmin(), np.linspace(x.min(), x.max(), 200)
    upper, lower = (np.interp(stations, x[side], y[side]) for side in np.s_[nose::-1, nose:])
    return np.array([np.abs(upper - lower).max(), np.abs(upper - lower).mean()])


def main() -> None:
    paths, refused, differing = sorted(DATABASE.glob("*.dat")), {}, {}
    for path in paths:
        try:
            ours = sizes(Airfoil.load(path).coords)
        except OmsurrogateError as error:
            refused[path.name] = str(error).removeprefix(f"{path}: ")
            continue
        theirs = sizes(aerosandbox.Airfoil(coordinates=str(path)).coordinates)
        if not np.abs(ours - theirs).max() <= TOLERANCE:
            differing[path.name] = {"ours": ours.tolist(), "theirs": theirs.tolist()}
    read = 100 * (1 - len(refused) / len(paths))
    found = {"files": len(paths), "read_percent": read, "refused": refused, "differing": differing}
    record("airfoil_files", found)


if __name__ == "__main__":
    main()
