from gayau.backtest.race_card import RaceCard, RaceResult  # noqa: F401  SHIM
