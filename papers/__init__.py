"""The two reproductions, with all that only they need."""
