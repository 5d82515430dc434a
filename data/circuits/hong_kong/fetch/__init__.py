"""Reading races from the web."""
