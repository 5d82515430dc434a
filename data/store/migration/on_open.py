"""The cheap conversions that are applied whenever an older store's files are opened."""

import sqlite3
from contextlib import suppress

import pandas as pd

from gayau.data.history import move_preoff_odds
from gayau.data.tables import COLUMNS, by_race, with_columns
from gayau.support.errors import GayauError
from gayau.support.files.database import Database

_TICKET = """
    state, entered_at, date, race_no, venue, pool, selection, stake, bets, strategy, choices, on_board, late,
    hindsight, price
"""
_SAME_TICKET = " AND ".join(f"new.{name.strip()} IS old.{name.strip()}" for name in _TICKET.split(","))


def upgrade_frames(frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Convert the frames of 0.2.0, which held `preoff_odds` among the runners."""
    starters, withdrawn = (
        with_columns(frames[name], by_race("runners")) for name in ("starters", "withdrawn")
    )
    starters, withdrawn, odds = move_preoff_odds(starters, withdrawn, frames["odds"])
    races = with_columns(frames["races"], COLUMNS["races"])
    return frames | {"races": races, "starters": starters, "withdrawn": withdrawn, "odds": odds}


def adopt_stray_file(database: Database, kind: str) -> None:
    """Copy in the journal or recordings that 0.2.0 wrote under `simulation/` while the store was empty.

    That file is then renamed. Rows that are already present are skipped, so a kill duplicates nothing.
    """
    stray = database.path.parent / "simulation" / database.path.name
    if not stray.exists():
        return
    # A store that cannot be written keeps both files until it can.
    with suppress(GayauError, OSError):
        with database.writing() as db:
            db.execute("ATTACH ? AS stray", (str(stray),))
            _COPY[kind](db)
        stray.rename(stray.with_suffix(".adopted"))


def _copy_recordings(db: sqlite3.Connection) -> None:
    db.execute("INSERT OR IGNORE INTO races SELECT NULL, date, race_no, venue, off_time FROM stray.races")
    for table, values in {"boards": "combinations, odds", "pool_sizes": "size"}.items():
        db.execute(
            f"INSERT OR IGNORE INTO {table} SELECT races.race, pool, read_at, {values}"
            " FROM stray.races theirs JOIN races USING (date, race_no, venue)"
            f" JOIN stray.{table} readings ON readings.race = theirs.race"
        )


def _copy_tickets(db: sqlite3.Connection) -> None:
    """Copy the standing tickets. Those that a strategy advised were rehearsals on simulated races."""
    ((last,),) = db.execute("SELECT ifnull(max(ticket), 0) FROM main.tickets")
    db.execute(
        f"INSERT INTO main.tickets ({_TICKET}) SELECT {_TICKET} FROM stray.tickets old"
        f" WHERE state = 'standing' AND NOT EXISTS (SELECT 1 FROM main.tickets new WHERE {_SAME_TICKET})"
        " ORDER BY ticket"
    )
    db.execute(
        "INSERT INTO main.details (ticket, simulated)"
        " SELECT ticket, TRUE FROM main.tickets WHERE ticket > ? AND strategy IS NOT NULL",
        (last,),
    )


_COPY = {"recordings": _copy_recordings, "journal": _copy_tickets}
