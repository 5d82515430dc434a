"""Staking strategies, one to a file."""
