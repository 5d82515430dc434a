"""Britain's and Ireland's published files."""
