"""Britain's and Ireland's published formats."""

from gayau.data.readers.parts import Format

FORMATS: list[Format] = []
