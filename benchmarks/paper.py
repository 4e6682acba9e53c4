"""Train every model of the paper's study from the cases in study/, and compare with its figures.

python benchmarks/paper.py [--validation]

Figures are medians over the seeds. It exits with 0 only if the default settings meet all of the
paper's. `--validation` measures on the validation cases instead, and draws and stores in build/:
use it to tune, or to see whether a training set needs another batch. It needs the `study` extra.
"""

from __future__ import annotations

import argparse
import multiprocessing
import operator
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from common import RESULTS, ROOT, record
from study import peers, plots, score
from study.models import ENTRIES, RECIPES, examples_of, measured, trained, training_cases

from omsurrogate.cfd.parallel import available_cores
from omsurrogate.data.cases import Split
from omsurrogate.surrogate import metrics
from omsurrogate.surrogate.examples import Examples

SEEDS = (0, 1, 2)
SIZES = (25, 50, 100, 200, 300)  # of the learning curves
PLOTTED = ("C2", "D1", "D2", "E2 revised", "G1", "G2")
Found = dict[tuple, object]


def own_models(recipe: str, seed: int, split: Split) -> Found:
    """All the models of one recipe and seed, which share their base."""
    found: Found = {
        ("figures", name, recipe): measured(name, trained(name, recipe, seed), split)
        for name, entry in ENTRIES.items()
        if recipe in entry.recipes and entry.shown
    }
    for name in PLOTTED:
        truth = examples_of(ENTRIES[name].data, split)
        found["outputs", name, recipe] = trained(name, recipe, seed).in_numpy(truth.inputs)
    for name in PLOTTED[1:]:
        whole = len(training_cases(name))
        for size in (size for size in SIZES if size < whole):
            model = trained(name, recipe, seed, size)
            found["curve", name, recipe, size] = measured(name, model, split, size)
        found["curve", name, recipe, whole] = found["figures", name, recipe]
    return found


def peer(name: str, kind: str, predict: Callable[[Examples], dict], split: Split) -> Found:
    truth = examples_of(ENTRIES[name].data, split)
    pair = predict(truth), truth.outputs
    return {("figures", name, kind): metrics.errors(*pair) | metrics.scores(*pair)}


def run_all(split: Split) -> dict[tuple, list]:
    """Each result, once for each seed. The longest jobs go first."""
    jobs = [partial(own_models, recipe, seed, split) for recipe in RECIPES[::-1] for seed in SEEDS]
    for seed in SEEDS:
        jobs.append(partial(peer, "C2", "convolutional", partial(peers.convolutional, seed), split))
    for name in (name for name in score.PAPER if ENTRIES[name].start):
        jobs.append(partial(peer, name, "kriging", partial(peers.kriging, name), split))
    results: dict[tuple, list] = {}
    # Each worker has a core. Threads of torch or BLAS would only wait for one another.
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(available_cores(), multiprocessing.get_context("spawn")) as pool:
        for found in pool.map(operator.call, jobs):
            for key, value in found.items():
                results.setdefault(key, []).append(value)
    return results


def nested(results: dict[tuple, list], kind: str, of_seeds: Callable[[list], object]) -> dict:
    """The results of one kind, as dictionaries within one another."""
    tree: dict = {}
    for (own, *path, last), values in results.items():
        if own == kind:
            branch = tree
            for key in path:
                branch = branch.setdefault(key, {})
            branch[last] = of_seeds(values)
    return tree


def main(validation: bool) -> int:
    split, folder = ("validation", ROOT / "build") if validation else ("test", RESULTS)
    results = run_all(split)
    figures = nested(results, "figures", score.medians)
    curves = nested(results, "curve", lambda seeds: [seed["cd_mean_counts"] for seed in seeds])
    outputs = {
        name: recipes | {"SU2": examples_of(ENTRIES[name].data, split).outputs}
        for name, recipes in nested(results, "outputs", operator.itemgetter(0)).items()
    }
    folder.mkdir(exist_ok=True)
    plots.parity(outputs, folder / "paper-parity.png")
    plots.pressures(outputs, folder / "paper-cp.png")
    plots.learning_curves(curves, folder / "paper-cases.png")

    score.show_summary(figures)
    score.show_beside_paper(figures)
    by_seed = nested(results, "figures", list)
    by_cases = nested(results, "curve", score.medians)
    halved = figures | score.on_half_the_cases(by_cases)
    stored = {
        "met": {
            recipe: {
                "by_medians": score.tally(figures, recipe)[0],
                "by_each_seed": score.tallies_by_seed(by_seed, recipe),
                "on_half_the_rans_cases": score.tally(halved, recipe)[0],
            }
            for recipe in RECIPES
        },
        "medians": figures,
        "by_seed": by_seed,
        "by_training_cases": by_cases,
    }
    record("paper", stored, shown="met", folder=folder)
    met, count = score.tally(figures, "default")
    print(f"The default settings meet {met} of the paper's {count} figures, on {split} cases.")
    return int(met < count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--validation", action="store_true")
    sys.exit(main(**vars(parser.parse_args())))
