"""The store on disk: the races, the recordings and the journal."""

from gayau.data.store.generations import FORMAT, Manifest, Store

__all__ = ["FORMAT", "Manifest", "Store"]
