"""Thin OpenMDAO wrappers. Knows nothing of optimization strategy."""
