"""Inspecting, exporting and managing the stored races."""

from pathlib import Path

from gayau.data import exporting
from gayau.data.store import Store, homes, managing
from gayau.data.store.journal import Journal, as_bets
from gayau.data.store.managing import Change, StoreSummary
from gayau.data.store.recorded import RecordedRaces
from gayau.data.summary import DataCheck, Info, check_history, describe_history
from gayau.data.tables import Tables
from gayau.research.stored_races import open_races
from gayau.support.arguments import Day, as_day
from gayau.support.messages import say


def info() -> Info:
    """Return the store's circuit and period, and its counts of races, runners, dividends and odds."""
    return describe_history(open_races().history)


def check() -> DataCheck:
    """Return `info()`, each season's coverage of every column and pool, and the faults found in the races."""
    return check_history(open_races().history)


def tables() -> Tables:
    """Return the races, runners, dividends, odds and pool sizes as data frames, recordings included."""
    return exporting.tables_with_recordings(_recorded_races())


def export(folder: str | Path) -> dict[Path, int]:
    """Write the stored tables, the recordings and the journal as CSV files, and return each file's row count.

    Any rules but the default ones are written beside them, where an import of the folder finds them.

    Args:
        folder: Where to write. Only a simulation or an earlier export of the same races is overwritten.
    """
    paths, recorded = exporting.destinations(folder), _recorded_races()
    tickets, damaged = Journal.of(Store.home()).standing()
    if damaged:
        say(f"The journal's damaged tickets are left out: {', '.join(map(str, damaged))}.")
    return exporting.export_store(recorded, as_bets(tickets), paths)


def simulate(
    folder: str | Path, races: int | None = None, edge: float | None = None, seed: int = 0
) -> dict[Path, int]:
    """Write simulated tables as CSV files, and return each file's row count. The store is not changed.

    Args:
        folder: Where to write. Only an earlier simulation is overwritten.
        races: The number of races. The default is 3,200.
        edge: The size of the edge that the crowd misses, from 0 (none) to 5. The default is 1.
        seed: The random seed.
    """
    from gayau.data import simulation

    paths = exporting.destinations(folder)
    races = simulation.DEFAULT_RACES if races is None else races
    edge = simulation.DEFAULT_EDGE if edge is None else edge
    return exporting.write_tables(dict(simulation.simulate(races, edge, seed)), paths)


def remove(start: Day = None, end: Day = None, venue: str | None = None) -> Change:
    """Remove races with their runners, dividends and boards, and return the race counts before and after.

    Args:
        start: The first day to remove.
        end: The last day to remove.
        venue: Remove only this venue's races. At least one of the three arguments is required.
    """
    return managing.remove_races(as_day(start), as_day(end), venue)


def undo() -> Change:
    """Undo the store's last import, fetch or removal, and return the race counts before and after."""
    return managing.undo_last_change()


def stores() -> list[StoreSummary]:
    """Return a summary of each store in `GAYAU_HOME`, the default one first."""
    return [managing.summarise_store(name) for name in homes.store_names()]


def use_store(name: str) -> str:
    """Use another store for the rest of this process, and return the name of the previous one.

    Args:
        name: The store's name, or `default`. The first import creates a store.
    """
    return homes.select_store(name)


def _recorded_races() -> RecordedRaces:
    stored = open_races()
    return exporting.recorded_races(stored.history, stored.store)
