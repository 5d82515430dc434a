"""Parsing odds that were typed or pasted from a page: one price, or one runner's prices, a line."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from gayau.data.importing.cells import BadCell, conditions, results
from gayau.data.importing.cells.bets import pool_in_header
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import POOLS
from gayau.data.text import name_key, normalise_text
from gayau.support.errors import GayauError

FORMAT_ADVICE = (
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


def has_headings(text: str) -> bool:
    """Return whether some line names a race or a pool, and gives no price."""
    lines = _lines(text).values()
    race_match = filter(None, map(_RACE.fullmatch, lines))
    return any(map(pool_in_header, lines)) or any(
        not (found[4] or re.search(r"[,;\t]", found[0]) or found[5][:1].isdigit()) for found in race_match
    )


def read_typed_odds(
    name: str, text: str, venues: Collection[str], horses: Collection[str], single_race: bool
) -> Sheet:
    """Return one row a price: venue, race, pool, combination, horse and odds, as far as the lines say.

    `horses` holds the `name_key` of each horse on the card. With a `single_race`, lines need not name it.
    """
    lines = _lines(text)
    numbered = any(re.match(rf"\d+{_SEP}+\d+{_SEP}+\S", line) for line in lines.values())
    parser, rows, records = _LineParser(venues, horses, single_race and not numbered), [], []
    for row, line in lines.items():
        try:
            prices = parser.read(line)
        except BadCell:
            raise GayauError(
                f"{name}, row {row}: '{line[:40]}' cannot be read.\n{FORMAT_ADVICE}", "invalid_cell"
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

    venues: Collection[str]
    horses: Collection[str]
    race_known: bool
    venue: str | None = None
    race: str | None = None
    pool: str = "win"
    grid: list[int] = field(default_factory=list)
    """The runners across the top of the current table of pairs, if there is one."""

    def read(self, line: str) -> list[tuple[str | None, ...]]:
        """Return the prices on a line, or raise `BadCell`."""
        venue, race, pool = self.venue, self.race, self.pool
        race_match = _RACE.fullmatch(line)
        venue_named = race_match and conditions.venue(race_match[1]) in self.venues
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
        return [
            (price_pool, combination, horse, price)
            for price_pool, price in zip(pools, prices or [""], strict=False)
        ]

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
        return next((name for name in names if name in self.horses), None)


def _leading_pool(line: str) -> tuple[str, str] | None:
    """Return the pool that a row starts with and the rest of the row, or None."""
    found = _POOL.fullmatch(line)
    pool = found and pool_in_header(found[1])
    return (pool, found[2]) if found and pool else None


def _cells(text: str) -> list[str]:
    """Split text into cells. A comma separates them, unless it is a decimal mark, as in 3,5."""
    parts = (part.strip(",") for part in re.split(r"[\s;|]+", text))
    cells = (
        cell for part in parts for cell in ([part] if re.fullmatch(r"\d+,\d+", part) else part.split(","))
    )
    return list(filter(None, cells))


def _is_price(cell: str) -> bool:
    return bool(_PRICE.fullmatch(cell) or results.scratching(cell))
