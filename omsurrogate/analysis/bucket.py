"""How much of a section's drag rests on laminar flow, around one design condition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omsurrogate.analysis.batch import Point, analyze_all
from omsurrogate.analysis.point import Condition
from omsurrogate.cfd.transition import NCRIT_LIMITS, USUAL_TRIP
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model

LIFTS = np.linspace(-0.5, 0.5, 51)  # from the design's
NCRITS = np.linspace(4, 12, 17)
NOISIER = 2.0  # less ncrit


class Bucket(NamedTuple):
    """Predictions: the polar with the design's transition and tripped, and a sweep of ncrit."""

    clean: Sequence[Point]
    tripped: Sequence[Point]
    by_ncrit: Sequence[Point]

    @classmethod
    def of(cls, model: Model, airfoil: Airfoil, design: Condition) -> Bucket:
        polar = [replace(design, cl=float((design.cl or 0) + step)) for step in LIFTS]
        noises = [replace(design, ncrit=float(ncrit)) for ncrit in NCRITS]
        sweeps = polar, list(map(tripped, polar)), noises
        return cls(*(analyze_all(model, None, airfoil, conditions) for conditions in sweeps))


def tripped(condition: Condition) -> Condition:
    """As insects, rain or ice would leave it."""
    upper, lower = (min(trip, USUAL_TRIP) for trip in condition.flow(0.0).trips)
    return replace(condition, transition=(upper, lower))


def noisier(condition: Condition) -> Condition:
    return replace(condition, ncrit=max(condition.flow(0.0).ncrit - NOISIER, NCRIT_LIMITS[0]))
