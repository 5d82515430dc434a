"""One parser for each kind of cell.

A parser takes a cell's cleaned text and returns a value or None, or raises `BadCell`.
"""

from gayau.support.errors import Kind


class BadCell(ValueError):
    """A cell cannot be parsed. The message follows the cell's text in a sentence: 'is not a date'."""

    kind: Kind = "invalid_cell"


class AmbiguousCell(BadCell):
    """A cell can be parsed in two ways, as 03/04/2024 and 12,500 can."""

    kind = "ambiguous"
