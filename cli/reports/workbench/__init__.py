"""Reports of the features, the log of runs and comparisons."""
