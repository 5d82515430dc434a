from .forecasting import load_forecasts as load_forecasts
