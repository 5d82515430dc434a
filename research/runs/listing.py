"""`runs`: the backtests and sweeps that have been made, and any one of them again."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gayau.research.races import open_store
from gayau.research.runs.log import Log
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed

_COLUMNS = "id when kind command data first last races odds hindsight bets staked profit verdict".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False, repr=False)
class LoggedRun(Displayed):
    id: int
    when: str
    command: str
    data: str
    figures: dict[str, Any]
    """What `--json` gave at the time."""

    def __repr__(self) -> str:
        return f"Run {self.id}: {self.command}\n{self.figures['no_bets'] or self.figures['sentence']}"


def runs() -> pd.DataFrame:
    """A row for each logged backtest and sweep, the latest last."""
    entries = Log.of(open_store()).entries()
    frame = pd.DataFrame([[getattr(entry, name) for name in _COLUMNS] for entry in entries], columns=_COLUMNS)
    frame.insert(len(_COLUMNS) - 1, "roi", frame["profit"] / frame["staked"].where(frame["staked"] > 0))
    return frame


def logged_run(run_id: int | str) -> LoggedRun:
    """A run as it was reported, whatever has happened to the store since."""
    if (number := run_number(run_id)) is None:
        raise GayauError(f"'{run_id}' is not the number of a run. See 'gayau runs'.")
    log = Log.of(open_store())
    entry = log.entry(number)
    return LoggedRun(entry.id, entry.when, entry.command, entry.data, log.figures(entry))


def run_number(given: object) -> int | None:
    text = str(given).strip().removeprefix("#")
    return int(text) if text.isdecimal() and len(text) < 20 else None
