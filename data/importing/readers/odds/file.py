"""Reading the current odds of a card's races, in any pool, from a table or from typed lines."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.data.clock import same_clock_time
from gayau.data.importing.cells import bets, conditions, names, results
from gayau.data.importing.cells.numbers import RACE_NO
from gayau.data.importing.cells.units import Units
from gayau.data.importing.readers.keys import require
from gayau.data.importing.readers.odds.lines import FORMAT_ADVICE, has_headings, read_typed_odds
from gayau.data.importing.readers.prices import odds_parser
from gayau.data.importing.sheets.encoding import as_utf8
from gayau.data.importing.sheets.files import is_json, is_text, main_sheet, read_content, read_table
from gayau.data.importing.sheets.headers import column_of, recognise
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.locating import find_races
from gayau.data.tables import POOLS, RACE_KEY
from gayau.data.text import name_key
from gayau.support.errors import GayauError

_MAX_TYPED_BYTES, _HEAD_CHARACTERS = 2**20, 1000
_UNTIMED = np.datetime64("NaT", "us")


@dataclass(frozen=True, eq=False)
class OddsFile:
    """The boards and scratchings that an odds file gives."""

    boards: pd.DataFrame
    """Rows of the odds table."""
    scratched: np.ndarray
    """Whether each of the card's runners is scratched."""


def read_odds(
    source: str | Path | pd.DataFrame,
    runners: pd.DataFrame,
    chosen: pd.DataFrame | None = None,
    zone: str | None = None,
) -> OddsFile:
    """Match a file's odds to a card's `runners`. An ambiguous row is taken to be of a `chosen` race."""
    card = _CardIndex.of(runners, chosen)
    sheet = _read_sheet(source, card)
    columns = _recognise_columns(sheet)
    if "date" in columns:
        today = np.isin(sheet.dates(columns["date"]), card.races["date"].to_numpy())
        sheet.refuse(~today & ~today.any(), columns["date"], "is not the card's day", "inconsistent_data")
        sheet = sheet.where(today)

    boards, scratched = [], np.zeros(len(runners), dtype=bool)
    for part, header, pool in _split_by_pool(sheet, columns):
        race, combination = card.locate(part, columns, pool)
        days = card.races["date"].to_numpy()[race]
        read_at = part.times(columns["read_at"], days, None, zone) if "read_at" in columns else _UNTIMED
        odds = part.numbers(header, odds_parser(part, header, Units()))
        rows = card.races.take(race).assign(read_at=read_at, pool=pool, combination=combination, odds=odds)
        repeated = rows.duplicated([*RACE_KEY, "read_at", "combination"]) & ~rows.duplicated()
        part.refuse_row(repeated.to_numpy(), "an earlier row prices this runner too. Keep one of them")
        boards.append(rows.dropna(subset="odds").drop_duplicates())
        if pool == "win":
            withdrawn = part.text(header, results.scratching).notna().to_numpy()
            scratched[
                [card.row[key] for key in zip(race[withdrawn], combination[withdrawn], strict=True)]
            ] = True
    if not (scratched.any() or any(map(len, boards))):
        raise GayauError(f"{sheet.name} has no odds in it.\n{FORMAT_ADVICE}", "no_data")
    return OddsFile(pd.concat(boards, ignore_index=True), scratched)


@dataclass(frozen=True, eq=False)
class _CardIndex:
    """A card's races and runners, indexed for matching rows of odds."""

    races: pd.DataFrame
    chosen: np.ndarray
    """Whether the user chose each race."""
    row: dict[tuple[int, str], int]
    """Each runner's row in the card, by its race and number."""
    horses: dict[str, tuple[int, str]]
    """Each runner's race and number, by the `name_key` of its name."""

    @classmethod
    def of(cls, runners: pd.DataFrame, chosen: pd.DataFrame | None) -> "_CardIndex":
        races = runners[RACE_KEY].drop_duplicates(ignore_index=True)
        keys = list(zip(find_races(runners, races).tolist(), runners["number"].astype("str"), strict=True))
        named = zip(runners["horse"], keys, strict=True)
        return cls(
            races,
            np.isin(races.index, races.index if chosen is None else find_races(chosen, races)),
            {key: row for row, key in enumerate(keys)},
            {name_key(name): key for name, key in named if isinstance(name, str)},
        )

    def locate(self, sheet: Sheet, columns: dict[str, str], pool: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's race and combination, and refuse a row that fits no race or several."""
        fits = np.ones((len(sheet), len(self.races)), dtype=bool)
        if "date" in columns:
            fits &= sheet.dates(columns["date"])[:, None] == self.races["date"].to_numpy()
        if "race_no" in columns:
            given = sheet.numbers(columns["race_no"], RACE_NO)[:, None]
            listed = self.races["race_no"].to_numpy()
            same_time = same_clock_time(given, listed) & ~np.isin(given, listed)
            fits &= np.isnan(given) | (given == listed) | same_time
        if "venue" in columns:
            venue = sheet.text(columns["venue"], conditions.venue).fillna("").to_numpy(object)[:, None]
            card_venues = self.races["venue"].to_numpy(object)
            fits &= (venue == "") | (card_venues == "") | (venue == card_venues)

        combination = np.full(len(sheet), "", dtype=object)
        if header := columns.get("combination") or columns.get("number"):
            combination = sheet.text(header, partial(bets.combination, pool=pool)).fillna("").to_numpy(object)
        if "horse" in columns and POOLS[pool].picks == 1:
            horse_keys = sheet.text(columns["horse"], lambda cell: name_key(names.horse_name(cell) or ""))
            for row, name in enumerate(horse_keys):
                if name in self.horses:
                    horse_race, number = self.horses[name]
                    combination[row] = combination[row] or number
                    fits[row] &= (self.races.index == horse_race) & (combination[row] == number)

        fits &= self.chosen | ~(fits & self.chosen).any(axis=1, keepdims=True)
        sheet.refuse_row(
            fits.sum(axis=1) > 1,
            "this could be in several races. Name its race, or give --race or --venue",
            "ambiguous",
        )
        race = fits.argmax(axis=1)
        known = [
            all((row_race, number) in self.row for number in picks.split("-"))
            for row_race, picks in zip(race.tolist(), combination, strict=True)
        ]
        sheet.refuse_row(~(fits.any(axis=1) & np.array(known, bool)), "the card has no such runner")
        return race, combination


def _read_sheet(source: str | Path | pd.DataFrame, card: _CardIndex) -> Sheet:
    """Read a table. A file that has no header, or has headings between its rows, is read line by line."""
    if isinstance(source, pd.DataFrame):
        return read_table(source)
    name, content = str(source), read_content(source)
    if len(content) > _MAX_TYPED_BYTES or is_json(content) or not is_text(content):
        return main_sheet(name, content)
    text = as_utf8(name, content).decode()
    if any(map(str.isalpha, text[:_HEAD_CHARACTERS])) and not has_headings(text):
        with suppress(GayauError):
            table = main_sheet(name, content)
            if sum(bool(column_of(header) or bets.pool_in_header(header)) for header in table.headers) > 1:
                return table
    return read_typed_odds(name, text, set(card.races["venue"]), card.horses, card.chosen.sum() == 1)


def _recognise_columns(sheet: Sheet) -> dict[str, str]:
    """Return the headers that `recognise` finds, and that of each pool's odds under the pool's name."""
    columns = recognise(sheet.headers)
    pools = {pool: header for header in sheet.headers if (pool := bets.pool_in_header(header))}
    if header := columns.get("preoff_odds") or pools.get("win") or columns.get("win_odds"):
        pools["win"] = header
    if "horse" in columns and sheet.text(columns["horse"]).str.fullmatch(r"[\d.]+").all():
        columns.setdefault("number", columns.pop("horse"))
    require(sheet, columns, [] if columns.keys() & {"horse", "combination"} else ["number"], FORMAT_ADVICE)
    require(sheet, columns, [] if pools else ["win_odds"], FORMAT_ADVICE)
    return columns | pools


def _split_by_pool(sheet: Sheet, columns: dict[str, str]) -> list[tuple[Sheet, str, str]]:
    """Return each pool's rows, the header of their odds and the pool."""
    if "pool" not in columns:
        return [(sheet, columns[pool], pool) for pool in POOLS if pool in columns]
    require(sheet, columns, ["win"], FORMAT_ADVICE)
    pools = sheet.text(columns["pool"], bets.pool)
    sheet.refuse(pools.isna().to_numpy(), columns["pool"], "is not a pool of one race")
    return [(sheet.where((pools == pool).to_numpy()), columns["win"], pool) for pool in pools.unique()]
