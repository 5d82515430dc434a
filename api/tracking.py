"""`runs` and `logged_run`."""

import pandas as pd

from gayau.research.runs.log import LoggedRun, RunLog
from gayau.research.stored_races import open_store


def runs() -> pd.DataFrame:
    """Return a row for each logged backtest and sweep, the latest last."""
    return RunLog.of(open_store()).table()


def logged_run(run_id: int | str) -> LoggedRun:
    """Return a run as it was reported, whatever has happened to the stored races since.

    Args:
        run_id: The run's number in `runs()`.
    """
    return RunLog.of(open_store()).run(run_id)
