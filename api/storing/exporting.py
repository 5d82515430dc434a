"""Writing the stored races, or simulated ones, as CSV files."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from gayau.api.races import open_races
from gayau.api.storing.inspecting import every_table
from gayau.data.locating import NO_RACE, find_races
from gayau.data.readers.keys import race_keys
from gayau.data.rules import Rules, load_rules, rules_toml
from gayau.data.sheets.files import read_table
from gayau.data.store.circuit import CIRCUIT_FILE
from gayau.data.store.journal import Journal
from gayau.data.tables import RACE_KEY, SIMULATED_ID, Tables
from gayau.support.errors import GayauError
from gayau.support.files.disk import replacing
from gayau.support.files.output import check_destination, write_table

_EXPORTED = ("races", "runners", "dividends", "odds", "pool_sizes", "journal")
_ONLY_IF_ANY = _EXPORTED[3:]


def export(folder: str | Path) -> dict[Path, int]:
    """Write the stored tables, the recordings and the journal as CSV files, and give the rows in each.

    Any circuit but the default one is written beside them, where an import of the folder finds it.
    """
    paths, stored = _paths(folder), open_races(recorded=False)
    history, tables = stored.history, every_table(stored)
    if history.made_up.any():
        # Numbers that gayau made up must not come back as the user's own.
        made_up = history.made_up[find_races(tables.runners, history.races)]
        numbers = tables.runners["number"].astype("Int64").mask(made_up)
        tables = replace(tables, runners=tables.runners.assign(number=numbers))
    return _write(tables, paths, history.rules, Journal.of(stored.store).bets())


def simulate(
    folder: str | Path, races: int | None = None, edge: float | None = None, seed: int = 0
) -> dict[Path, int]:
    """Write simulated tables as CSV files, and give the rows in each. The store is left alone."""
    from gayau.data import simulation

    paths = _paths(folder)
    asked = {name: value for name, value in {"races": races, "edge": edge}.items() if value is not None}
    return _write(simulation.simulate(seed=seed, **asked), paths, load_rules())  # type: ignore[arg-type]


def _paths(folder: str | Path) -> dict[str, Path]:
    return {name: check_destination(Path(folder) / f"{name}.csv") for name in _EXPORTED}


def _write(
    written: Tables, paths: dict[str, Path], rules: Rules, journal: pd.DataFrame | None = None
) -> dict[Path, int]:
    """Only a simulation, or an earlier export of the same real races, is written over."""
    real, replaceable = not _simulated(written.runners["horse_id"]), _holds_a_simulation(paths["runners"])
    frames = dict(written) | ({} if journal is None else {"journal": journal})
    for name, frame in frames.items():
        path = paths[name]
        # Even with nothing to write there: a file left behind would be imported with these races.
        if not path.exists() or (real and _within(path, frame)):
            continue
        if not replaceable or (
            name in _ONLY_IF_ANY and (name != "odds" or read_table(path).headers != list(frame))
        ):
            raise GayauError(f"{path} holds other data, which would be lost. Name another folder.")
    circuit = paths["races"].with_name(CIRCUIT_FILE)
    if circuit.exists() and load_rules(circuit) != rules:
        raise GayauError(f"{circuit} holds other rules, which would be lost. Name another folder.")
    if rules != load_rules():
        with replacing(circuit) as file:
            file.write(rules_toml(rules).encode())
    files = {
        paths[name]: frame
        for name, frame in frames.items()
        if len(frame) or name not in _ONLY_IF_ANY or paths[name].exists()
    }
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
