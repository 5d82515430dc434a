"""The journal: what was bet, and whether it is working."""
