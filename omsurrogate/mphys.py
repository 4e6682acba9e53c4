"""Builders for MPhys's aerodynamic scenario."""

from omsurrogate.components.mphys.builder import RANSBuilder, SurrogateBuilder

__all__ = ["RANSBuilder", "SurrogateBuilder"]
