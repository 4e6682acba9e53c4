"""Flow conditions, meshes and flow solvers. Knows nothing of learning or OpenMDAO."""
