from gayau.raceday.advice import Predictor  # noqa: F401  SHIM
