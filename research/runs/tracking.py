"""Entering a backtest or a sweep in the run log, and counting the variants tried on its races."""

import re
import shlex
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.result import Result
from gayau.backtest.statistics.money import profit_cents, totals
from gayau.backtest.statistics.verdict import LATE_MONEY
from gayau.backtest.strategy import Strategy
from gayau.data.history import History
from gayau.data.source import Source
from gayau.research.runs.log import LogEntry, RunLog
from gayau.research.stored_races import StoredRaces
from gayau.research.strategies import settings_of
from gayau.support.cache import digest

_MONEY = np.dtype([("race", np.int32), ("staked", float), ("profit", float), ("spread", np.float32)])
"""For each race with bets: its index among the run's, its money, and the standard deviation of its profit."""

_OPTIONS = {"settings": "set", "start": "from", "end": "to", "pools": "pool", "venues": "venue"}
"""The keywords whose command-line options have other names."""
_MONEY_OPTIONS = re.compile(r" --(stake |bankroll |set stake=)\S+")

_DAY_SHIFT, _VENUE_SHIFT = 44, 12
"""A race's id holds its day, then the 32-bit checksum of its venue, then 12 bits for its number."""


@dataclass(frozen=True)
class PendingRun:
    """A run's entry in the log, made before its verdict because the verdict allows for the variants tried."""

    log: RunLog
    entry: LogEntry

    @classmethod
    def of(
        cls,
        stored: StoredRaces,
        arguments: Mapping[str, Any],
        source: Source,
        odds: str,
        ledger: pd.DataFrame,
        variant_digests: list[str],
        cells: pd.DataFrame | None = None,
    ) -> "PendingRun":
        """Describe a call of the API. `variant_digests` identify the run and then each of its `cells`."""
        kind, sums = "backtest" if cells is None else "sweep", totals(ledger)
        results = [(sums.bets, sums.winners, sums.roi)]
        if cells is not None:
            results += cells[["bets", "winners", "roi"]].to_numpy().tolist()
        entry = LogEntry(
            when=datetime.now().astimezone().isoformat(timespec="seconds"),
            kind=kind,
            command=shlex.join(["gayau", kind, *_option_words(arguments)]),
            data=source.label,
            generation=stored.generation,
            first=str(source.first),
            last=str(source.last),
            races=source.races,
            odds=odds,
            hindsight=sums.hindsight_bets > 0,
            bets=sums.bets,
            staked=sums.staked,
            profit=sums.profit,
            verdict="",
            results=[_result_digest(*each) for each in results],
            variants=variant_digests,
        )
        return cls(RunLog.of(stored.store), entry)

    def count_variants(self) -> int:
        """Count the variants that have been tried on the run's races, this one included."""
        return count_variants(self.log.entries(), self.entry)

    def save(self, result: Result, races: np.ndarray) -> int | None:
        """Log the run and return its number, or None if the store cannot be written to."""
        entry = replace(self.entry, verdict=result.summary.verdict.word)
        arrays = {"races": race_ids(result.history)[races], "money": _money_by_race(result.ledger, races)}
        return self.log.add(entry, result.figures(), arrays)


def race_ids(history: History) -> np.ndarray:
    """Return a number for each race that no import changes."""
    codes, venues = history.races["venue"].factorize()
    venue = np.array([zlib.crc32(name.encode()) for name in venues], np.int64)[codes]
    race_no = history.races["race_no"].to_numpy() % 2**_VENUE_SHIFT
    return history.days.astype(np.int64) << _DAY_SHIFT | venue << _VENUE_SHIFT | race_no


def days_of(keys: np.ndarray) -> np.ndarray:
    """Return the dates within `race_ids`."""
    return (keys >> _DAY_SHIFT).astype("datetime64[D]")


def _money_by_race(ledger: pd.DataFrame, races: np.ndarray) -> np.ndarray:
    index, stake = races.searchsorted(ledger["race"].to_numpy()), ledger["stake"].to_numpy(float)
    parts = stake, profit_cents(ledger) / 100, stake**2 * ledger["odds"].to_numpy(float)
    staked, profit, odds_squares = (np.bincount(index, values, len(races)) for values in parts)
    bet = np.flatnonzero(staked)
    # The variance of fair bets of which one at most can win: see `statistics.interval`.
    spread = np.sqrt(np.fmax(odds_squares - staked**2, 0))
    return np.rec.fromarrays([bet, staked[bet], profit[bet], spread[bet]], dtype=_MONEY).view(np.ndarray)


def _option_words(arguments: Mapping[str, Any]) -> Iterator[str]:
    """Yield the arguments as the command line spells them."""
    for name, value in arguments.items():
        if name == "late_money" and value == LATE_MONEY:
            continue
        option = "--" + _OPTIONS.get(name, name).replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}={_option_value(each)}" for key, each in value.items()]
        if value is True:
            yield option
        elif value is not None and value is not False:
            for each in value if isinstance(value, list | tuple | set) else [value]:
                yield from (option, _option_value(each))
        if isinstance(value, Strategy):
            yield from _option_words({"settings": settings_of(value)})


def _option_value(value: Any) -> str:
    if isinstance(value, type | Strategy | pd.DataFrame):
        return (value if isinstance(value, type) else type(value)).__name__
    if isinstance(value, list | tuple | range | np.ndarray):
        return ",".join(map(_option_value, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _result_digest(bets: int, winners: int, roi: float) -> str:
    """Return a digest that is equal for the same bets and returns, and empty for no bets."""
    return digest(f"{int(bets)} {int(winners)} {roi:.6f}")[:10] if bets else ""


def count_variants(earlier: Sequence[LogEntry], this: LogEntry) -> int:
    """Count this run and the others on its races, and each cell of another sweep.

    A result that has been seen is not a new try. Nor is a variant's first result on other data or at another
    stake. A second one there is new: something changed that the log cannot see, such as an imported module.
    A sweep's own cells do not count against it, since it chooses among them only on earlier races.
    """
    results, tries = {""}, 1
    run_under: dict[str, set[object]] = defaultdict(set)
    # The latest come first, since an entry of 0.2.0 can be matched to a later one only by its command.
    for entry in (this, *(each for each in reversed(earlier) if _overlap(each, this))):
        command = _MONEY_OPTIONS.sub("", entry.command)
        for index, result in enumerate(entry.results):
            conditions = entry.generation, entry.command, index, bool(entry.variants)
            by_command = f"{index} {command}"
            variant = entry.variants[index] if entry.variants else by_command
            rerun = bool(run_under[variant]) and conditions not in run_under[variant]
            if entry is not this and result not in results and not rerun:
                tries += 1
            results.add(result)
            if result:
                run_under[variant].add(conditions)
                run_under[by_command].add(conditions)
    return tries


def _overlap(one: LogEntry, other: LogEntry) -> bool:
    """Return whether two runs share at least half of the shorter one's period."""
    (first, last), (start, end) = (
        [date.fromisoformat(day).toordinal() for day in (each.first, each.last)] for each in (one, other)
    )
    shared = min(last, end) - max(first, start) + 1
    return one.data == other.data and 2 * shared >= min(last - first, end - start) + 1
