"""Reading the current odds of a card's races, in any pool, from a table or from typed lines."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.data.clock import same_clock_time
from gayau.data.importing.cells import BadCell, bets, conditions, names, results
from gayau.data.importing.cells.bets import pool_in_header
from gayau.data.importing.cells.numbers import RACE_NO
from gayau.data.importing.cells.units import Units
from gayau.data.importing.readers.columns import require
from gayau.data.importing.readers.prices import odds_parser
from gayau.data.importing.sheets.files import is_json, is_text, main_sheet, read_content, read_table
from gayau.data.importing.sheets.headers import column_of, recognise
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.locating import find_races
from gayau.data.tables import POOLS, RACE_KEY
from gayau.data.text import name_key, normalise_text
from gayau.support.errors import GayauError

_MAX_TYPED_BYTES, _HEAD_CHARACTERS = 2**20, 1000
_UNTIMED = np.datetime64("NaT", "us")
_FORMAT_ADVICE = (
    "Give one runner a line, as race, number, odds: 1, 7, 4.5. For a scratching write SCR as the odds."
)

_SEP = r"[\s,;|]"
_RACE = re.compile(
    rf"(\D*?){_SEP}*(?:(?:\bRACE|\bR|第) ?(\d+) ?場?|(\d+)R\b|(\d\d?:\d\d)){_SEP}*(.*)", re.IGNORECASE
)
_FIRST_NUMBER = re.compile(rf"(\d+)(?:\.0?)?(?:{_SEP}+|$)(.*)")
_POOL = re.compile(rf"(FIRST ?4|\D+?){_SEP}+(\d.*)", re.IGNORECASE)
_PRICE = re.compile(r"\d[\d.,/-]*|-+|EVS|EVENS", re.IGNORECASE)
_ENDS_AS_A_ROW = re.compile(rf"{_SEP}\d\d?{_SEP}+\d+\.\d+$")
_MIN_GRID_COLUMNS = 5
"""A row of this many whole numbers is too long to be a race, a pair and its price."""


@dataclass(frozen=True, eq=False)
class OddsFile:
    boards: pd.DataFrame
    """Rows of the odds table."""
    scratched: np.ndarray
    """Whether each of the card's runners is scratched."""


def read_odds(
    source: str | Path | pd.DataFrame,
    runners: pd.DataFrame,
    chosen: pd.DataFrame | None = None,
    zone: str | None = None,
    circuit: str | None = None,
) -> OddsFile:
    """Match a file's odds to a card's `runners`. An ambiguous row is taken to be of a `chosen` race."""
    card = _CardIndex(runners, chosen, circuit)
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
            for runner in zip(race[withdrawn], combination[withdrawn], strict=True):
                scratched[card.row[runner]] = True
    if not (scratched.any() or any(map(len, boards))):
        raise GayauError(f"{sheet.name} has no odds in it.\n{_FORMAT_ADVICE}", "no_data")
    return OddsFile(pd.concat(boards, ignore_index=True), scratched)


class _CardIndex:
    """A card's races and runners, indexed for matching rows of odds. A runner's key is (race, number)."""

    def __init__(self, runners: pd.DataFrame, chosen: pd.DataFrame | None, circuit: str | None) -> None:
        self.parse_venue = partial(conditions.venue, circuit=circuit)
        self.races = races = runners[RACE_KEY].drop_duplicates(ignore_index=True)
        self.chosen = np.isin(races.index, races.index if chosen is None else find_races(chosen, races))
        keys = list(zip(find_races(runners, races).tolist(), runners["number"].astype("str"), strict=True))
        self.row = {key: row for row, key in enumerate(keys)}
        named = zip(runners["horse"], keys, strict=True)
        self.horses = {name_key(name): key for name, key in named if isinstance(name, str)}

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
            venue = sheet.text(columns["venue"], self.parse_venue).fillna("").to_numpy(object)[:, None]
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
    text = content.decode()
    if any(map(str.isalpha, text[:_HEAD_CHARACTERS])) and not _has_headings(text):
        with suppress(GayauError):
            table = main_sheet(name, content)
            if sum(bool(column_of(header) or pool_in_header(header)) for header in table.headers) > 1:
                return table
    return _read_typed_odds(name, text, card)


def _recognise_columns(sheet: Sheet) -> dict[str, str]:
    """Return the headers that `recognise` finds, and that of each pool's odds under the pool's name."""
    columns = recognise(sheet.headers)
    pools = {pool: header for header in sheet.headers if (pool := pool_in_header(header))}
    if header := columns.get("preoff_odds") or pools.get("win") or columns.get("win_odds"):
        pools["win"] = header
    if "horse" in columns and sheet.text(columns["horse"]).str.fullmatch(r"[\d.]+").all():
        columns.setdefault("number", columns.pop("horse"))
    require(sheet, columns, [] if columns.keys() & {"horse", "combination"} else ["number"], _FORMAT_ADVICE)
    require(sheet, columns, [] if pools else ["win_odds"], _FORMAT_ADVICE)
    return columns | pools


def _split_by_pool(sheet: Sheet, columns: dict[str, str]) -> list[tuple[Sheet, str, str]]:
    """Return each pool's rows, the header of their odds and the pool."""
    if "pool" not in columns:
        return [(sheet, columns[pool], pool) for pool in POOLS if pool in columns]
    require(sheet, columns, ["win"], _FORMAT_ADVICE)
    pools = sheet.text(columns["pool"], bets.pool)
    sheet.refuse(pools.isna().to_numpy(), columns["pool"], "is not a pool of one race")
    return [(sheet.where((pools == pool).to_numpy()), columns["win"], pool) for pool in pools.unique()]


def _has_headings(text: str) -> bool:
    lines = _lines(text).values()
    races = filter(None, map(_RACE.fullmatch, lines))
    return any(map(pool_in_header, lines)) or any(
        not (found[4] or re.search(r"[,;\t]", found[0]) or found[5][:1].isdigit()) for found in races
    )


def _read_typed_odds(name: str, text: str, card: _CardIndex) -> Sheet:
    """Return one row a price: venue, race, pool, combination, horse and odds, as far as the lines say."""
    lines = _lines(text)
    numbered = any(re.match(rf"\d+{_SEP}+\d+{_SEP}+\S", line) for line in lines.values())
    parser = _LineParser(card, race_known=card.chosen.sum() == 1 and not numbered)
    rows, records = [], []
    for row, line in lines.items():
        try:
            prices = parser.read(line)
        except BadCell:
            raise GayauError(
                f"{name}, row {row}: '{line[:40]}' cannot be read.\n{_FORMAT_ADVICE}", "invalid_cell"
            ) from None
        rows += [row] * len(prices)
        records += prices
    sheet = Sheet.of_records(name, ["venue", "race", "pool", "combination", "horse", "odds"], records)
    return replace(sheet, rows=np.array(rows))


def _lines(text: str) -> dict[int, str]:
    """Return the lines that are neither blank nor comments, by their line number."""
    stripped = (line.replace('"', "").strip(" \t,;|") for line in normalise_text(text).splitlines())
    return {row: line for row, line in enumerate(stripped, 1) if line and line[0] != "#"}


@dataclass
class _LineParser:
    """A parser that applies the race and pool of a heading to the lines below it."""

    card: _CardIndex
    race_known: bool
    venue: str | None = None
    race: str | None = None
    pool: str = "win"
    grid: list[int] = field(default_factory=list)
    """The runners across the top of the current table of pairs, if there is one."""

    def read(self, line: str) -> list[tuple[str | None, ...]]:
        venue, race, pool = self.venue, self.race, self.pool
        race_match = _RACE.fullmatch(line)
        venue_named = race_match and self.card.parse_venue(race_match[1]) in set(self.card.races["venue"])
        # A time after other words is more likely when the page was updated than when a race is run.
        if race_match and (venue_named or not (race_match[1] and race_match[4])):
            venue = race_match[1] if venue_named else venue
            race, line = race_match[2] or race_match[3] or race_match[4], race_match[5]
            if not (_FIRST_NUMBER.fullmatch(line) or _leading_pool(line)):
                self.venue, self.race, self.race_known = venue, race, True
                self.pool, self.grid = pool_in_header(line) or "win", []
                return []
        elif named := pool_in_header(line):
            self.pool, self.grid = named, []
            return []
        elif (first := _FIRST_NUMBER.fullmatch(line)) and not self.race_known:
            if first[2][:1].isdigit() or _leading_pool(first[2]):
                race, line = first.groups()
            elif not self._horse_in(line):
                raise BadCell
        if leading := _leading_pool(line):
            pool, line = leading
        elif self._starts_grid(line):
            return []
        return [(venue, race, *price) for price in self._prices(pool, line)]

    def _prices(self, pool: str, line: str) -> list[tuple[str | None, ...]]:
        picks, horse = POOLS[pool].picks, self._horse_in(line)
        if self.grid and pool == self.pool:
            return self._grid_row(line)
        picked = re.fullmatch(rf"(\d+(?:[\s,;|+>/-]+\d+){{{picks - 1}}})(?:\.0?)?(?:{_SEP}+|$)(.*)", line)
        if not (picked or horse):
            # Titles, headers and notes come along with a pasted page.
            if re.match(r"[^\W\d]{2}", line) and not _ENDS_AS_A_ROW.search(line):
                return []
            raise BadCell
        cells = _cells(picked[2] if picked else line)
        prices = cells[max((at + 1 for at, cell in enumerate(cells) if not _is_price(cell)), default=0) :]
        pools = ["win", "place"] if pool == "win" else [pool]
        if cells and not 0 < len(prices) <= len(pools):
            raise BadCell
        combination = picked[1].replace("|", " ") if picked else None
        quotes = zip(pools, prices or [""], strict=False)
        return [(quoted_pool, combination, horse, price) for quoted_pool, price in quotes]

    def _starts_grid(self, line: str) -> bool:
        cells = re.split(f"{_SEP}+", line)
        if POOLS[self.pool].picks == 2 and len(cells) >= _MIN_GRID_COLUMNS and all(map(str.isdecimal, cells)):
            numbers = list(map(int, cells))
            if not self.grid and numbers == sorted(set(numbers)):
                self.grid = numbers
                return True
        return False

    def _grid_row(self, line: str) -> list[tuple[str | None, ...]]:
        """Parse a runner followed by its odds with every other runner, or with each of a higher number."""
        first, *prices = [cell for cell in re.split(f"{_SEP}+", line) if cell.strip("-")]
        if first.isdecimal():
            others = [number for number in self.grid if number != int(first)]
            higher = [number for number in others if number > int(first)]
            for partners in [others] if POOLS[self.pool].ordered else [higher, others]:
                if len(partners) == len(prices):
                    pairs = zip(partners, prices, strict=True)
                    return [(self.pool, f"{first}-{other}", None, price) for other, price in pairs]
        raise BadCell

    def _horse_in(self, line: str) -> str | None:
        """Return the longest name on the card that the line's first words spell."""
        words = re.split(f"{_SEP}+", line.lstrip("0123456789. \t,;|"))
        names = (name_key("".join(words[:count])) for count in range(min(len(words), 8), 0, -1))
        return next((name for name in names if name in self.card.horses), None)


def _leading_pool(line: str) -> tuple[str, str] | None:
    found = _POOL.fullmatch(line)
    pool = found and pool_in_header(found[1])
    return (pool, found[2]) if found and pool else None


def _cells(text: str) -> list[str]:
    """Split text into cells. A comma separates them, unless it is a decimal mark, as in 3,5."""
    cells: list[str] = []
    for part in re.split(r"[\s;|]+", text):
        cells += [part.strip(",")] if re.fullmatch(r",*\d+,\d+,*", part) else part.split(",")
    return list(filter(None, cells))


def _is_price(cell: str) -> bool:
    return bool(_PRICE.fullmatch(cell) or results.scratching(cell))
