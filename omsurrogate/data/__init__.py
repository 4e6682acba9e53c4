"""Sampling, campaigns and stored cases. Knows nothing of networks or OpenMDAO."""
