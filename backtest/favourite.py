from gayau.backtest.engine import backing_favourites  # noqa: F401  SHIM
