"""A few nodes of a component that are solved for all of them."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.interpolate import RBFInterpolator

from omsurrogate.arrays import Array

MANY, USUAL_COUNT = 15, 5  # by default, a component with more nodes than this has that many


class Representatives(NamedTuple):
    """The network's error at each node is taken to be a mix of its errors at these ``nodes``.

    ``weights`` is (all nodes, these). Each row adds up to 1.
    """

    nodes: list[int]
    weights: Array

    @classmethod
    def among(cls, positions: Array, inside: np.ndarray, count: int) -> Representatives:
        """The node nearest the middle of each of ``count`` clusters.

        Between them the error is interpolated linearly in `position`, and beyond them it is held.
        A node that is not ``inside`` the model's domain stands for itself alone.
        """
        usable, places = np.flatnonzero(inside), positions[inside].round(6)
        middles = np.unique(places, axis=0)
        if len(middles) > count:
            with warnings.catch_warnings(action="ignore"):  # of a cluster that ends empty
                middles = kmeans2(places, count, iter=30, minit="++", seed=0)[0]
        picks = np.unique(vq(middles, places)[0])
        mix = RBFInterpolator(places[picks], np.eye(len(picks)), kernel="linear", degree=0)
        nodes = np.union1d(usable[picks], np.flatnonzero(~inside))
        weights = np.zeros((len(positions), len(nodes)))
        weights[np.ix_(usable, nodes.searchsorted(usable[picks]))] = mix(places)
        weights[nodes] = np.eye(len(nodes))
        return cls(nodes.tolist(), weights)
