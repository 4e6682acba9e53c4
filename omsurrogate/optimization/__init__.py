"""The verified driver and the ready-made drag problem. Knows nothing of the terminal."""
