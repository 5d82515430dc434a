"""One parser for each kind of cell.

A parser takes a cell's cleaned text and returns a value or None, or raises `BadCell`.
"""


class BadCell(ValueError):
    """A cell cannot be parsed. The message follows the cell's text in a sentence: 'is not a date'."""
