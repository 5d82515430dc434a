"""Writing the stored races, or simulated ones, as CSV files."""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from gayau.api.storing.inspecting import stored_and_recorded
from gayau.data.importing.readers.keys import race_keys
from gayau.data.importing.sheets.files import read_table
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.locating import NO_RACE, find_races
from gayau.data.rules import CIRCUIT_FILE, Rules, load_rules, rules_toml
from gayau.data.store import Store
from gayau.data.store.journal import Journal, as_bets
from gayau.data.store.recorded import RECORDED_TABLES, RecordedRaces
from gayau.data.tables import RACE_KEY, SIMULATED_ID, Tables
from gayau.support.errors import GayauError
from gayau.support.files.disk import replacing
from gayau.support.files.output import check_destination, scan_csv, write_csv
from gayau.support.progress import say

_EXPORTED = ("races", "runners", "dividends", "odds", "pool_sizes", "journal")
_ONLY_IF_ANY = _EXPORTED[3:]


def export(folder: str | Path) -> dict[Path, int]:
    """Write the stored tables, the recordings and the journal as CSV files, and give the rows in each.

    Any circuit but the default one is written beside them, where an import of the folder finds it.
    """
    paths, (tables, recorded) = _paths(folder), stored_and_recorded()
    tables = replace(tables, runners=tables.runners.assign(number=_real_numbers(tables.runners, recorded)))
    tickets, damaged = Journal.of(Store.home()).standing()
    if damaged:
        say(f"The journal's damaged tickets are left out: {', '.join(map(str, damaged))}.")
    return _write(tables, paths, recorded.history.rules, as_bets(tickets), recorded)


def _real_numbers(runners: pd.DataFrame, recorded: RecordedRaces) -> pd.Series:
    """Numbers that gayau made up must not come back as the user's own.

    They give way to those on the recorded boards where every horse's is known, and are blank elsewhere.
    """
    history = recorded.history
    race = find_races(runners, history.races)
    known = recorded.numbers.drop_duplicates(["race", "stored"], keep=False).set_index(["race", "stored"])
    real = pd.Series(known["number"].reindex(pd.MultiIndex.from_arrays([race, runners["number"]])).to_numpy())
    real = real.where(real.notna().groupby(race).transform("all"))
    return runners["number"].astype("Int64").mask(history.made_up[race], real)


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
    written: Tables,
    paths: dict[str, Path],
    rules: Rules,
    journal: pd.DataFrame | None = None,
    recorded: RecordedRaces | None = None,
) -> dict[Path, int]:
    """Only a simulation, or an earlier export of the same real races, is written over."""
    real, replaceable = not _simulated(written.runners["horse_id"]), _holds_a_simulation(paths["runners"])
    frames = dict(written) | ({} if journal is None else {"journal": journal})
    for name, frame in frames.items():
        path = paths[name]
        # Even with nothing to write there: a file left behind would be imported with these races.
        if not path.exists():
            continue
        headers, theirs = _contents(path)
        ours = frame[RACE_KEY]
        if recorded and name in RECORDED_TABLES:
            ours = pd.concat([ours, recorded.race_keys()])
        if real and theirs is not None and {*headers} <= {*frame.columns} and _within(theirs, ours):
            continue
        if not replaceable or (name in _ONLY_IF_ANY and (name != "odds" or headers != list(frame))):
            raise GayauError(f"{path} holds other data, which would be lost. Name another folder.")
    circuit = paths["races"].with_name(CIRCUIT_FILE)
    if circuit.exists() and load_rules(circuit) != rules:
        raise GayauError(f"{circuit} holds other rules, which would be lost. Name another folder.")
    if rules != load_rules():
        with replacing(circuit) as file:
            file.write(rules_toml(rules).encode())
    rows = {}
    for name, frame in frames.items():
        days = recorded.rows(name, written, renumbered=False) if recorded and name in RECORDED_TABLES else []
        more = filter(len, days)
        first = list(islice(more, 1))
        if len(frame) or first or name not in _ONLY_IF_ANY or paths[name].exists():
            rows[paths[name]] = write_csv(frame, chain(first, more), paths[name])
    return rows


def _simulated(horses: pd.Series) -> bool:
    return bool(len(horses) and horses.str.startswith(SIMULATED_ID).all())


def _holds_a_simulation(runners: Path) -> bool:
    if not runners.exists():
        return False
    sheet = read_table(runners)
    return "horse_id" in sheet.headers and _simulated(sheet.text("horse_id"))


def _contents(path: Path) -> tuple[list[str], pd.DataFrame | None]:
    """A file's headers and its races, which are None if gayau cannot have written it."""
    try:
        headers, races = scan_csv(path, RACE_KEY)
    except (OSError, ValueError, KeyError):
        return [], None
    return headers, race_keys(Sheet.of_records(str(path), RACE_KEY, races), {name: name for name in RACE_KEY})


def _within(races: pd.DataFrame, others: pd.DataFrame) -> bool:
    return bool((find_races(races, others.drop_duplicates()) != NO_RACE).all())
