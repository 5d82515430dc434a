"""The store on disk: the races, the recordings and the journal."""

from gayau.data.store.generations import FORMAT, Store

__all__ = ["FORMAT", "Store"]
