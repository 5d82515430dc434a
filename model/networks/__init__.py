"""Plain torch modules, from a batch to scores."""
