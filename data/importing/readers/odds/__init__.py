"""The odds file of `predict`."""
