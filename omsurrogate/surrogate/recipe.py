"""The released name of an adapter's training settings."""

from omsurrogate.surrogate.settings import AdapterSettings as AdapterRecipe

__all__ = ["AdapterRecipe"]
