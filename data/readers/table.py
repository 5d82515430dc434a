"""Any table whose headers can be recognised. Every format ends here, so each rule is written once."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.cells import bets, conditions, names, numbers, results
from gayau.data.cells.text import spelling, words
from gayau.data.readers.keys import race_keys, require
from gayau.data.readers.parts import IGNORE, OWN, Format, Hints, Part
from gayau.data.sheets.headers import recognise
from gayau.data.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS, FINISHED, KEYS, RACE_KEY, SECTIONS, TEXT, WITHDRAWN
from gayau.support.errors import GayauError

_PARSERS: dict[str, Callable[[str], Any]] = {
    "race_class": conditions.race_class,
    "rating_band": conditions.rating_band,
    "distance": numbers.DISTANCE,
    "surface": conditions.surface,
    "rail": conditions.rail,
    "going": conditions.going,
    "prize": numbers.PRIZE,
    "number": numbers.HORSE_NO,
    "horse_id": names.horse_id,
    "horse": names.horse_name,
    "jockey": names.person,
    "trainer": names.person,
    "draw": numbers.DRAW,
    "carried_weight": numbers.CARRIED_WEIGHT,
    "body_weight": numbers.BODY_WEIGHT,
    "gear": names.gear,
    "preoff_odds": numbers.ODDS,
    "win_odds": numbers.ODDS,
    "status": results.status,
    "position": results.position,
    "lengths_behind": numbers.MARGIN,
    "finish_time": numbers.SECONDS,
    "running_positions": results.running_positions,
    **dict.fromkeys(SECTIONS, numbers.SECONDS),
    "comment": words,
}
# What one column says about another: the column, the one that it is read from, and how.
_ASIDES: list[tuple[str, str, Callable[[str], Any]]] = [
    ("distance", "race_class", conditions.described_distance),
    ("rating_band", "race_class", conditions.rating_band),
    ("surface", "course", conditions.surface),
    ("rail", "course", conditions.rail),
    ("rail", "surface", conditions.rail),
    ("horse_id", "horse", names.brand),
    ("status", "position", results.status),
    ("status", "horse", names.scratched_name),
    ("status", "win_odds", results.scratching),
    ("status", "preoff_odds", results.scratching),
]
_HORSE = ("number", "horse", "horse_id")
_TAKEN = {"race", "season", "state", "sound_preoff", "layer", "priority"}
"""Names that the history and the merge give to columns of their own."""


def identify(sheet: Sheet, hints: Hints) -> tuple[str, dict[str, str]]:
    """Which table the sheet is, and the header of each of its columns."""
    columns = recognise(sheet.headers, hints.mapping)
    cure = "Say which header holds it with --map HEADER=COLUMN."
    require(sheet, columns, ["date", "race_no"], cure)
    if "pool" in columns or "combination" in columns:
        # A ledger has pools, combinations and odds too.
        table = "odds" if "win_odds" in columns and "stake" not in sheet.headers else "dividends"
        table = "dividends" if "dividend" in columns else table
        require(sheet, columns, ["pool", "combination", *["dividend"] * (table == "dividends")], cure)
        return table, columns
    if columns.keys() & COLUMNS["runners"].keys() - set(RACE_KEY):
        require(sheet, columns, [] if columns.keys() & _HORSE else ["horse"], cure)
        return "runners", columns
    return "races", columns


def read_parts(sheet: Sheet, format: Format, hints: Hints) -> list[Part]:
    """The sheet's rows. A table of runners may describe their races too."""
    table, columns = identify(sheet, hints)
    if "course" in columns and "venue" not in columns and _names_venues(sheet, columns["course"]):
        columns["venue"] = columns.pop("course")
    keys = race_keys(sheet, columns, hints.date_order, "Say which with --date-order dmy, mdy or ymd")
    keyed = keys["date"].notna() & keys["race_no"].notna()
    if table in ("dividends", "odds"):
        frames = {table: keys.assign(**_prices(sheet, columns, table)).dropna()}
    else:
        frame = keys.assign(**_described(sheet, columns, table))
        if format is OWN:
            frame = frame.assign(**_extras(sheet, columns, table, hints))
        frames = {table: frame[keyed]}
    if table == "runners":
        frames[table] = _settle_fields(sheet, columns, frames[table])
        if facts := _described(sheet, columns, "races"):
            races = keys.assign(**facts, row=keys.index)[keyed].groupby(RACE_KEY, sort=False, as_index=False)
            frames["races"] = races.first().set_index("row")
    return [_without_repeats(Part(format, name, frame, sheet)) for name, frame in frames.items()]


def _names_venues(sheet: Sheet, header: str) -> bool:
    """'Course' and 'Track' hold Ascot in some tables and TURF - "A" in others."""
    described = sheet.text(header, lambda cell: conditions.rail(cell) or conditions.surface(cell)).dropna()
    return not described.str.fullmatch(r"TURF|AWT|DIRT|[A-C](\+\d)?").any()


def _described(sheet: Sheet, columns: dict[str, str], table: str) -> dict[str, pd.Series]:
    types = COLUMNS[table]
    found: dict[str, pd.Series] = {}
    for name, source, parser in [*((name, name, parser) for name, parser in _PARSERS.items()), *_ASIDES]:
        if name in types and source in columns:
            read = sheet.text if types[name] == TEXT else sheet.numbers
            try:
                values = pd.Series(read(columns[source], parser))
            except GayauError as error:
                cure = (
                    f"Correct it or, if the column is not {source}, use --map '{columns[source]}={IGNORE}'."
                )
                raise GayauError(f"{error}\n{cure}") from None
            found[name] = found[name].fillna(values) if name in found else values
    return found


def _settle_fields(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> pd.DataFrame:
    """Apply the rules that look at a runner's whole row or race."""
    race = runners.groupby(RACE_KEY, sort=False).ngroup()

    def known(name: str) -> pd.Series:
        return runners[name].notna() if name in runners else pd.Series(False, runners.index)

    def anyone(holds: pd.Series) -> pd.Series:
        return holds.groupby(race).transform("any")

    if "position" in runners:
        runners["position"] = runners["position"].where(runners["status"] == FINISHED)
        idle = ~known("status") & ~known("win_odds") & anyone(known("position") & known("win_odds"))
        runners.loc[idle, "status"] = WITHDRAWN[0]
        if "lengths_behind" in runners:
            won = (runners["position"] == 1) & anyone(known("lengths_behind"))
            runners.loc[won & ~known("lengths_behind"), "lengths_behind"] = 0.0
    if "carried_weight" in runners and "jockey" in columns:
        # A result gives the weight that was carried; a card gives it before the apprentice's allowance.
        claims = np.nan_to_num(sheet.numbers(columns["jockey"], names.allowance))[runners.index]
        runners["carried_weight"] -= claims * ~anyone(known("position"))
    if not known("number").any():
        return runners.drop(columns="number", errors="ignore")
    # Reserves, and horses withdrawn before the numbers were given out, have none.
    ran = (known("status") | known("win_odds")) & ~runners.get("status", race).isin(WITHDRAWN)
    lacking = (ran & ~known("number")).reindex(range(len(sheet)), fill_value=False)
    sheet.refuse(lacking.to_numpy(), columns["number"], "is not a horse's number")
    return runners[known("number")]


def _prices(sheet: Sheet, columns: dict[str, str], table: str) -> dict[str, Any]:
    pools = sheet.text(columns["pool"], bets.pool)
    sheet.refuse(sheet.text(columns["pool"]).isna().to_numpy(), columns["pool"], "is not a pool")
    header, (codes, named) = columns["combination"], pools.factorize()
    written, by_pool = sheet.having({header: header}), [pools[codes < 0]]
    for code, pool in enumerate(named):
        read = written.where(codes == code).text(header, partial(bets.combination, pool=pool))
        by_pool.append(read.set_axis(np.flatnonzero(codes == code)))
    combination = pd.concat(by_pool).sort_index()
    priced = combination.notna().to_numpy()
    price = np.full(len(sheet), np.nan)
    if table == "odds":
        price[priced] = sheet.where(priced).numbers(columns["win_odds"], numbers.ODDS)
    else:
        price[priced] = sheet.where(priced).numbers(columns["dividend"], numbers.DIVIDEND)
    return {"pool": pools, "combination": combination, list(COLUMNS[table])[-1]: price}


def _extras(sheet: Sheet, columns: dict[str, str], table: str, hints: Hints) -> dict[str, Any]:
    """The user's own columns, as numbers where they are numbers."""
    ours = {*COLUMNS["races"], *COLUMNS[table], "course"}
    used = {header for name, header in columns.items() if name in ours}
    ignored = {spelling(header) for header, name in hints.mapping.items() if name == IGNORE}
    extras: dict[str, Any] = {}
    for header in sheet.headers:
        if header not in used and spelling(header) not in ignored:
            name = f"{header}_" if header in _TAKEN | ours else header
            try:
                extras[name] = sheet.numbers(header)
            except GayauError:
                extras[name] = sheet.text(header)
    return {name: values for name, values in extras.items() if pd.notna(values).any()}


def _without_repeats(part: Part) -> Part:
    """A row given twice is one row. One file that says two things of one runner is at fault."""
    frame = part.frame
    horse = [name for name in _HORSE if name in frame][:1]
    key = [*RACE_KEY, *horse] if part.table == "runners" else KEYS[part.table]
    if not frame.duplicated(key).any():
        return part
    part = replace(part, frame=frame.drop_duplicates())
    twice = part.frame.assign(layer=part.sheet.files[part.frame.index]).duplicated([*key, "layer"])
    thing = {"races": "race", "runners": "runner"}.get(part.table, "combination")
    part.refuse(
        twice.to_numpy(),
        f"an earlier row gives this {thing} other values. Keep one, or add a venue column if they are two",
    )
    return part
