"""Where a result's values come from, and what that assumes of the flow."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.transition import TURBULENT
from omsurrogate.surrogate.model import WITH_TRANSITION, Model


@dataclass(frozen=True)
class Source:
    """A solver or a model.

    Attributes
    ----------
    name
        The solver's recipe, or the kind of surrogate.
    model
        The name of the model that predicted the values; None if a solver found them.
    turbulent
        Whether the flow is known to be turbulent from the leading edge. That is not known of a
        user's own solver, nor of a model that has learned from one.
    laminar
        A flow with each transition that the results have, unless they are all turbulent.
    """

    name: str
    model: str | None
    turbulent: bool
    laminar: tuple[Flow, ...] = ()

    @classmethod
    def of(cls, model: Model, solver: Solver | None) -> Source:
        """``solver``, or the model if that is None."""
        if solver is not None:
            return cls.of_recipe(solver.recipe)
        recipes = (Recipe(name.removesuffix(WITH_TRANSITION)) for name in model.trained_on)
        viscous = [recipe for recipe in recipes if recipe.physics != "euler"]
        turbulent = model.physics == "rans" and _all_turbulent(viscous)
        return cls(f"{model.physics} surrogate", model.name, turbulent)

    @classmethod
    def of_recipe(cls, recipe: str) -> Source:
        return cls(str(recipe), None, _all_turbulent([recipe]))

    def in_flow(self, *flows: Flow) -> Source:
        """For results that have the transitions of these flows."""
        if all(flow.is_turbulent for flow in flows):
            return self
        kinds = {(flow.transition, flow.ncrit): flow for flow in flows}
        return replace(self, turbulent=False, laminar=tuple(kinds.values()))

    @property
    def verified(self) -> bool:
        return self.model is None

    @property
    def is_inviscid(self) -> bool:
        physics = Recipe(self.name).physics if self.verified else self.name.split()[0]
        return physics == "euler"

    @property
    def assumption(self) -> str:
        """A clause on the flow to append to a statement of the result; empty if none is known."""
        if len(self.laminar) > 1:
            return ", with each point's own transition"
        for flow in self.laminar:
            trips = " and trips at x/c {:g} above and {:g} below".format(*flow.trips)
            return f", with free transition at ncrit {flow.ncrit:g}" + trips * (min(flow.trips) < 1)
        return ", in fully turbulent flow" * self.turbulent

    def describe(self) -> str:
        if self.verified:
            return f"solved by {self.name}{self.assumption}"
        return f"predicted by the {self.name} `{self.model}`{self.assumption}, not verified"

    def summary(self) -> dict[str, str | float | None]:
        transition: dict[str, str | float | None] = {
            "transition": TURBULENT if self.turbulent else None
        }
        if len(self.laminar) == 1:
            transition = {"transition": self.laminar[0].transition, "ncrit": self.laminar[0].ncrit}
        elif self.laminar:
            transition = {"transition": "mixed"}
        return {"source": self.name, "model": self.model, **transition}


def _all_turbulent(recipes: Iterable[str]) -> bool:
    return all(Recipe(recipe).is_turbulent for recipe in recipes)
