"""SU2 as a flow solver."""

from omsurrogate.cfd.su2.solver import SU2

__all__ = ["SU2"]
