"""ADflow as a flow solver."""

from omsurrogate.cfd.adflow.solver import ADflow

__all__ = ["ADflow"]
