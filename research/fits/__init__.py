"""Fitted models: their names, their cached forecasts and checkpoints, and their training."""
