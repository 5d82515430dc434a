from gayau.api.importing import fetch  # noqa: F401  SHIM
