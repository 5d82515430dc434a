from gayau.research.forecast_sources import OwnForecasts as OwnForecasts
from gayau.research.pipeline import Pipeline as Pipeline
from gayau.research.pipeline import load_forecasts as load_forecasts
