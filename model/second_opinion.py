from gayau.model.edge import blend as blended  # noqa: F401  SHIM
