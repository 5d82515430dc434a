"""Asking a server politely, and giving up on one that stalls."""
