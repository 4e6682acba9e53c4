"""Train every model of the paper's study from the cases in study/, and compare with its figures.

python benchmarks/paper.py [--validation]

Figures are medians over the seeds. It exits with 0 only if the default recipe meets all of the
paper's. `--validation` measures the main models on the validation cases and stores nothing: use it
to tune, or to see whether a training set needs another batch. Kriging needs `pip install smt`.
"""

from __future__ import annotations

import argparse
import multiprocessing
import operator
import sys
import tomllib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

import torch
from common import RESULTS, record
from study import peers, plots
from study.models import ENTRIES, HERE, RECIPES, Figures, examples_of, figures_of, measured, trained

from omsurrogate.cfd.process import available_cores
from omsurrogate.data.cases import Split

SEEDS = (0, 1, 2)
SIZES = (12, 25, 50, 100, 200, 400)  # of the learning curves
PAPER = tomllib.loads((HERE / "paper.toml").read_text())
PLOTTED = ("C2", "D1", "D2", "E2", "G1", "G2")
SUMMARY = ("cl_mean", "cd_mean_counts", "cm_mean", "cp_rmse_median", "cd_within_1_counts", "cd_r2")
Found = dict[tuple, object]


def own_models(recipe: str, seed: int, split: Split) -> Found:
    """All the models of one recipe and seed, which share their base."""
    names = [name for name, entry in ENTRIES.items() if recipe in entry.recipes and entry.shown]
    names = names if split == "test" else list(PAPER)
    found: Found = {
        ("figures", name, recipe): measured(name, recipe, seed, split) for name in names
    }
    for name in PLOTTED if split == "test" else ():
        entry = ENTRIES[name]
        truth, cases = examples_of(entry.data, split), len(examples_of(entry.data, "train"))
        found["outputs", name, recipe] = trained(name, recipe, seed).in_numpy(truth.inputs)
        for size in [*(n for n in SIZES if n < 0.9 * cases), cases] if entry.start else ():
            outputs = trained(name, recipe, seed, size).in_numpy(truth.inputs)
            found["curve", name, recipe, size] = figures_of(outputs, truth)["cd_mean_counts"]
    return found


def peer(name: str, kind: str, predict: Callable) -> Found:
    truth = examples_of(ENTRIES[name].data, "test")
    return {("figures", name, kind): figures_of(predict(truth), truth)}


def run_all(split: Split) -> dict[tuple, list]:
    """Each result, once for each seed."""
    jobs = [partial(own_models, recipe, seed, split) for recipe in RECIPES for seed in SEEDS]
    if split == "test":
        jobs += [
            partial(peer, "C2", "convolutional", partial(peers.convolutional, s)) for s in SEEDS
        ]
        for name in PLOTTED[1:]:
            jobs.append(partial(peer, name, "kriging", partial(peers.kriging, ENTRIES[name].data)))
    results: dict[tuple, list] = {}
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(available_cores(), context, torch.set_num_threads, (1,)) as pool:
        for found in pool.map(operator.call, jobs):
            for key, value in found.items():
                results.setdefault(key, []).append(value)
    return results


def nested(results: dict[tuple, list], kind: str) -> dict:
    tree: dict = {}
    for (own, *path, last), values in results.items():
        if own == kind:
            branch = tree
            for key in path:
                branch = branch.setdefault(key, {})
            branch[last] = values
    return tree


def medians(seeds: list[Figures]) -> Figures:
    return {key: median(figures[key] for figures in seeds) for key in seeds[0]}


def compare(figures: dict[str, dict[str, Figures]]) -> list[bool]:
    """Print each of the paper's figures beside ours. Gives whether each is met."""
    met = []
    for name, table in PAPER.items():
        print(f"\n{name:<24}{'the paper':>10}{'its recipe':>12}{'default':>10}")
        for side, holds in (("at_least", operator.ge), ("at_most", operator.le)):
            for key, theirs in table[side].items():
                same, ours = (figures[name][recipe][key] for recipe in RECIPES)
                met.append(holds(ours, theirs))
                print(
                    f"{key:<24}{theirs:>10g}{same:>12.5g}{ours:>10.5g}{'  MISSED' * (not met[-1])}"
                )
    return met


def show_summary(figures: dict[str, dict[str, Figures]]) -> None:
    print(f"\n{'':<36}", *(f"{key:>19}" for key in SUMMARY), sep="")
    for name in sorted(figures, key=lambda name: ENTRIES[name].instead_of or name):
        for kind, found in figures[name].items():
            cells = (f"{found[key]:>19.4g}" if key in found else " " * 19 for key in SUMMARY)
            print(f"{name:<22}{kind:<14}", *cells, sep="")


def store(results: dict[tuple, list], figures: dict[str, dict[str, Figures]], count: str) -> None:
    """The plots of predictions are of the first seed."""
    outputs = {
        name: {"SU2": examples_of(ENTRIES[name].data, "test").outputs}
        | {recipe: seeds[0] for recipe, seeds in recipes.items()}
        for name, recipes in nested(results, "outputs").items()
    }
    curves, by_seed = nested(results, "curve"), nested(results, "figures")
    plots.parity(outputs, RESULTS / "paper-parity.png")
    plots.pressures(outputs, RESULTS / "paper-cp.png")
    plots.learning_curves(curves, RESULTS / "paper-cases.png")
    stored = {"met": count, "medians": figures, "by_seed": by_seed, "cd_mean_counts": curves}
    record("paper", stored, shown="met")


def main(validation: bool) -> int:
    results = run_all("validation" if validation else "test")
    figures = {
        name: {kind: medians(seeds) for kind, seeds in kinds.items()}
        for name, kinds in nested(results, "figures").items()
    }
    show_summary(figures)
    met = compare(figures)
    count = f"{sum(met)} of {len(met)}"
    if not validation:
        store(results, figures, count)
    print(f"\nThe default recipe meets {count} figures.")
    return int(not all(met))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--validation", action="store_true")
    sys.exit(main(**vars(parser.parse_args())))
