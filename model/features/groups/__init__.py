"""The groups of features that `ensemble` reads."""
