"""`evaluate`."""

from collections.abc import Iterable, Sequence

from gayau.api.parameters import with_shared_keywords
from gayau.data.boards import Odds
from gayau.research.evaluation import Evaluation, evaluate_forecasts
from gayau.research.forecast_sources import OwnForecasts, check_model
from gayau.research.race_filter import RaceFilter
from gayau.support.arguments import Day, as_day, as_list


@with_shared_keywords
def evaluate(
    models: str | Sequence[str] = (),
    *,
    forecasts: OwnForecasts | None = None,
    start: Day = None,
    end: Day = None,
    odds: Odds = "any",
    at: str | None = None,
    venues: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
) -> Evaluation:
    """Score forecasts beside the market, on the races that all of them cover. Return an `Evaluation`.

    Args:
        models: Built-in models, named fits or `.py` files. Without `forecasts`, the default is `ensemble`.
        forecasts: Your own forecasts, as a file or a data frame.
    """
    names, race_filter = as_list(models), RaceFilter.of(venues, where)
    for name in names:
        check_model(name)
    return evaluate_forecasts(names, forecasts, as_day(start), as_day(end), odds, at, race_filter)
