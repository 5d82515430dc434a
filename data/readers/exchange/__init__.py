"""The exchanges' published files."""
