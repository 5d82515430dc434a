"""Exporting the stored races and recordings, or a simulation, as data frames or CSV files."""

from itertools import chain, islice
from pathlib import Path

import pandas as pd

from gayau.data.history import History
from gayau.data.importing.readers.columns import race_keys
from gayau.data.importing.sheets.files import read_table
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.locating import NO_RACE, find_races
from gayau.data.rules import CIRCUIT_FILE, load_rules, rules_toml
from gayau.data.store import Store
from gayau.data.store.recorded import RecordedRaces
from gayau.data.store.recordings import Recordings
from gayau.data.tables import RACE_KEY, SIMULATED_ID, Tables
from gayau.support.errors import GayauError
from gayau.support.files.disk import atomic_write
from gayau.support.files.output import check_destination, scan_csv, write_csv

_ALWAYS_WRITTEN = ("races", "runners", "dividends")
_RECORDED = ("odds", "pool_sizes")


def recorded_races(history: History, source: Store) -> RecordedRaces:
    """Join the user's recordings to the history that was read from `source`.

    If that is the built-in simulation and there are recordings, they replace it.
    """
    if isinstance(history.recorded, RecordedRaces):
        return history.recorded
    recorded = RecordedRaces(Recordings.of(Store.home()), history)
    if source != Store.home() and len(recorded.race_keys()):
        return recorded.joined_to(History.of(Tables.of()))
    return recorded


def tables_with_recordings(recorded: RecordedRaces) -> Tables:
    """Return the stored tables with every recorded board and pool size appended."""
    frames = dict(recorded.stored_tables())
    for name in _RECORDED:
        days = recorded.rows(name, frames[name], renumbered=True)
        frames[name] = pd.concat([frames[name], *days], ignore_index=True)
    return Tables(**frames)


def destinations(folder: str | Path) -> dict[str, Path]:
    """Return the file for each table, having checked that it can be written."""
    names = (*_ALWAYS_WRITTEN, *_RECORDED, "journal")
    return {name: check_destination(Path(folder) / f"{name}.csv") for name in names}


def export_store(recorded: RecordedRaces, journal: pd.DataFrame, paths: dict[str, Path]) -> dict[Path, int]:
    """Write the stored tables, the recordings and the journal, and return each file's row count."""
    tables = recorded.stored_tables()
    runners = tables.runners.assign(number=_real_numbers(tables.runners, recorded))
    return write_tables(dict(tables) | {"runners": runners, "journal": journal}, paths, recorded)


def write_tables(
    frames: dict[str, pd.DataFrame], paths: dict[str, Path], recorded: RecordedRaces | None = None
) -> dict[Path, int]:
    """Write the frames, followed by any recordings a day at a time, and return each file's row count."""
    _refuse_overwrite(frames, paths, recorded.race_keys() if recorded else None)
    rules = recorded.history.rules if recorded else load_rules()
    rules_file = paths["races"].with_name(CIRCUIT_FILE)
    if rules_file.exists() and load_rules(rules_file) != rules:
        raise GayauError(
            f"{rules_file} holds other rules, which would be lost. Name another folder.", "storage"
        )
    if rules != load_rules():
        with atomic_write(rules_file) as file:
            file.write(rules_toml(rules).encode())
    counts = {}
    for name, frame in frames.items():
        days = filter(
            len, recorded.rows(name, frame, renumbered=False) if recorded and name in _RECORDED else []
        )
        first_day = list(islice(days, 1))
        if len(frame) or first_day or name in _ALWAYS_WRITTEN or paths[name].exists():
            counts[paths[name]] = write_csv(frame, chain(first_day, days), paths[name])
    return counts


def _real_numbers(runners: pd.DataFrame, recorded: RecordedRaces) -> pd.Series:
    """Return the runners' numbers without those that gayau generated, which an import would take as real.

    A race with generated numbers gets the recorded ones if every horse has one, and blanks otherwise.
    """
    history = recorded.history
    race = find_races(runners, history.races)
    known = recorded.numbers.drop_duplicates(["race", "stored"], keep=False).set_index(["race", "stored"])
    real = pd.Series(known["number"].reindex(pd.MultiIndex.from_arrays([race, runners["number"]])).to_numpy())
    real = real.where(real.notna().groupby(race).transform("all"))
    return runners["number"].astype("Int64").mask(history.made_up[race], real)


def _refuse_overwrite(
    frames: dict[str, pd.DataFrame], paths: dict[str, Path], recorded_keys: pd.DataFrame | None
) -> None:
    """Raise unless every existing file holds a simulation or an earlier export of the same real races."""
    is_real = not _is_simulated(frames["runners"]["horse_id"])
    over_simulation = _holds_simulation(paths["runners"])
    for name, frame in frames.items():
        # An empty table is checked too, because a file left in its place would be imported with these races.
        if not paths[name].exists():
            continue
        headers, old_races = _scan(paths[name])
        new_races = pd.concat([frame[RACE_KEY], recorded_keys if name in _RECORDED else None])
        if is_real and old_races is not None and set(headers) <= set(frame.columns):
            found = find_races(old_races, new_races.drop_duplicates())
            if (found != NO_RACE).all():
                continue
        simulated_file = name in _ALWAYS_WRITTEN or (name == "odds" and headers == list(frame))
        if not (over_simulation and simulated_file):
            raise GayauError(
                f"{paths[name]} holds other data, which would be lost. Name another folder.", "storage"
            )


def _is_simulated(horse_ids: pd.Series) -> bool:
    return bool(len(horse_ids) and horse_ids.str.startswith(SIMULATED_ID).all())


def _holds_simulation(runners_file: Path) -> bool:
    if not runners_file.exists():
        return False
    sheet = read_table(runners_file)
    return "horse_id" in sheet.headers and _is_simulated(sheet.text("horse_id"))


def _scan(path: Path) -> tuple[list[str], pd.DataFrame | None]:
    """Return a CSV file's headers and race keys. The keys are None if gayau cannot have written the file."""
    try:
        headers, races = scan_csv(path, RACE_KEY)
    except (OSError, ValueError, KeyError):
        return [], None
    return headers, race_keys(Sheet.of_records(str(path), RACE_KEY, races), {name: name for name in RACE_KEY})
