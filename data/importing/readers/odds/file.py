from gayau.data.importing.readers.odds_file import read_odds  # noqa: F401  SHIM
