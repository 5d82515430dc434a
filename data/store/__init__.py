"""Where races are kept."""

from gayau.data.store.generations import FORMAT, Manifest, Store

__all__ = ["FORMAT", "Manifest", "Store"]
