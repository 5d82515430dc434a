"""Training any network: batches, losses, and the Lightning module."""
