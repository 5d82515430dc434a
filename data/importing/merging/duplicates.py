from gayau.data.importing.merging.results import duplicate_races  # noqa: F401  SHIM
