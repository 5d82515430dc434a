"""Writing the stored races, or simulated ones, as CSV files."""

from pathlib import Path

import pandas as pd

from gayau.api.races import open_store
from gayau.api.storing.inspecting import tables
from gayau.data.readers.keys import NO_RACE, find_races, race_keys
from gayau.data.sheets.files import read_table
from gayau.data.store.journal import Journal
from gayau.data.tables import RACE_KEY, SIMULATED_ID, Tables
from gayau.support.errors import GayauError
from gayau.support.output import check_destination, write_table

_EXPORTED = ("races", "runners", "dividends", "odds", "pool_sizes", "journal")
_ONLY_IF_ANY = _EXPORTED[3:]


def export(folder: str | Path) -> dict[Path, int]:
    """Write the stored tables, the recordings and the journal as CSV files, and give the rows in each."""
    paths = _paths(folder)
    return _write(tables(), paths, Journal.of(open_store()).bets())


def simulate(
    folder: str | Path, races: int | None = None, edge: float | None = None, seed: int = 0
) -> dict[Path, int]:
    """Write simulated tables as CSV files, and give the rows in each. The store is left alone."""
    from gayau.data import simulation

    paths = _paths(folder)
    asked = {name: value for name, value in {"races": races, "edge": edge}.items() if value is not None}
    return _write(simulation.simulate(seed=seed, **asked), paths)  # type: ignore[arg-type]


def _paths(folder: str | Path) -> dict[str, Path]:
    return {name: check_destination(Path(folder) / f"{name}.csv") for name in _EXPORTED}


def _write(written: Tables, paths: dict[str, Path], journal: pd.DataFrame | None = None) -> dict[Path, int]:
    """Only a simulation, or an earlier export of the same real races, is written over."""
    real, replaceable = not _simulated(written.runners["horse_id"]), _holds_a_simulation(paths["runners"])
    frames = dict(written) | ({} if journal is None else {"journal": journal})
    for name, frame in frames.items():
        path = paths[name]
        # Even with nothing to write there: a file left behind would be imported with these races.
        if (
            path.exists()
            and not (replaceable and name not in _ONLY_IF_ANY)
            and not (real and _within(path, frame))
        ):
            raise GayauError(f"{path} holds other data, which would be lost. Name another folder.")
    files = {paths[name]: frame for name, frame in frames.items() if len(frame) or name not in _ONLY_IF_ANY}
    for path, frame in files.items():
        write_table(frame, path)
    return {path: len(frame) for path, frame in files.items()}


def _simulated(horses: pd.Series) -> bool:
    return bool(len(horses) and horses.str.startswith(SIMULATED_ID).all())


def _holds_a_simulation(runners: Path) -> bool:
    if not runners.exists():
        return False
    sheet = read_table(runners)
    return "horse_id" in sheet.headers and _simulated(sheet.text("horse_id"))


def _within(path: Path, frame: pd.DataFrame) -> bool:
    """Whether the file has no column and no race that the frame lacks."""
    sheet = read_table(path)
    if not {*RACE_KEY} <= {*sheet.headers} <= {*frame.columns}:
        return False
    keys = race_keys(sheet, {name: name for name in RACE_KEY})
    return bool((find_races(keys, frame[RACE_KEY].drop_duplicates()) != NO_RACE).all())
