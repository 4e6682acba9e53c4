"""Single points and polars, from a model or a solver alike. Knows nothing of OpenMDAO."""
