"""The star-tree: counts and metrics, precomputed for each combination of some dimensions."""
