from gayau.research.forecast_sources import OwnForecasts  # noqa: F401  SHIM
from gayau.research.pipeline import Pipeline  # noqa: F401  SHIM
from gayau.research.pipeline import load_forecasts  # noqa: F401  SHIM
