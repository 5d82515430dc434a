from gayau.data.importing.sheets.reshaping import with_races  # noqa: F401  SHIM
