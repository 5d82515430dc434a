"""All that is particular to one circuit, a folder each."""
