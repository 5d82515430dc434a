from gayau.data.importing.readers.columns import race_keys  # noqa: F401  SHIM
