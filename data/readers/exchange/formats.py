"""The exchanges' published formats."""

from gayau.data.readers.parts import Format

FORMATS: list[Format] = []
