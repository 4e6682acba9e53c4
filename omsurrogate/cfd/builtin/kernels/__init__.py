"""The loops that numba compiles: the residual, and sparse linear algebra."""
