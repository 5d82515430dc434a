from gayau.data.importing.readers.published_table import ID_MARK  # noqa: F401  SHIM
