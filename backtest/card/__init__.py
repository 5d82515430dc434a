"""What a strategy is shown: a race before the off, and its result afterwards."""
