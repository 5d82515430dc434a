"""`evaluate` and `compare`."""

from collections.abc import Iterable, Sequence

from gayau.api.parameters import with_shared_keywords
from gayau.data.boards import Odds
from gayau.research.comparison import Comparison, compare_any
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


@with_shared_keywords
def compare(
    a: object,
    b: object,
    *,
    start: Day = None,
    end: Day = None,
    odds: Odds | None = None,
    at: str | None = None,
) -> Comparison:
    """Compare two runs by their ROI, or two fits by their log loss. Return a `Comparison` of B with A.

    Args:
        a: A run, as its number or the result of `backtest` or `sweep`; or a fit, as anything that `model`
            takes, the result of `fit`, or forecasts of your own.
        b: Another of the same kind.
        odds: The odds that both fits are given. The default is `any`.
    """
    return compare_any(a, b, (as_day(start), as_day(end)), odds, at)
