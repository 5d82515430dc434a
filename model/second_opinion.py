from gayau.model.edge import blended  # noqa: F401  SHIM
