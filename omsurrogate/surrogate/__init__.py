"""The network, its training and its files. Knows nothing of OpenMDAO."""
