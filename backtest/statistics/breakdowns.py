"""Results by season, odds band, jockey and so on."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.statistics.clusters import Grouping
from gayau.backtest.statistics.interval import EffectiveSample
from gayau.backtest.statistics.money import cents, profit_cents, refunded, won
from gayau.data.history import History
from gayau.data.prerace import CONDITIONS, race_condition, visible_column
from gayau.data.rules import POUNDS_A_KILOGRAM
from gayau.data.tables import AFTER_THE_OFF, POOLS
from gayau.support.arguments import as_list
from gayau.support.errors import GayauError, unknown

_BET_COLUMNS = ("odds", "pool")
_WEIGHTS = ("carried_weight", "body_weight")
_SYNONYMS = {"odds_band": "odds", "race_class": "class"}
_ODDS_BANDS = (0, 2, 3, 5, 10, 20, 50, 100, 1000)
_MOST_NUMBERS, _BANDS = 40, 10
"""A column with more than 40 distinct numbers is cut into deciles, so that its table fits on a screen."""
_MOST_ALPHABETICAL = 15
"""A table with more names than this is sorted by the number of bets."""


def breakdown_names(given: str | Iterable[str] | None, history: History) -> list[str]:
    """Validate the names given to `--by`, and return the columns that they mean."""
    if not given:
        return []
    columns = [*CONDITIONS, *history.starters.columns.drop(["race", "win_odds"])]
    known = {name.lower(): name for name in [*_BET_COLUMNS, "class", *columns] if name not in AFTER_THE_OFF}
    names = []
    for by in as_list(given):
        name = by.strip().lower()
        name = name if name in known else re.sub("[ -]", "_", name)
        if name in (*AFTER_THE_OFF, "win_odds"):
            raise GayauError(f"'{by}' is not known before the off, so no bettor could choose bets by it.")
        if (name := _SYNONYMS.get(name, name)) not in known:
            raise unknown("breakdown", by, known)
        names.append(known[name])
    return names


def breakdown(ledger: pd.DataFrame, history: History, by: str) -> pd.DataFrame:
    """Return a row for each group, with the winners `expected` by the market and the ROI `predicted`.

    A combination goes under its first pick's draw, jockey and so on. Like `expected`, `winners` leaves out
    consolations.
    """
    keys, label = _keys(ledger, history, by)
    numbers, names = pd.factorize(keys, sort=True, use_na_sentinel=False)
    groups = Grouping(numbers, len(names))
    staked, profit = groups.sum(cents(ledger, "stake")), groups.sum(profit_cents(ledger))
    expected = cents(ledger, "stake") * ledger["probability"].to_numpy(float) * ledger["odds"].to_numpy(float)
    main_prizes = won(ledger) & ~np.equal(ledger.get("consolation", False), True)
    low, high = EffectiveSample.of(ledger, groups).interval()
    labels = ["unknown" if pd.isna(name) or name == "" else label(name) for name in names]
    table = pd.DataFrame(
        {
            by: pd.array(labels, "str"),
            "bets": np.bincount(numbers),
            "winners": groups.sum(main_prizes).astype(np.int64),
            "expected": groups.sum(np.where(refunded(ledger), 0, ledger["market"].to_numpy(float))),
            "staked": staked / 100,
            "profit": profit / 100,
            "roi": profit / staked,
            "roi_low": low,
            "roi_high": high,
            "predicted": groups.sum(expected + cents(ledger, "rebate")) / staked - 1,
        }
    )
    if getattr(keys, "dtype", None) == "str" and len(table) > _MOST_ALPHABETICAL:
        return table.sort_values("bets", ascending=False, kind="stable", ignore_index=True)
    return table


def by_pool(closed: pd.DataFrame, closed_races: Mapping[str, int]) -> pd.DataFrame:
    """Return each pool's profit and its three ROIs before rebates: `predicted`, `worth` and `realised`."""
    rows = []
    for pool, races in closed_races.items():
        bets = closed.loc[
            closed["pool"] == pool, ["stake", "payout", "rebate", "probability", "odds", "worth"]
        ]
        stake, staked = bets["stake"], bets["stake"].sum()
        returns = (stake * bets["probability"] * bets["odds"], stake * bets["worth"], bets["payout"])
        rois = [each.sum(skipna=False) / staked - 1 if staked else np.nan for each in returns]
        rows.append([pool, races, len(bets), staked, profit_cents(bets).sum() / 100, *rois])
    columns = ["pool", "closed", "bets", "staked", "profit", "predicted", "worth", "realised"]
    return pd.DataFrame(rows, columns=columns)


def _keys(ledger: pd.DataFrame, history: History, by: str) -> tuple[Any, Callable[[Any], str]]:
    """Return each bet's group as a value that sorts, and a function that labels such a value."""
    races = ledger["race"].to_numpy(np.int64)
    if by == "month":
        return history.days[races].astype("datetime64[M]"), lambda month: str(month)[:7]
    if by == "odds":
        return np.searchsorted(_ODDS_BANDS, ledger["odds"].to_numpy(float), side="right") - 1, _odds_band
    if by == "pool":
        return pd.Categorical(ledger["pool"], categories=[*POOLS, *history.rules.multi_race]), str
    if by == "season":
        return history.races["season"].take(races), history.rules.season_name
    if by in history.starters:
        values = visible_column(history, by).array.take(ledger["runner"].to_numpy(np.int64), allow_fill=True)
    else:
        values = race_condition(history, "race_class" if by == "class" else by).array.take(races)
    values = pd.Series(values)
    if values.dtype.kind not in "fi":
        return values, lambda value: str(value).removesuffix(" 00:00:00")
    unit = " m" if by == "distance" else f" {history.rules.weight_unit}" if by in _WEIGHTS else ""
    if unit == " kg":
        values = (values / POUNDS_A_KILOGRAM).round(1)
    if by != "distance" and len(values.unique()) > _MOST_NUMBERS:
        bands = pd.qcut(values, _BANDS, duplicates="drop")
        return bands, lambda band: f"{band.left:.6g} to {band.right:.6g}{unit}"
    return values, lambda value: f"{value:.10g}{unit}"


def _odds_band(band: int) -> str:
    least, *beyond = _ODDS_BANDS[band:]
    if not beyond:
        return f"{least} and up"
    return f"{least} to {beyond[0]}" if least else f"under {beyond[0]}"
