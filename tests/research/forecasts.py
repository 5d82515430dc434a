from gayau.research.pipeline import Pipeline
from gayau.research.stored_races import open_races


def load_forecasts(model=None, forecasts=None, odds="any"):
    """Return a model's forecasts or a user's for the stored history, untested for look-ahead."""
    return Pipeline.of(open_races(), model, forecasts, odds).forecasts()
