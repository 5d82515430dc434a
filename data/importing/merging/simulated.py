from gayau.data.importing.merging.merge import make_room  # noqa: F401  SHIM
