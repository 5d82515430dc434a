"""Merging sources into one history.

The rows of all sources, the stored ones included, are stacked. Each row has its `race`, its `layer` (which
source it came from) and a `priority`. Races, numbers and names are reconciled, and the stack is flattened:
each cell comes from the best source that has it, whose rank is stored for the next merge.
"""
