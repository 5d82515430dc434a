"""Japan's published formats."""

from gayau.data.readers.parts import Format

FORMATS: list[Format] = []
