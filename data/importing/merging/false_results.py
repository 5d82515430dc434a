"""Leaving one true result under each race, before any cell is merged.

A result is false if it copies another race, is a placeholder for a meeting yet to be run, or has other
horses than a better source's result. Its race's conditions and its dividends are dropped with it.
"""

import numpy as np
import pandas as pd

from gayau.data.importing.merging.ranks import RANK_STEP
from gayau.data.importing.merging.results import Results
from gayau.data.importing.merging.stack import STORED, Stack
from gayau.data.importing.readers.formats import OWN
from gayau.data.tables import DIVIDEND_STAKE, with_columns
from gayau.support.messages import plural

_WEEK = np.timedelta64(7, "D")


def drop_false_results(stack: Stack, replace: bool) -> None:
    """Drop false results, and join one day's duplicate races. With `replace`, stored results lose."""
    runners = stack.frames["runners"]
    source = stack.sources("runners", runners).groupby(["race", "layer", "file"]).ngroup()
    results = Results.of(runners, source.to_numpy(), stack.spellings.brands)
    if results.table.empty:
        return
    table = _group_into_versions(results, _rank_results(stack, results, replace))
    if not replace and table["renamed"].any():
        stack.frames["runners"] = _drop_other_spellings(runners, source, table)
    pairs = results.copies(stack.keys, table["lone"].sort_index().to_numpy())
    new_race, is_copy = _resolve_copies(stack, table, pairs, replace)
    candidates = _without_placeholders(stack, table[~is_copy])
    table["true"] = table.index.isin(_best_versions(stack, candidates).index)
    if not table["true"].all():
        _drop_rows(stack, table[table["race"].isin(table["race"][~table["true"]])], results.finishers)
    if (new_race != np.arange(len(new_race))).any():
        for name, frame in stack.frames.items():
            race = new_race[frame["race"]]
            stack.frames[name] = frame.assign(race=race)[race >= 0]


def _rank_results(stack: Stack, results: Results, replace: bool) -> pd.DataFrame:
    """Return the results with their sources and races, best first.

    A result is `lone` if its source has no other of that meeting, and `suspect` if it may be a placeholder.
    """
    rows = stack.frames["runners"].loc[results.table["row"], ["race", "layer", "priority"]]
    table = stack.sources("runners", rows).assign(priority=rows["priority"]).reset_index(drop=True)
    table = table.join(stack.keys, on="race").join(results.table[["row", "priced", "measured"]])
    table["stored"] = table["layer"] == STORED
    table["lone"] = table.groupby(["layer", "date", "venue"])["race"].transform("nunique") == 1
    table["suspect"] = table["lone"] & (table["race_no"] == 1) & stack.has_placeholders[table["layer"]]
    table["demoted"] = table["stored"] if replace else _would_lose_prices(stack, table)
    return table[::-1].sort_values(["suspect", "demoted", "priority"], ascending=[True, True, False])


def _would_lose_prices(stack: Stack, table: pd.DataFrame) -> pd.Series:
    """Mark a user's new results that lack the odds or dividends of a rival, unless that is a placeholder."""
    stored, race, dividends = table["stored"], table["race"], stack.frames["dividends"]
    old, new = (
        race.isin(dividends["race"][(dividends["layer"] == STORED) == side]) for side in (True, False)
    )
    loses = (old & ~new) | (race.isin(race[table["priced"]]) & ~table["priced"])
    placeholder = race.isin(race[(stored | table["suspect"]) & table["lone"] & (table["race_no"] == 1)])
    replaces_it = placeholder & (table["priced"] | ~table["lone"])
    return ~stored & (table["priority"] // RANK_STEP == OWN.rank) & loses & ~replaces_it


def _group_into_versions(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """Give each result a `version`: the best result of its race that has the same horses.

    A result is `renamed` if only its numbers and placings show that it has those horses.
    """
    table = table.assign(version=-1, renamed=False)
    while len(left := table[table["version"] < 0]):
        best = left.index.to_series().groupby(left["race"]).transform("first").to_numpy()
        same = left.index == best
        same[~same] = results.same_horses(left.index[~same].to_numpy(), best[~same])
        # Other names in a table without odds are not a correction, even if only a few differ.
        asked = (~same | ~left["priced"].to_numpy()) & (left.index != best)
        table.loc[left.index[asked], "renamed"] = results.renamed(left.index[asked].to_numpy(), best[asked])
        same |= table["renamed"][left.index].to_numpy()
        table.loc[left.index[same], "version"] = best[same]
    return table


def _drop_other_spellings(runners: pd.DataFrame, source: pd.Series, table: pd.DataFrame) -> pd.DataFrame:
    """Blank the horses' names and ids in each renamed result or, if that one is stored, in its rival."""
    renamed = table[table["renamed"]]
    own, other = source[renamed["row"]].to_numpy(), source[table["row"][renamed["version"]]].to_numpy()
    stays = renamed["stored"] & renamed["priced"]
    named_by = dict(zip(np.where(stays, other, own), np.where(stays, own, other), strict=True))
    numbered = pd.MultiIndex.from_arrays([source, runners["number"]])[runners["number"].notna()]
    blank = pd.MultiIndex.from_arrays([source.map(named_by), runners["number"]]).isin(numbered)
    return runners.assign(**{name: runners[name].mask(blank) for name in ("horse", "horse_id")})


def _resolve_copies(
    stack: Stack, table: pd.DataFrame, pairs: pd.DataFrame, replace: bool
) -> tuple[np.ndarray, pd.Series]:
    """Return the race that each race becomes (-1 for none), and which results are dropped as copies."""
    new_race = np.arange(len(stack.keys))
    if pairs.empty:
        return new_race, pd.Series(False, table.index)
    versions = table.groupby("version").agg(
        {"race": "first", "date": "first", "priority": "max", "stored": "any", "measured": "any"}
    )
    # Odds or times outweigh any rank. A stored version wins ties, or with `replace` always loses.
    versions["trust"] = versions["priority"] // RANK_STEP + OWN.rank * versions["measured"]
    versions["trust"] += (-RANK_STEP if replace else 0.5) * versions["stored"]
    versions["contested"] = versions.duplicated("race", keep=False)
    one, other = (versions.loc[table["version"][pairs[side]]].reset_index() for side in ("original", "copy"))
    same_day = one["date"] == other["date"]
    # Trust decides where a whole meeting has two dates, or a race two names. A stray copy always loses.
    by_trust = same_day | pairs["meeting"].to_numpy()
    # Between equals the later date stays, because a result that is dated too early would be seen too soon.
    prefer_copy = (other["trust"] > one["trust"]) | (
        (other["trust"] == one["trust"]) & (other["race"] > one["race"])
    )
    swap = by_trust & prefer_copy.mask(same_day & (one["contested"] != other["contested"]), one["contested"])
    decided = ~(by_trust & one["stored"] & other["stored"])
    kept, lost = one.mask(swap, other, axis=0), other.mask(swap, one, axis=0)

    moved = decided & by_trust & ~lost["contested"]
    new_race[lost["race"][moved]] = kept["race"].where(same_day, -1)[moved]
    for chosen, how, cure in (
        (same_day, "venue or number", ""),
        (by_trust & ~same_day, "date", " If the dates just imported are the right ones, use --replace."),
        (~by_trust, "date", " The copy is left out."),
    ):
        if len(races := lost["race"][chosen & decided].sort_values()):
            stack.remarks.append(
                f"{plural(races.nunique(), 'race')} given again under another {how}, and counted once: "
                f"{stack.race_name(races.iloc[0])} is {stack.race_name(kept['race'][races.index[0]])}.{cure}"
            )
    return new_race, table["version"].isin(lost["version"][decided & ~moved])


def _without_placeholders(stack: Stack, table: pd.DataFrame) -> pd.DataFrame:
    """Drop the suspect results that have no recent previous meeting to be cleared by comparison."""
    suspect = table.groupby("version")["suspect"].transform("all")
    if not suspect.any() or len(stack.keys) == table["race"][suspect].nunique():
        return table
    days = np.unique(table["date"][~suspect])
    usual_gap = np.quantile(np.diff(days), 0.75) if len(days) > 1 else _WEEK
    gap = table["date"] - np.append(days, np.datetime64("NaT"))[days.searchsorted(table["date"]) - 1]
    placeholder = suspect & ~(gap <= usual_gap)
    if len(races := table["race"][placeholder].unique()):
        stack.remarks.append(
            f"{plural(len(races), 'race')} left out as a likely placeholder, such as "
            f"{stack.race_name(races[0])}. Its source lists a lone race 1 before each meeting is run. "
            "If this one was run, import it with the previous meeting."
        )
    return table[~placeholder]


def _best_versions(stack: Stack, table: pd.DataFrame) -> pd.DataFrame:
    """Keep the results that belong to each race's best version."""
    best = table.groupby("race")["version"].transform("first")
    if len(beaten := table[table["version"] != best]):
        lost, kept = beaten.iloc[0], table.loc[best[beaten.index[0]]]
        cure = " To take the new one, use --replace." if kept["stored"] else ""
        stack.remarks.append(
            f"{plural(beaten['race'].nunique(), 'race')} with two results that have different horses. "
            f"One is kept whole, as in {stack.race_name(lost['race'])}: "
            f"that of {kept['file'] or 'the store'}, not that of {lost['file'] or 'the store'}.{cure}"
        )
    return table[table["version"] == best]


def _drop_rows(stack: Stack, table: pd.DataFrame, finishers: pd.DataFrame) -> None:
    """Drop the stacked rows that belong with the results in `table` that are not `true`."""
    finishers = finishers.join(table["true"], on="result", how="inner")
    for name, frame in stack.frames.items():
        rows = frame[frame["race"].isin(table["race"])]
        sources = stack.sources(name, rows)
        # What a file's rows say is the surest sign of their result, and where they came from is the next.
        true = pd.Series(np.nan, rows.index)
        if name == "runners":
            true = _truth(sources, table, ["layer", "file"]).fillna(_truth_by_names(rows, sources, finishers))
        if name == "dividends":
            true = _truth_by_win_dividend(rows, sources, finishers)
        for shared in (["format", "file"], ["format"]):
            true = true.fillna(_truth(sources, table, shared))
        if name in ("odds", "pool_sizes"):
            # Boards are read before a race, so stored ones are of the race that was really run.
            true = true.mask(rows["layer"] == STORED)
        stack.frames[name] = frame.drop(rows.index[true == 0])
    _add_blank_races(stack)


def _add_blank_races(stack: Stack) -> None:
    """Add a blank row to the races table for each race that has prices but has lost its other rows."""
    priced, listed = (
        np.concatenate([stack.frames[table]["race"].unique() for table in tables])
        for tables in (("dividends", "odds", "pool_sizes"), ("races", "runners"))
    )
    races = stack.frames["races"]
    blank = pd.DataFrame({"race": np.setdiff1d(priced, listed), "layer": STORED, "priority": 0})
    blank = with_columns(blank, dict(races.dtypes.astype(str)))
    stack.frames["races"] = pd.concat([races, blank], ignore_index=True)


def _truth(rows: pd.DataFrame, results: pd.DataFrame, by: list[str]) -> pd.Series:
    """Return 1 for a row if a true result of its race has its values, 0 if only a false one has, or NaN."""
    key = ["race", *by]
    return rows[key].join(results.groupby(key)["true"].max().astype(float), on=key)["true"]


def _truth_by_names(runners: pd.DataFrame, sources: pd.DataFrame, finishers: pd.DataFrame) -> pd.Series:
    """Return 0 for a row of a card or of comments if most horses in its file are only a false result's."""
    true = _truth(runners, finishers, ["horse"]).fillna(1).where(runners["horse"].notna())
    true = true.groupby([sources["race"], sources["layer"], sources["file"]]).transform("mean").round()
    return true.mask(runners["layer"] == STORED, 1)


def _truth_by_win_dividend(
    dividends: pd.DataFrame, sources: pd.DataFrame, finishers: pd.DataFrame
) -> pd.Series:
    """Return whether the Win dividend in each row's file best fits a true result, or NaN if it fits none."""
    win = sources.assign(
        number=pd.to_numeric(dividends["combination"], errors="coerce"), dividend=dividends["dividend"]
    )[dividends["pool"] == "win"]
    fits = win.merge(finishers[finishers["position"] == 1], on=["race", "number"])
    fits["gap"] = (fits["dividend"] / DIVIDEND_STAKE - fits["win_odds"]).abs()
    fits = fits.sort_values(["gap", "true"], ascending=[True, False])
    return _truth(sources, fits.drop_duplicates(["race", "layer", "file"]), ["layer", "file"])
