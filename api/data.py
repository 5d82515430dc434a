"""Looking at the stored races, and writing races out."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from gayau.api.races import open_races
from gayau.data.check import Finding, coverage, findings
from gayau.data.errors import GayauError
from gayau.data.files import read_table
from gayau.data.history import History
from gayau.data.output import check_destination, write_table
from gayau.data.store import Store
from gayau.data.tables import COLUMNS, SIMULATED_ID, Tables


@dataclass(frozen=True)
class Info:
    store: Path
    simulated: bool
    planted_edge: float | None
    first: date
    last: date
    races: int
    sound: int
    """The races that can be trained on, scored and bet on."""
    preoff: int
    """The races with a sound pre-off board."""
    runners: int
    horses: int
    jockeys: int
    trainers: int
    dividends: int
    odds: int
    venues: dict[str, int]
    pools: dict[str, int]
    """The races that have each pool's dividends."""
    own_columns: list[str]


@dataclass(frozen=True)
class Check:
    info: Info
    coverage: pd.DataFrame
    """By season: races, those that are sound, and the share that is filled of each column and pool."""
    findings: list[Finding]


def tables() -> Tables:
    """The races, runners, dividends and pools' odds, as data frames."""
    return open_races().history.tables()


def info() -> Info:
    """What the store holds."""
    return _info_of(open_races().history)


def check() -> Check:
    """What the stored races cover, and what in them cannot be right."""
    return check_of(open_races().history)


def export(folder: str | Path) -> dict[Path, int]:
    """Write the stored tables as CSV files, and give the rows in each."""
    check_destination(Path(folder) / "races.csv")
    return _write(tables(), Path(folder))


def simulate(
    folder: str | Path, races: int | None = None, edge: float | None = None, seed: int = 0
) -> dict[Path, int]:
    """Write simulated tables as CSV files, and give the rows in each. The store is left alone."""
    from gayau.data import simulation

    _refuse_real_tables(check_destination(Path(folder) / "runners.csv"))
    asked = {name: value for name, value in {"races": races, "edge": edge}.items() if value is not None}
    return _write(simulation.simulate(seed=seed, **asked), Path(folder))  # type: ignore[arg-type]


def check_of(history: History) -> Check:
    return Check(_info_of(history), coverage(history), findings(history))


def _info_of(history: History) -> Info:
    starters, dividends = history.starters, history.dividends
    first, last = history.days[[0, -1]].tolist()
    return Info(
        store=Store.home().folder,
        simulated=history.simulated,
        planted_edge=history.planted_edge,
        first=first,
        last=last,
        races=len(history.races),
        sound=int(history.sound.sum()),
        preoff=int(history.races["sound_preoff"].sum()),
        runners=len(starters) + len(history.withdrawn),
        horses=starters["horse_id"].nunique(),
        jockeys=starters["jockey"].nunique(),
        trainers=starters["trainer"].nunique(),
        dividends=len(dividends),
        odds=len(history.odds),
        venues=history.races["venue"].replace("", "unknown").value_counts().to_dict(),
        pools=dividends.groupby("pool", sort=False)["race"].nunique().to_dict(),
        own_columns=[name for name in starters if name not in ("race", *COLUMNS["runners"])],
    )


def _refuse_real_tables(runners: Path) -> None:
    if runners.exists():
        sheet = read_table(runners)
        if "horse_id" not in sheet.headers or not sheet.text("horse_id").str.startswith(SIMULATED_ID).all():
            raise GayauError(
                f"{runners} holds real races, which a simulation must not replace. Name another folder."
            )


def _write(written: Tables, folder: Path) -> dict[Path, int]:
    files = {}
    for name, frame in written:
        path = folder.expanduser() / f"{name}.csv"
        # An odds file left by an earlier export would be imported with these races.
        if name != "odds" or len(frame) or _is_our_odds_table(path):
            write_table(frame, path)
            files[path] = len(frame)
    return files


def _is_our_odds_table(path: Path) -> bool:
    return path.is_file() and read_table(path).headers == list(COLUMNS["odds"])
