from gayau.research.forecast_sources import check_model  # noqa: F401  SHIM
