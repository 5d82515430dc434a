"""Checks of a whole import or history, and the scrambling with which look-ahead is detected."""
