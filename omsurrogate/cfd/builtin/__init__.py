"""omsurrogate's own flow solver: Newton's method on the equations that SU2 solves."""

from omsurrogate.cfd.builtin.solver import Builtin

__all__ = ["Builtin"]
