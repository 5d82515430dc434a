"""General utilities, which know nothing of racing."""
