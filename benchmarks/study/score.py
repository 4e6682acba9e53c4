"""Hold the study's figures against the paper's."""

from __future__ import annotations

import operator
import tomllib
from statistics import median

from study.models import ENTRIES, HERE, RECIPES, Figures

PAPER = tomllib.loads((HERE / "paper.toml").read_text())
SIDES = {"at_least": operator.ge, "at_most": operator.le}
SUMMARY = ("cl_mean", "cd_mean_counts", "cm_mean", "cp_rmse_median", "cd_within_5_percent")

Medians = dict[str, dict[str, Figures]]
"""By model, and by recipe or kind of peer."""


def medians(seeds: list[Figures]) -> Figures:
    return {key: median(figures[key] for figures in seeds) for key in seeds[0]}


def verdicts(name: str, ours: Figures) -> dict[str, bool]:
    """For each of the paper's figures for this model, whether ours meets it."""
    return {
        key: SIDES[side](ours[key], theirs)
        for side, table in PAPER[name].items()
        for key, theirs in table.items()
    }


def tally(figures: Medians, recipe: str) -> tuple[int, int]:
    """How many of the paper's figures a recipe meets, and how many there are."""
    met = [ok for name in PAPER for ok in verdicts(name, figures[name][recipe]).values()]
    return sum(met), len(met)


def tallies_by_seed(found: dict[str, dict[str, list[Figures]]], recipe: str) -> list[int]:
    """How many of the figures each seed meets by itself."""
    met = [[sum(verdicts(name, seed).values()) for seed in found[name][recipe]] for name in PAPER]
    return [sum(of_seed) for of_seed in zip(*met, strict=True)]


def on_half_the_cases(curves: dict[str, dict[str, dict[int, Figures]]]) -> Medians:
    """Of each learning curve, the last point that has at most half of the paper's RANS cases."""
    return {
        name: {
            recipe: curve[max(n for n in curve if 2 * curve[n]["rans_cases"] <= _allowed(name))]
            for recipe, curve in recipes.items()
        }
        for name, recipes in curves.items()
    }


def _allowed(name: str) -> int:
    return PAPER[name]["at_most"]["rans_cases"]


def show_summary(figures: Medians) -> None:
    """Every model, each ablation below the one that it stands in for."""
    print(f"{'':<36}", *(f"{key:>20}" for key in SUMMARY), sep="")
    for name in sorted(figures, key=lambda name: ENTRIES[name].instead_of or name):
        for kind, found in figures[name].items():
            cells = (f"{found[key]:>20.4g}" if key in found else " " * 20 for key in SUMMARY)
            print(f"{name:<22}{kind:<14}", *cells, sep="")


def show_beside_paper(figures: Medians) -> None:
    for name, sides in PAPER.items():
        print(f"\n{name:<24}{'the paper':>10}{'its recipe':>12}{'default':>12}")
        same, ours = (figures[name][recipe] for recipe in RECIPES)
        theirs = sides["at_least"] | sides["at_most"]
        for key, met in verdicts(name, ours).items():
            cells = f"{theirs[key]:>10g}{same[key]:>12.5g}{ours[key]:>12.5g}"
            print(f"{key:<24}{cells}{'' if met else '  MISSED'}")
