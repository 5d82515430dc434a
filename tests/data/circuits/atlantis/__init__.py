"""Atlantis, an invented circuit."""
