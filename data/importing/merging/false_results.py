"""Leaving one true result under each race, before any cell is merged.

A result is false if it copies another race, stands in for a meeting that is yet to be run, or has other
horses than a better source's result. Its description and its dividends go with it.
"""

import numpy as np
import pandas as pd

from gayau.data.importing.merging.duplicates import copies
from gayau.data.importing.merging.results import Results
from gayau.data.importing.merging.stack import RANK, STORED, Stack
from gayau.data.importing.readers.formats import OWN
from gayau.data.tables import DIVIDEND_STAKE
from gayau.support.words import counted

_WEEK = np.timedelta64(7, "D")


def drop_false_results(stack: Stack, replace: bool) -> list[str]:
    """Drop them, join one day's duplicates, and give remarks. With `replace`, stored results give way."""
    runners = stack.frames["runners"]
    source = stack.sources("runners", runners).groupby(["race", "layer", "file"]).ngroup()
    results = Results.of(runners, source.to_numpy())
    if results.table.empty:
        return []
    table = _described(stack, results, replace)
    if not replace and table["respelt"].any():
        stack.frames["runners"] = _with_one_spelling(runners, source, table)
    pairs = copies(results, stack.keys, table["lone"].sort_index().to_numpy())
    remarks, becomes, false = _count_once(stack, table, pairs, replace)

    placeholder = _placeholders(stack, table[~false]).reindex(table.index, fill_value=False)
    if placeholder.any():
        races = table["race"][placeholder].unique()
        remarks.append(
            f"{counted(len(races), 'race')} left out as a likely placeholder, such as "
            f"{stack.race_name(races[0])}. Its source lists a lone race 1 before each meeting is run. "
            "If this one was run, import it with the previous meeting."
        )
    standing = table[~(false | placeholder)]
    best = standing.groupby("race")["account"].transform("first")
    if len(beaten := standing[standing["account"] != best]):
        lost, kept = beaten.iloc[0], table.loc[best[beaten.index[0]]]
        cure = " To take the new one, use --replace." if kept["layer"] == STORED else ""
        remarks.append(
            f"{counted(beaten['race'].nunique(), 'race')} with two results that have different horses. "
            f"One is kept whole, as in {stack.race_name(lost['race'])}: "
            f"that of {kept['file'] or 'the store'}, not that of {lost['file'] or 'the store'}.{cure}"
        )
    table["true"] = table.index.isin(standing.index[standing["account"] == best])
    if not table["true"].all():
        _drop(stack, table[table["race"].isin(table["race"][~table["true"]])], results.finishers)
    if (becomes != np.arange(len(becomes))).any():
        for name, frame in stack.frames.items():
            race = becomes[frame["race"]]
            stack.frames[name] = frame.assign(race=race)[race >= 0]
    return remarks


def _described(stack: Stack, results: Results, replace: bool) -> pd.DataFrame:
    """The results, best first. Those of one race with the same horses have the best of them as `account`.

    A result is `respelt` if only its numbers and placings show that it has its account's horses.
    """
    rows = stack.frames["runners"].loc[results.table["row"], ["race", "layer", "priority"]]
    table = stack.sources("runners", rows).assign(priority=rows["priority"]).reset_index(drop=True)
    stored = table["layer"] == STORED
    table = table.join(stack.keys, on="race").join(results.table[["row", "priced", "measured"]])
    table["lone"] = table.groupby(["layer", "date", "venue"])["race"].transform("nunique") == 1
    table["suspect"] = table["lone"] & (table["race_no"] == 1) & stack.has_placeholders[table["layer"]]
    table["gives_way"] = stored if replace else _would_lose_prices(stack, table)
    table = table[::-1].sort_values(["suspect", "gives_way", "priority"], ascending=[True, True, False])
    table = table.assign(account=-1, respelt=False)
    while len(left := table[table["account"] < 0]):
        best = left.index.to_series().groupby(left["race"]).transform("first").to_numpy()
        same = left.index == best
        same[~same] = results.same_horses(left.index[~same].to_numpy(), best[~same])
        # Other names in a table without odds are no correction, even if only a few differ.
        asked = (~same | ~left["priced"].to_numpy()) & (left.index != best)
        table.loc[left.index[asked], "respelt"] = results.respelt(left.index[asked].to_numpy(), best[asked])
        same |= table["respelt"][left.index].to_numpy()
        table.loc[left.index[same], "account"] = best[same]
    return table


def _would_lose_prices(stack: Stack, table: pd.DataFrame) -> pd.Series:
    """Which of a user's new results lack the odds or the dividends that a rival has, placeholders apart."""
    stored, race, dividends = table["layer"] == STORED, table["race"], stack.frames["dividends"]
    old, new = (
        race.isin(dividends["race"][(dividends["layer"] == STORED) == side]) for side in (True, False)
    )
    loses = (old & ~new) | (race.isin(race[table["priced"]]) & ~table["priced"])
    placeholder = race.isin(race[(stored | table["suspect"]) & table["lone"] & (table["race_no"] == 1)])
    ousts = placeholder & (table["priced"] | ~table["lone"])
    return ~stored & (table["priority"] // RANK == OWN.rank) & loses & ~ousts


def _with_one_spelling(runners: pd.DataFrame, source: pd.Series, table: pd.DataFrame) -> pd.DataFrame:
    """The runners, less the horses' names and ids in each respelt result. A stored one keeps its own."""
    respelt = table[table["respelt"]]
    own, other = source[respelt["row"]].to_numpy(), source[table["row"][respelt["account"]]].to_numpy()
    stays = (respelt["layer"] == STORED) & respelt["priced"]
    spelling = dict(zip(np.where(stays, other, own), np.where(stays, own, other), strict=True))
    named = pd.MultiIndex.from_arrays([source, runners["number"]])[runners["number"].notna()]
    renamed = pd.MultiIndex.from_arrays([source.map(spelling), runners["number"]]).isin(named)
    return runners.assign(**{name: runners[name].mask(renamed) for name in ("horse", "horse_id")})


def _count_once(
    stack: Stack, table: pd.DataFrame, pairs: pd.DataFrame, replace: bool
) -> tuple[list[str], np.ndarray, pd.Series]:
    """Remarks on the copies, the race that each race becomes (-1 for none), and which results are copies."""
    becomes = np.arange(len(stack.keys))
    if pairs.empty:
        return [], becomes, pd.Series(False, table.index)
    accounts = (
        table.assign(stored=table["layer"] == STORED)
        .groupby("account")
        .agg({"race": "first", "date": "first", "priority": "max", "stored": "any", "measured": "any"})
    )
    accounts["trust"] = accounts["priority"] // RANK + (-RANK if replace else 0.5) * accounts["stored"]
    accounts["trust"] += OWN.rank * accounts["measured"]
    accounts["contested"] = accounts.duplicated("race", keep=False)
    one, other = (accounts.loc[table["account"][pairs[side]]].reset_index() for side in ("original", "copy"))
    same_day = one["date"] == other["date"]
    # Trust decides where a whole meeting has two dates, or a race two names. A stray copy always loses.
    by_trust = same_day | pairs["meeting"].to_numpy()
    # Between equals the later date stays, because a result that is dated too early would be seen too soon.
    trusted = (other["trust"] > one["trust"]) | (
        (other["trust"] == one["trust"]) & (other["race"] > one["race"])
    )
    swap = by_trust & trusted.mask(same_day & (one["contested"] != other["contested"]), one["contested"])
    sure = ~(by_trust & one["stored"] & other["stored"])
    kept, lost = one.mask(swap, other, axis=0), other.mask(swap, one, axis=0)

    moved = sure & by_trust & ~lost["contested"]
    becomes[lost["race"][moved]] = kept["race"].where(same_day, -1)[moved]
    remarks = []
    for chosen, how, cure in (
        (same_day, "venue or number", ""),
        (by_trust & ~same_day, "date", " If the dates just imported are the right ones, use --replace."),
        (~by_trust, "date", " The copy is left out."),
    ):
        if len(races := lost["race"][chosen & sure].sort_values()):
            remarks.append(
                f"{counted(races.nunique(), 'race')} given again under another {how}, and counted once: "
                f"{stack.race_name(races.iloc[0])} is {stack.race_name(kept['race'][races.index[0]])}.{cure}"
            )
    return remarks, becomes, table["account"].isin(lost["account"][sure & ~moved])


def _placeholders(stack: Stack, table: pd.DataFrame) -> pd.Series:
    """Which results look like placeholders, and have no previous meeting to be cleared by comparison."""
    suspect = table.groupby("account")["suspect"].transform("all")
    days = np.unique(table["date"][~suspect])
    if not suspect.any() or len(stack.keys) == table["race"][suspect].nunique():
        return suspect & False
    usual_gap = np.quantile(np.diff(days), 0.75) if len(days) > 1 else _WEEK
    before = days.searchsorted(table["date"]) - 1
    gap = table["date"] - np.append(days, np.datetime64("NaT"))[before]
    return suspect & ~(gap <= usual_gap)


def _drop(stack: Stack, table: pd.DataFrame, finishers: pd.DataFrame) -> None:
    """Drop the rows that go with the results in `table` that are not `true`."""
    finishers = finishers.join(table["true"], on="result", how="inner")
    for name, frame in stack.frames.items():
        rows = frame[frame["race"].isin(table["race"])]
        sources = stack.sources(name, rows)
        # What a file's rows say is the surest sign of their side, and where they came from is the next.
        true = pd.Series(np.nan, rows.index)
        if name == "runners":
            true = _side(sources, table, ["layer", "file"]).fillna(_named_side(rows, sources, finishers))
        if name == "dividends":
            true = _paid_side(rows, sources, finishers)
        true = true.fillna(_side(sources, table, ["format", "file"])).fillna(
            _side(sources, table, ["format"])
        )
        if name in ("odds", "pool_sizes"):
            # Boards are read before a race, so stored ones are of the race that was really run.
            true = true.mask(rows["layer"] == STORED)
        stack.frames[name] = frame.drop(rows.index[true == 0])
    stack.head_bare_races()


def _side(rows: pd.DataFrame, results: pd.DataFrame, by: list[str]) -> pd.Series:
    """For each row, 1 if a true result of its race has these values, 0 if only a false one has, or NaN."""
    key = ["race", *by]
    return rows[key].join(results.groupby(key)["true"].max().astype(float), on=key)["true"]


def _named_side(runners: pd.DataFrame, sources: pd.DataFrame, finishers: pd.DataFrame) -> pd.Series:
    """For each row of a card or of comments, 0 if most horses in its file are only a false result's."""
    true = _side(runners, finishers, ["horse"]).fillna(1).where(runners["horse"].notna())
    true = true.groupby([sources["race"], sources["layer"], sources["file"]]).transform("mean").round()
    return true.mask(runners["layer"] == STORED, 1)


def _paid_side(dividends: pd.DataFrame, sources: pd.DataFrame, finishers: pd.DataFrame) -> pd.Series:
    """For each dividend, whether its file's Win dividend fits a true result best; NaN if it fits none."""
    win = sources.assign(
        number=pd.to_numeric(dividends["combination"], errors="coerce"), dividend=dividends["dividend"]
    )[dividends["pool"] == "win"]
    fits = win.merge(finishers[finishers["position"] == 1], on=["race", "number"])
    fits["gap"] = (fits["dividend"] / DIVIDEND_STAKE - fits["win_odds"]).abs()
    best = fits.sort_values(["gap", "true"], ascending=[True, False]).drop_duplicates(
        ["race", "layer", "file"]
    )
    return _side(sources, best, ["layer", "file"])
