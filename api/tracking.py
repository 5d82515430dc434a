"""`runs`, `logged_run` and `compare`."""

import pandas as pd

from gayau.api.parameters import with_shared_keywords
from gayau.data.boards import Odds
from gayau.research.comparison import Comparison, compare_any
from gayau.research.runs.log import LoggedRun, RunLog
from gayau.research.stored_races import open_store
from gayau.support.arguments import Day, as_day


def runs() -> pd.DataFrame:
    """Return a row for each logged backtest and sweep, the latest last."""
    return RunLog.of(open_store()).table()


def logged_run(run_id: int | str) -> LoggedRun:
    """Return a run as it was reported, whatever has happened to the stored races since.

    Args:
        run_id: The run's number in `runs()`.
    """
    return RunLog.of(open_store()).run(run_id)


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
