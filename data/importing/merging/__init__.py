"""Merging sources into one history.

All sources' rows, the stored ones among them, are stacked. Each row has its `race`, the `layer` (source)
that it came from and a `priority`. Races, numbers and names are brought into line, and the stack is
flattened: each cell comes from the best source that has it, whose rank is noted for the next merge.
"""
