"""Turning any file into the store's tables."""
