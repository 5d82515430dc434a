"""A tote of no particular country, which has rules and nothing else."""
