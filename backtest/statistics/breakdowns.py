"""Results by season, odds band, jockey and so on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.statistics.dependence import Parts
from gayau.backtest.statistics.evidence import Evidence
from gayau.backtest.statistics.money import cents, profit_cents, won
from gayau.data.history import History
from gayau.data.tables import POOLS
from gayau.support.errors import unknown

BREAKDOWNS = ("season", "month", "venue", "class", "distance", "odds", "pool", "jockey", "trainer")

_PEOPLE = ("jockey", "trainer")
_ODDS_BANDS = (0, 2, 3, 5, 10, 20, 50, 100, 1000)


def breakdown_name(by: str) -> str:
    """The breakdown that a user means, so that a wrong name can be refused before any work."""
    name = by.strip().lower()
    name = "odds" if name in ("odds band", "odds-band", "odds_band") else name
    if name not in BREAKDOWNS:
        raise unknown("breakdown", by, BREAKDOWNS)
    return name


def breakdown(ledger: pd.DataFrame, history: History, by: str) -> pd.DataFrame:
    """One row a group, with the ROI that the forecasts `predicted`. People come busiest first.

    A combination goes under the jockey and trainer of its first pick.
    """
    by = breakdown_name(by)
    keys, label = _keys(ledger, history, by)
    numbers, names = pd.factorize(keys, sort=True, use_na_sentinel=False)
    groups = Parts(numbers, len(names))
    staked, profit = groups.sum(cents(ledger, "stake")), groups.sum(profit_cents(ledger))
    expected = cents(ledger, "stake") * ledger["probability"].to_numpy(float) * ledger["odds"].to_numpy(float)
    low, high = Evidence.of(ledger, groups).interval()
    table = pd.DataFrame(
        {
            by: pd.array(
                ["unknown" if pd.isna(name) or name == "" else label(name) for name in names], "str"
            ),
            "bets": np.bincount(numbers),
            "winners": groups.sum(won(ledger)).astype(np.int64),
            "staked": staked / 100,
            "profit": profit / 100,
            "roi": profit / staked,
            "roi_low": low,
            "roi_high": high,
            "predicted": groups.sum(expected + cents(ledger, "rebate")) / staked - 1,
        }
    )
    return (
        table.sort_values("bets", ascending=False, kind="stable", ignore_index=True)
        if by in _PEOPLE
        else table
    )


def _keys(ledger: pd.DataFrame, history: History, by: str) -> tuple[Any, Callable[[Any], str]]:
    """Each bet's group, as a value that sorts, and how to write one."""
    races = ledger["race"].to_numpy(np.int64)
    if by in _PEOPLE:
        return history.starters[by].array.take(ledger["runner"].to_numpy(np.int64), allow_fill=True), str
    if by == "month":
        return history.days[races].astype("datetime64[M]"), lambda month: str(month)[:7]
    if by == "odds":
        return np.searchsorted(_ODDS_BANDS, ledger["odds"].to_numpy(float), side="right") - 1, _odds_band
    if by == "pool":
        return pd.Categorical(ledger["pool"], categories=list(POOLS)), str
    labels: dict[str, Callable[[Any], str]] = {
        "season": history.rules.season_name,
        "distance": "{:g} m".format,
    }
    return history.races["race_class" if by == "class" else by].take(races), labels.get(by, str)


def _odds_band(band: int) -> str:
    least, *beyond = _ODDS_BANDS[band:]
    if not beyond:
        return f"{least} and up"
    return f"{least} to {beyond[0]}" if least else f"under {beyond[0]}"
