"""The options that say how to read tables: `--map`, the order of dates, the encoding and the units."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from gayau.data.importing.cells import BadCell, dates
from gayau.data.importing.cells.bets import pool_in_header, pool_named
from gayau.data.importing.cells.dates import DATE_ORDERS, DateOrder
from gayau.data.importing.cells.units import Units
from gayau.data.importing.readers.formats import Format
from gayau.data.importing.sheets.encoding import codec
from gayau.data.importing.sheets.headers import NAMES
from gayau.data.rules import MultiRaceRules, Rules
from gayau.data.text import name_key
from gayau.support.errors import GayauError, unknown

IGNORE = "ignore"
AT = "@"
"""Separates a board's pool from its time in a column's name: win@12:00, place@10m."""


@dataclass(frozen=True)
class Hints:
    """How to read the tables of one import."""

    mapping: dict[str, str] = field(default_factory=dict)
    """The column or board that each header of `--map` holds, or `IGNORE`."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    units: Units = field(default_factory=Units)
    time_zone: str | None = None
    """The circuit's time zone, to which a time that names its own zone is converted."""
    circuit: str | None = None
    """The built-in circuit whose spellings apply to the cells."""
    multi_race: dict[str, MultiRaceRules] = field(default_factory=dict)
    """The circuit's pools over several races that have dividends."""
    card: bool = False
    """True if the tables are a race card, whose results are not used."""
    has_24_hour_offs: bool = False
    formats: tuple[Format, ...] = ()
    """The published formats to try, in order."""

    @classmethod
    def of(
        cls,
        mapping: dict[str, str] | None,
        date_order: str | None,
        encoding: str | None = None,
        units: Units | None = None,
    ) -> "Hints":
        order = date_order and date_order.lower()
        if order and order not in DATE_ORDERS:
            raise unknown("date order", order, DATE_ORDERS)
        resolved = dict(_resolve_mapping(header, name) for header, name in (mapping or {}).items())
        return cls(resolved, order or None, encoding and codec(encoding), units or Units())  # type: ignore[arg-type]

    def with_rules(self, rules: Rules) -> "Hints":
        """Return the hints with the time zone, spellings and pools of a circuit."""
        pools = {name: pool for name, pool in rules.multi_race.items() if not pool.parlay_of}
        return replace(self, time_zone=rules.time_zone, circuit=rules.name, multi_race=pools)

    def mapped_to(self, header: str) -> str | None:
        """Return what `--map` says that the header stands for, or None."""
        names = (name for mapped, name in self.mapping.items() if name_key(mapped) == name_key(header))
        return next(names, None)

    def check_mapped_headers(self, headers: set[str]) -> None:
        known = set(map(name_key, headers))
        for header in self.mapping:
            if name_key(header) not in known:
                raise GayauError(
                    f"--map names the header '{header}', which none of these tables has.", "unknown_name"
                )


def board_name(text: str) -> str:
    """Return a board's column name: 'win@12:00' for 'Win Odds @ 12:00', and 'place@' for 'place'."""
    header, _, time = (part.strip() for part in text.partition(AT))
    pool = pool_in_header(header, default="win")
    timed = not time or dates.minutes_before(time) is not None or _is_time_of_day(time)
    if not (pool and timed):
        raise BadCell("is not a board, such as win@12:00, place@10m or quinella")
    return f"{pool}{AT}{time}"


def _is_time_of_day(text: str) -> bool:
    try:
        return ":" in text and isinstance(dates.parse_time(text), timedelta)
    except BadCell:
        return False


def _resolve_mapping(header: str, name: str) -> tuple[str, str]:
    """Return a header and the column that it stands for, whichever way round they were given."""
    names = {name_key(column): column for column in [*NAMES, IGNORE]}
    if name_key(name) in names and AT not in name:
        return header, names[name_key(name)]
    if AT in name or (pool_named(name) and (name.islower() or name_key(header) not in names)):
        try:
            return header, board_name(name)
        except BadCell as error:
            raise GayauError(f"In --map, '{name}' {error}.") from None
    if name_key(header) in names:
        return name, names[name_key(header)]
    raise unknown("column", name, names.values())
