"""Logging a backtest or a sweep as it finishes."""

import shlex
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from gayau.backtest import statistics
from gayau.backtest.statistics.money import profit_cents
from gayau.backtest.strategy import Strategy
from gayau.data.history import History
from gayau.data.source import Source
from gayau.research.races import Stored
from gayau.research.runs.log import Log, LogEntry
from gayau.research.runs.tries import Tried, result_digest, variants
from gayau.research.strategies import settings_of

MONEY = np.dtype([("race", np.int32), ("staked", float), ("profit", float), ("spread", np.float32)])
"""For each race with bets: its place among the run's, and the spread that the odds give its profit."""

_OPTIONS = {"settings": "set", "start": "from", "end": "to", "pools": "pool", "venues": "venue"}


class Result(Protocol):
    @property
    def source(self) -> Source: ...
    @property
    def ledger(self) -> pd.DataFrame: ...
    @property
    def summary(self) -> statistics.Summary: ...
    def figures(self) -> dict[str, Any]: ...


R = TypeVar("R", bound=Result)


def logged(
    result: R,
    stored: Stored,
    races: np.ndarray,
    odds: str,
    asked: Mapping[str, Any],
    tried: list[str],
    cells: pd.DataFrame | None = None,
) -> R:
    """The result with its `run_id` and what has been `tried`.

    `asked` holds the command's arguments, and `tried` a digest of the run's variant and then of each cell's.
    """
    log, source, summary = Log.of(stored.store), result.source, result.summary
    earlier, totals, kind = log.entries(), summary.totals, "backtest" if cells is None else "sweep"
    cut = summary.verdict.late_money
    late = {} if cut == statistics.LATE_MONEY else {"late_money": cut}
    command = shlex.join(["gayau", kind, *_words({**asked, **late})])
    seen = [] if cells is None else cells[["bets", "winners", "roi"]].to_numpy().tolist()
    entry = LogEntry(
        id=earlier[-1].id + 1 if earlier else 1,
        when=datetime.now().astimezone().isoformat(timespec="seconds"),
        kind=kind,
        command=command,
        data=source.label,
        generation=stored.generation,
        first=str(source.first),
        last=str(source.last),
        races=source.races,
        odds=odds,
        hindsight=not result.ledger["preoff"].all(),
        bets=int(totals.bets),
        staked=float(totals.staked),
        profit=float(totals.profit),
        verdict=summary.verdict.word,
        results=[result_digest(*each) for each in [(totals.bets, totals.winners, totals.roi), *seen]],
        arrays={},
        variants=tried,
    )
    tries, verdict = variants(earlier, entry), summary.verdict
    widened = statistics.judge(result.ledger, len(races), cut, tries) if tries > 1 else verdict
    if verdict.word == "profit" and widened.word != "profit":
        caveat = f"As one of {tries:,} variants tried on these races, though, it could be luck."
        summary = replace(summary, verdict=replace(verdict, sentence=f"{verdict.sentence} {caveat}"))
    result = replace(result, summary=summary, tried=Tried.of(tries, verdict, widened))  # type: ignore[type-var]
    arrays = {"races": race_ids(stored.history)[races], "money": _money(result.ledger, races)}
    return replace(result, run_id=log.add(entry, result.figures(), arrays))  # type: ignore[type-var]


def race_ids(history: History) -> np.ndarray:
    """A number for each race that no import changes. `days_of` gives back its date."""
    codes, venues = history.races["venue"].factorize()
    venue = np.array([zlib.crc32(name.encode()) for name in venues], np.int64)[codes]
    return history.days.astype(np.int64) << 44 | venue << 12 | history.races["race_no"].to_numpy() % 4096


def days_of(keys: np.ndarray) -> np.ndarray:
    return (keys >> 44).astype("datetime64[D]")


def _money(ledger: pd.DataFrame, races: np.ndarray) -> np.ndarray:
    place, stake = races.searchsorted(ledger["race"].to_numpy()), ledger["stake"].to_numpy(float)
    parts = stake, profit_cents(ledger) / 100, stake**2 * ledger["odds"].to_numpy(float)
    staked, profit, heat = (np.bincount(place, values, len(races)) for values in parts)
    bet = np.flatnonzero(staked)
    # The variance of fair bets of which one at most can win: see `statistics.evidence`.
    spread = np.sqrt(np.fmax(heat - staked**2, 0))
    return np.rec.fromarrays([bet, staked[bet], profit[bet], spread[bet]], dtype=MONEY).view(np.ndarray)


def _words(asked: Mapping[str, Any]) -> Iterator[str]:
    """The arguments as the command line spells them."""
    for name, value in asked.items():
        option = "--" + _OPTIONS.get(name, name).replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}={_text(each)}" for key, each in value.items()]
        if value is True:
            yield option
        elif value is not None and value is not False:
            for each in value if isinstance(value, list | tuple | set) else [value]:
                yield from (option, _text(each))
        if isinstance(value, Strategy):
            yield from _words({"settings": settings_of(value)})


def _text(value: Any) -> str:
    if isinstance(value, type | Strategy | pd.DataFrame):
        return (value if isinstance(value, type) else type(value)).__name__
    if isinstance(value, list | tuple | range | np.ndarray):
        return ",".join(map(_text, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
