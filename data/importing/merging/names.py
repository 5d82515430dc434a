from gayau.data.horses import NOT_LATIN  # noqa: F401  SHIM
