"""Japan's published files."""
