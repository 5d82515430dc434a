from gayau.backtest.strategy import record_origin  # noqa: F401  SHIM
