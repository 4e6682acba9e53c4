"""Airfoils, their files, their measures and their deformation. Knows nothing of flow."""
