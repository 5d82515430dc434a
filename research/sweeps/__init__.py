"""`sweep`: its grid, its trials and its result."""
