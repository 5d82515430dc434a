"""The pools: their combinations, their probabilities, and their expected and official dividends."""
