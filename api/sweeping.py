from gayau.api.backtesting import sweep  # noqa: F401  SHIM
