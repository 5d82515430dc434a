from gayau.support.cache import digest  # noqa: F401  SHIM
