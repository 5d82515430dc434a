"""Hong Kong's published files and pages."""
