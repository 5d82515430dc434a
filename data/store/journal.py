"""The journal: tickets that were advised or really placed. Unlike the rest of a store, it cannot be rebuilt.

So it is a file of its own, which no import, undo or migration touches, and no row of it is ever deleted.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

import pandas as pd

from gayau.data.store.generations import Store
from gayau.data.tables import DATE, RACE_KEY, REAL, TEXT, WHOLE
from gayau.support.errors import GayauError
from gayau.support.files.database import Database

PRICES = ["odds", "probability", "market"]
"""What is kept of each combination as it stood when it was advised, under the ledger's names."""

_STANDING, _SUPERSEDED, _REMOVED = "standing", "superseded", "removed"
_TABLES = {
    "tickets": """
        ticket INTEGER PRIMARY KEY, state TEXT NOT NULL, entered_at TEXT NOT NULL,
        date TEXT NOT NULL, race_no INTEGER NOT NULL, venue TEXT NOT NULL,
        pool TEXT NOT NULL, selection TEXT NOT NULL, stake REAL NOT NULL, bets TEXT NOT NULL,
        strategy TEXT, choices TEXT, on_board INTEGER NOT NULL, late INTEGER NOT NULL,
        hindsight INTEGER NOT NULL, price REAL
    """,
}
_INDEXES = ("by_race ON tickets (date, race_no, venue)",)
_TYPES = {
    "ticket": WHOLE,
    "date": DATE,
    "race_no": WHOLE,
    "venue": TEXT,
    "pool": TEXT,
    "selection": TEXT,
    "combination": TEXT,
    "stake": REAL,
    **dict.fromkeys([*PRICES, "price"], REAL),
    "strategy": TEXT,
    "choices": TEXT,
    "hindsight": "bool",
    "entered_at": TEXT,
}

Race = tuple[date, int, str]


@dataclass(frozen=True)
class Ticket:
    race: Race
    pool: str
    selection: str
    bets: dict[str, list[float]]
    """Each combination's stake and then, if it was advised, its `PRICES`."""
    price: float | None = None
    """The odds on show, for a ticket that was added by hand."""

    @property
    def stake(self) -> float:
        return round(sum(stake for stake, *_ in self.bets.values()), 2)


@dataclass(frozen=True)
class Advice:
    """All that one strategy now advises in one race, which may be nothing."""

    race: Race
    tickets: list[Ticket] = field(default_factory=list)
    on_board: bool = True
    """Whether it was worked out from odds."""
    late: bool = False
    """Whether the race is already off."""
    hindsight: bool = False
    """Whether its result is already stored."""


@dataclass(frozen=True)
class Adviser:
    strategy: str
    pools: tuple[str, ...]
    choices: dict[str, Any]
    """The keywords of the backtest that goes with its advice."""

    def speaks_for(self, strategy: str | None, pool: str, choices: str | None) -> bool:
        """Whether its advice takes the place of such a ticket."""
        same_pools = isinstance(choices, str) and json.loads(choices).get("pools") == self.choices.get(
            "pools"
        )
        return strategy == self.strategy and bool(pool in self.pools or same_pools)


@dataclass(frozen=True)
class Journal:
    database: Database

    @classmethod
    def of(cls, store: Store) -> "Journal":
        return cls(Database(store.folder / "journal.sqlite", _TABLES, _INDEXES))

    def bets(self, day: date | None = None) -> pd.DataFrame:
        """The standing tickets, or one day's, with a row for each combination."""
        query = "SELECT * FROM tickets WHERE state = ?1 AND (?2 IS NULL OR date = ?2) ORDER BY ticket"
        rows = [
            ticket | {"combination": combination} | dict(zip(["stake", *PRICES], figures, strict=False))
            for ticket in self.database.read(query, _STANDING, day and day.isoformat()).to_dict("records")
            for combination, figures in json.loads(ticket["bets"]).items()
        ]
        bets = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
        return bets.sort_values(RACE_KEY, kind="stable", ignore_index=True)

    def add(self, ticket: Ticket) -> int:
        """Record a ticket that was placed, and give its number."""
        with self.database.writing() as db:
            return _insert(db, ticket)

    def remove(self, tickets: Iterable[int]) -> None:
        """Strike out all of the tickets, or none."""
        with self.database.writing() as db:
            for ticket in dict.fromkeys(tickets):
                query = "UPDATE tickets SET state = ? WHERE CAST(ticket AS TEXT) = ? AND state = ?"
                if not db.execute(query, (_REMOVED, str(ticket), _STANDING)).rowcount:
                    raise GayauError(
                        f"The journal has no ticket {ticket}. 'gayau journal --list' shows them."
                    )

    def advise(self, adviser: Adviser, advice: Sequence[Advice]) -> list[int | None]:
        """Make the adviser's tickets in each race the ones that it now advises, and give their numbers.

        A ticket has none if it was struck out, or came too late to change what was bet.
        """
        with self.database.writing() as db:
            db.row_factory = sqlite3.Row
            under_way = not all(each.late for each in advice)
            late = [_too_late(db, adviser, each, under_way) for each in advice]
            return [
                number for each in zip(advice, late, strict=True) for number in _advise(db, adviser, *each)
            ]


def _advise(db: sqlite3.Connection, adviser: Adviser, advice: Advice, too_late: bool) -> list[int | None]:
    day, race_no, venue = advice.race
    # One card may name the venue and another not.
    query = "SELECT * FROM tickets WHERE (date, race_no) = (?1, ?2) AND (venue = ?3 OR '' IN (venue, ?3))"
    rows = db.execute(f"{query} AND state != ?4", (day.isoformat(), race_no, venue, _SUPERSEDED)).fetchall()
    own = [row for row in rows if adviser.speaks_for(row["strategy"], row["pool"], row["choices"])]
    # What was advised on odds that have since left the file is what was bet.
    settled = too_late or any(row["on_board"] and not advice.on_board for row in own)
    removed = (row for row in own if row["state"] == _REMOVED)
    struck_out = {(row["pool"], combination) for row in removed for combination in json.loads(row["bets"])}
    standing: dict[tuple[str, str, float], list[int]] = defaultdict(list)
    for row in own:
        if row["state"] == _STANDING:
            standing[row["pool"], row["selection"], row["stake"]].append(row["ticket"])
    numbers = []
    for ticket in advice.tickets:
        same = standing[ticket.pool, ticket.selection, ticket.stake]
        number = same.pop(0) if same else None
        if not settled and (number or any((ticket.pool, bet) not in struck_out for bet in ticket.bets)):
            number = _insert(db, ticket, adviser, advice, number)
        numbers.append(number)
    if not settled:
        dropped = [(_SUPERSEDED, number) for left in standing.values() for number in left]
        db.executemany("UPDATE tickets SET state = ? WHERE ticket = ?", dropped)
    return numbers


def _too_late(db: sqlite3.Connection, adviser: Adviser, advice: Advice, under_way: bool) -> bool:
    """Whether the race has gone off, or its result come in, while the adviser was following the meeting.

    What it had said by then is what was bet, even if that was nothing. A rehearsal on an old card is late
    from the start, and is redrawn as any other.
    """
    query = "SELECT 1 FROM tickets WHERE (date, strategy) = (?, ?) AND (NOT late OR hindsight < ?)"
    asked = advice.race[0].isoformat(), adviser.strategy, bool(advice.hindsight)
    return bool(advice.late and (under_way or db.execute(query, asked).fetchone()))


def _insert(
    db: sqlite3.Connection,
    ticket: Ticket,
    adviser: Adviser | None = None,
    advice: Advice | None = None,
    number: int | None = None,
) -> int:
    """A new ticket or, given its `number`, an old one at the latest prices."""
    day, race_no, venue = ticket.race
    row = {
        "ticket": number,
        "state": _STANDING,
        "entered_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "date": day.isoformat(),
        "race_no": race_no,
        "venue": venue,
        "pool": ticket.pool,
        "selection": ticket.selection,
        "stake": ticket.stake,
        "bets": json.dumps(ticket.bets),
        "strategy": adviser and adviser.strategy,
        "choices": adviser and json.dumps(adviser.choices, sort_keys=True, default=str),
        "on_board": bool(advice and advice.on_board),
        "late": bool(advice and advice.late),
        "hindsight": bool(advice and advice.hindsight),
        "price": ticket.price,
    }
    query = f"REPLACE INTO tickets ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return db.execute(query, list(row.values())).lastrowid or 0
