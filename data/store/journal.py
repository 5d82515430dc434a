"""The journal: tickets that were advised or really placed. Unlike the rest of a store, it cannot be rebuilt.

So it is a file of its own, which no import or undo touches. No ticket is ever deleted, and a new format
only adds tables.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

import msgspec
import pandas as pd

from gayau.data.horses import Horse
from gayau.data.store.generations import Store
from gayau.data.tables import DATE, POOLS, RACE_KEY, REAL, TEXT, WHOLE
from gayau.support.errors import GayauError
from gayau.support.files.database import Database

PRICES = ["odds", "probability", "market"]
"""The figures that are stored for each combination as it was advised, under the ledger's names."""

State = Literal["standing", "superseded", "removed"]
Horses = Mapping[int, Horse]
"""A race's card: the horse that carries each number."""

_TABLES = {
    "tickets": """
        ticket INTEGER PRIMARY KEY, state TEXT NOT NULL, entered_at TEXT NOT NULL,
        date TEXT NOT NULL, race_no INTEGER NOT NULL, venue TEXT NOT NULL,
        pool TEXT NOT NULL, selection TEXT NOT NULL, stake REAL NOT NULL, bets TEXT NOT NULL,
        strategy TEXT, choices TEXT, on_board INTEGER NOT NULL, late INTEGER NOT NULL,
        hindsight INTEGER NOT NULL, price REAL
    """,
    # A ticket of format 2 has no row here.
    "details": """
        ticket INTEGER PRIMARY KEY, card INTEGER, off_time TEXT, cut_off TEXT, frozen INTEGER,
        addition INTEGER, simulated INTEGER
    """,
    "cards": "card INTEGER PRIMARY KEY, horses TEXT UNIQUE",
    # Each race that a strategy has advised on, even if only to pass.
    "advice": """
        date TEXT, race_no INTEGER, venue TEXT, strategy TEXT, timing INTEGER, simulated INTEGER,
        card INTEGER, off_time TEXT, UNIQUE (date, race_no, venue, strategy, timing, simulated)
    """,
}
_INDEXES = ("by_race ON tickets (date, race_no, venue)",)
_SELECT_TICKETS = "SELECT * FROM tickets LEFT JOIN details USING (ticket) LEFT JOIN cards USING (card)"
# One card may name the venue and another not.
_MATCHES_RACE = "(date, race_no) = (?1, ?2) AND (venue = ?3 OR '' IN (venue, ?3))"
_BET_TYPES = {
    "ticket": WHOLE,
    "date": DATE,
    "race_no": WHOLE,
    "venue": TEXT,
    "pool": TEXT,
    "legs": TEXT,
    "selection": TEXT,
    "combination": TEXT,
    "stake": REAL,
    **dict.fromkeys([*PRICES, "price"], REAL),
    "strategy": TEXT,
    "choices": TEXT,
    "hindsight": "bool",
    "entered_at": TEXT,
    "horses": TEXT,
}
_NUMBERS = r"\d{1,9}(-\d{1,9})*"
_LEG = rf"(\w+ )?{_NUMBERS}"
_Combination = Annotated[str, msgspec.Meta(pattern=rf"^((\w+:)?{_NUMBERS}|[^@]+@{_LEG}(/{_LEG})*)$")]
_Bets = Annotated[dict[_Combination, list[float]], msgspec.Meta(min_length=1)]


class Race(NamedTuple):
    date: date
    race_no: int
    venue: str


class Timing(IntEnum):
    """When advice was given. Anything but `IN_TIME` is hindsight."""

    IN_TIME = 0
    AFTER_OFF = 1
    AFTER_RESULT = 2


@dataclass(frozen=True)
class Ticket:
    """A ticket as the journal stores it, whether a strategy advised it or the user added it."""

    race: Race
    pool: str
    """Its pool, or two joined by +."""
    selection: str
    bets: dict[str, list[float]]
    """The stake and then, if it was advised, the `PRICES` of each combination, under its `bet_key`."""
    price: float | None = None
    """The odds on show, for a ticket that was added by hand."""
    horses: Horses = field(default_factory=dict)
    """The race's runners, as far as they were known."""
    strategy: str | None = None
    """The strategy that advised it, or None for a ticket that was added by hand."""
    choices: str | None = None
    """The keywords of the backtest that goes with its advice, as JSON."""
    on_board: bool = False
    """Whether it was decided on odds, and not on the card alone."""
    timing: Timing = Timing.IN_TIME
    off_time: datetime | None = None
    """The off time that was announced when the ticket was advised, if it was advised in time."""
    cut_off: datetime | None = None
    """The cut-off of `--at`, if the ticket was advised shortly before it."""
    frozen: bool = False
    """Whether it is taken to have been placed, and so never changes."""
    addition: bool = False
    """Whether it came after tickets that were already frozen."""
    simulated: bool = False
    """Whether it was advised on a simulated race."""
    state: State = "standing"
    number: int | None = None
    entered_at: str | None = None

    @property
    def pools(self) -> list[str]:
        return self.pool.split("+")

    @property
    def spans_races(self) -> bool:
        """Whether it is a ticket over several races, of which `race` is the first."""
        return self.pools[0] not in POOLS

    @property
    def combinations(self) -> list[tuple[str, str]]:
        """The pool and the combination of each of the `bets`, the latter after any legs, as in `4/5@7/8`."""
        parts, first = (key.rpartition(":") for key in self.bets), self.pools[0]
        return [(pool or first, combination) for pool, _, combination in parts]

    def bet_key(self, pool: str, combination: str, legs: str | None = None) -> str:
        """Return the key of a bet: its combination, after any legs or the name of a second pool."""
        if self.spans_races:
            return f"{legs}@{combination}"
        return combination if pool == self.pools[0] else f"{pool}:{combination}"

    def part_in(self, pool: str) -> "Ticket":
        """Return a new ticket that holds this one's bets in one of its pools."""
        pairs = zip(self.combinations, self.bets.values(), strict=True)
        bets = {combination: figures for (own, combination), figures in pairs if own == pool}
        return replace(self, pool=pool, bets=bets, number=None)

    @property
    def stake(self) -> float:
        return round(sum(stake for stake, *_ in self.bets.values()), 2)


@dataclass(frozen=True)
class Advice:
    """All that one strategy now advises in one race, which may be nothing. Frozen tickets are part of it."""

    race: Race
    tickets: list[Ticket]
    horses: Horses
    """The race's runners, including any that are scratched."""
    on_board: bool
    """Whether it was decided on odds, and not on the card alone."""
    timing: Timing
    off_time: datetime | None = None


class _Choices(msgspec.Struct):
    """The schema of the part of a ticket's `choices` that decides how it is paid."""

    pools: list[str] | None = None
    rules: str | None = None
    rebate: bool = False
    commission: Annotated[float, msgspec.Meta(ge=0, lt=1)] | None = None


@dataclass(frozen=True)
class Journal:
    store: Store
    database: Database

    @classmethod
    def of(cls, store: Store) -> "Journal":
        """Return a store's journal. Pass the user's own store, and never the built-in simulation's."""
        return cls(store, store.database("journal", _TABLES, _INDEXES))

    def standing(self, day: date | None = None) -> tuple[list[Ticket], list[int]]:
        """Return the standing tickets, or one day's, and the numbers of those whose rows are damaged."""
        query = (
            f"{_SELECT_TICKETS} WHERE state NOT IN ('superseded', 'removed') AND (?1 IS NULL OR date = ?1)"
        )
        rows = self.database.rows(f"{query} ORDER BY ticket", day and day.isoformat())
        decoded = {row["ticket"]: self._decode(row) for row in rows}
        damaged = [number for number, ticket in decoded.items() if ticket is None]
        return list(filter(None, decoded.values())), damaged

    def cards(self, day: date) -> dict[Race, Horses]:
        """Return the card of each of the day's real races as it was last advised on."""
        query = "SELECT * FROM advice JOIN cards USING (card) WHERE date = ? AND NOT simulated"
        rows = self.database.rows(f"{query} AND typeof(race_no) = 'integer' ORDER BY advice.rowid", str(day))
        return {Race(day, row["race_no"], row["venue"]): _decode_horses(row["horses"]) for row in rows}

    def off_times(self, day: date) -> pd.DataFrame:
        """Return the key and the `off_time` of each of the day's races, as it was last advised on."""
        query = "SELECT date, race_no, venue, off_time FROM advice WHERE date = ? AND off_time IS NOT NULL"
        rows = self.database.read(f"{query} ORDER BY rowid", day.isoformat())
        rows = rows.assign(
            date=pd.Timestamp(day),
            race_no=pd.to_numeric(rows["race_no"], errors="coerce"),
            off_time=pd.to_datetime(rows["off_time"], format="ISO8601", errors="coerce"),
        )
        return rows.dropna().drop_duplicates(RACE_KEY, keep="last")

    @contextmanager
    def editing(self) -> Iterator["Transaction"]:
        """Open a transaction, whose changes are atomic."""
        with self.database.writing() as db:
            db.row_factory = sqlite3.Row
            yield Transaction(self, db)

    def add(self, ticket: Ticket) -> int:
        """Record a ticket that was placed, and return its number."""
        with self.editing() as transaction:
            return transaction.save(ticket)

    def remove(self, numbers: Iterable[int]) -> None:
        """Strike out all of the tickets, or none."""
        with self.editing() as transaction:
            for number in dict.fromkeys(numbers):
                if not transaction.retire(number, "removed"):
                    message = f"The journal has no ticket {number}. 'gayau journal --list' shows them."
                    raise GayauError(message, "not_found")

    def _decode(self, row: sqlite3.Row) -> Ticket | None:
        """Return the row's ticket, or None if the row is damaged."""
        try:
            race = msgspec.convert([row[name] for name in RACE_KEY], Race)
            ticket = Ticket(
                race=race,
                pool=row["pool"],
                selection=msgspec.convert(row["selection"], str),
                bets=msgspec.convert(json.loads(row["bets"]), _Bets),
                price=msgspec.convert(row["price"], float | None),
                horses=_decode_horses(row["horses"]),
                strategy=msgspec.convert(row["strategy"], str | None),
                choices=row["choices"],
                timing=self._timing(row, race.date),
                off_time=msgspec.convert(row["off_time"], datetime | None),
                cut_off=msgspec.convert(row["cut_off"], datetime | None),
                state=row["state"],
                number=row["ticket"],
                entered_at=msgspec.convert(row["entered_at"], str),
                **{name: bool(row[name]) for name in ("on_board", "frozen", "addition", "simulated")},
            )
            _validate_choices(ticket.choices or "{}")
            total = ticket.stake
            valid = (
                ticket.state in get_args(State)
                and {pool for pool, _ in ticket.combinations} == set(ticket.pools)
                and all(_fits(pool, bet) for pool, bet in ticket.combinations)
                and all(0 <= stake <= total < float("inf") for stake, *_ in ticket.bets.values())
            )
        except (ValueError, TypeError, KeyError, msgspec.MsgspecError):
            return None
        return ticket if valid else None

    def _timing(self, row: sqlite3.Row, day: date) -> Timing:
        if row["hindsight"]:
            return Timing.AFTER_RESULT
        late = row["late"]
        if row["strategy"] is not None and row["frozen"] is None:
            # Format 2 took a past day's race to be in time if its card had no off time.
            late = late or datetime.fromisoformat(row["entered_at"]).astimezone(self._zone).date() > day
        return Timing.AFTER_OFF if late else Timing.IN_TIME

    @cached_property
    def _zone(self) -> ZoneInfo:
        return ZoneInfo(self.store.rules().time_zone)


@dataclass(frozen=True)
class Transaction:
    """Reads and writes the journal while holding its write lock."""

    journal: Journal
    db: sqlite3.Connection

    def tickets(self, race: Race) -> list[Ticket]:
        """Return the race's standing and struck-out tickets, leaving out damaged rows."""
        query = f"{_SELECT_TICKETS} WHERE {_MATCHES_RACE} AND state != 'superseded' ORDER BY ticket"
        return list(filter(None, map(self.journal._decode, self.db.execute(query, _key(race)))))

    def advisers(self, race: Race, simulated: bool) -> set[tuple[str, int]]:
        """Return each strategy that has advised on the race, with the timing of its advice."""
        query = f"SELECT strategy, timing FROM advice WHERE {_MATCHES_RACE} AND simulated = ?4"
        return {(strategy, timing) for strategy, timing in self.db.execute(query, (*_key(race), simulated))}

    def note_advice(self, advice: Advice, strategy: str, simulated: bool) -> None:
        """Record that a strategy advised on a race, even if it advised no bet."""
        seen = self._card_id(advice.horses), _isoformat(advice.off_time)
        row = *_key(advice.race), strategy, advice.timing, simulated, *seen
        self.db.execute("REPLACE INTO advice VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def save(self, ticket: Ticket) -> int:
        """Write a new ticket or, if it has a number, overwrite that one. Return the number."""
        row = {
            "ticket": ticket.number,
            "entered_at": ticket.entered_at or datetime.now(UTC).isoformat(timespec="seconds"),
            **dict(zip(RACE_KEY, _key(ticket.race), strict=True)),
            "bets": json.dumps(ticket.bets),
            "late": ticket.timing >= Timing.AFTER_OFF,
            "hindsight": ticket.timing == Timing.AFTER_RESULT,
        }
        for name in ("state", "pool", "selection", "stake", "strategy", "choices", "on_board", "price"):
            row[name] = getattr(ticket, name)
        query = f"REPLACE INTO tickets ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        number = self.db.execute(query, list(row.values())).lastrowid or 0
        times = _isoformat(ticket.off_time), _isoformat(ticket.cut_off)
        flags = ticket.frozen, ticket.addition, ticket.simulated
        details = number, self._card_id(ticket.horses), *times, *flags
        self.db.execute("REPLACE INTO details VALUES (?, ?, ?, ?, ?, ?, ?)", details)
        return number

    def retire(self, number: int | None, state: State) -> bool:
        """Supersede or remove a standing ticket. Return whether there was one."""
        query = "UPDATE tickets SET state = ? WHERE CAST(ticket AS TEXT) = ?"
        standing = "state NOT IN ('superseded', 'removed')"
        return bool(self.db.execute(f"{query} AND {standing}", (state, str(number))).rowcount)

    def _card_id(self, horses: Horses) -> int:
        """Return the id of the card with these horses, inserting it if it is new."""
        text = msgspec.json.encode(dict(sorted(horses.items()))).decode()
        self.db.execute("INSERT OR IGNORE INTO cards VALUES (NULL, ?)", (text,))
        return self.db.execute("SELECT card FROM cards WHERE horses = ?", (text,)).fetchone()[0]


def as_bets(tickets: Iterable[Ticket]) -> pd.DataFrame:
    """Return the tickets in race order, with a row for each combination."""
    rows: list[dict[str, Any]] = []
    for ticket in tickets:
        shared = dict(zip(RACE_KEY, ticket.race, strict=True)) | {
            name: getattr(ticket, name)
            for name in ("selection", "price", "strategy", "choices", "entered_at")
        }
        shared |= {"ticket": ticket.number, "hindsight": ticket.timing != Timing.IN_TIME}
        card = {} if ticket.spans_races or POOLS[ticket.pools[0]].by_bracket else ticket.horses
        for (pool, key), figures in zip(ticket.combinations, ticket.bets.values(), strict=True):
            legs, _, combination = key.rpartition("@")
            named = [card.get(int(number)) for number in combination.split("-")] if card else []
            horses = " / ".join(horse.horse for horse in named if horse and horse.horse) or None
            priced = dict(zip(["stake", *PRICES], figures, strict=False))
            rows.append(
                shared
                | priced
                | {"pool": pool, "legs": legs or None, "combination": combination, "horses": horses}
            )
    bets = pd.DataFrame(rows, columns=list(_BET_TYPES)).astype(_BET_TYPES)
    return bets.sort_values(RACE_KEY, kind="stable", ignore_index=True)


def _fits(pool: str, key: str) -> bool:
    """Return whether a bet has the picks of its single-race pool, or else a part for each of its legs."""
    legs, _, combination = key.rpartition("@")
    if legs:
        return pool not in POOLS and legs.count("/") == combination.count("/")
    return len(combination.split("-")) == POOLS[pool].picks


def _key(race: Race) -> tuple[str, int, str]:
    day, race_no, venue = race
    return day.isoformat(), race_no, venue


def _isoformat(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


@lru_cache(maxsize=64)
def _validate_choices(text: str) -> None:
    msgspec.convert(json.loads(text), _Choices)


@lru_cache(maxsize=64)
def _decode_horses(text: str | None) -> Horses:
    """Decode a card, once for all of its race's tickets. A damaged card names no horses."""
    try:
        return msgspec.json.decode(text or "{}", type=dict[int, Horse])
    except (TypeError, msgspec.MsgspecError):
        return {}
