"""What five seasons of recordings add to each command, as a ratio to the same store without them."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import races
from benchmarks.speed.measure import Cost, gayau
from gayau.data.store import Store
from gayau.data.store.recordings import Recordings

RACES = 4000
SECONDS_TO_GO = range(1800, 0, -10)
DISTINCT_BOARDS = 7
"""A race's boards repeat, which makes the file quick to write and no quicker to read."""
SIZED_POOLS = [
    "win",
    "place",
    "quinella",
    "quinella_place",
    "forecast",
    "trio",
    "tierce",
    "first4",
    "quartet",
]
EV = ["backtest", "--strategy", "ev"]


def recordings(given: races.Given) -> Iterator[list[str]]:
    plain = given.home
    recorded = shutil.copytree(plain, given.work / "recorded")
    record(recorded, RACES)
    card, odds = races.last_meeting(plain)
    last = races.stored(plain).races.iloc[-1]
    for home in (plain, recorded):
        gayau(home, "journal", "add", last["date"].date(), last["race_no"], "win", 1, 100)

    def row(name: str, ours: list[object], theirs: list[object] | None = None, rounds: int = 2) -> list[str]:
        turns = [(gayau(recorded, *ours), gayau(plain, *(theirs or ours))) for _ in range(rounds)]
        with_them, without = map(min, zip(*turns, strict=True))
        return [name, _cell(with_them), _cell(without), f"{with_them.seconds / without.seconds:.2f}"]

    yield ["command", "with recordings", "without", "ratio of times"]
    for command in ("data info", "data check", "fit", "fits", "runs", "journal"):
        yield row(f"`{command}`", command.split())
    for choice in ("final", "none", "preoff"):
        yield row(f"`backtest --odds {choice}`", [*EV, "--odds", choice])
    # Without recordings no race has an off time for `--at`, so the yardstick leaves it out.
    yield row("`backtest --at 2m`", [*EV, "--at", "2m"], EV)
    quinella = [*EV, "--pool", "quinella"]
    yield row("the same in Quinella", [*quinella, "--at", "2m"], quinella)
    sweep = ["sweep", "--strategy", "ev", "--jobs", 1, "--grid", "threshold=0,0.1,0.2,0.3"]
    yield row("a sweep of four cells, `--at 2m`", [*sweep, "--at", "2m"], sweep)
    yield row("`predict`", ["predict", card, "--odds-file", odds()])
    yield row("`audit`", ["audit", "--cuts", 1, "--jobs", 1], rounds=1)
    for name in ("`data export`", "the same, over the first"):
        exports = (gayau(home, "data", "export", home / "export") for home in (recorded, plain))
        yield [name, *map(_cell, exports), ""]


def record(home: Path, count: int) -> None:
    """Invent four pools' boards for the last races, every ten seconds for half an hour, with pool sizes."""
    history, random = races.stored(home), np.random.default_rng(0)
    made = Recordings.of(Store(home))
    made.add([])
    with closing(sqlite3.connect(made.database.path)) as db, db:
        for race in np.flatnonzero(history.sound)[-count:].tolist():
            day, race_no, venue = history.races.loc[race, ["date", "race_no", "venue"]]
            off = day + pd.Timedelta(minutes=750 + 30 * race_no)
            key = str(day.date()), int(race_no), venue
            db.execute("INSERT INTO races VALUES (?, ?, ?, ?, ?)", (race, *key, off.isoformat()))
            starters = history.starters[["number", "win_odds"]].take(history.fields.rows(np.array([race])))
            boards = [_boards(starters, random) for _ in range(DISTINCT_BOARDS)]
            times = (off - pd.to_timedelta(SECONDS_TO_GO, "s")).strftime("%Y-%m-%dT%H:%M:%S")
            for index, read_at in enumerate(times):
                rows = [(race, pool, read_at, *lists) for pool, *lists in boards[index % DISTINCT_BOARDS]]
                db.executemany("INSERT INTO boards VALUES (?, ?, ?, ?, ?)", rows)
                sizes = [(race, pool, read_at, 1e7 + 1e5 * index) for pool in SIZED_POOLS]
                db.executemany("INSERT INTO pool_sizes VALUES (?, ?, ?, ?)", sizes)


def _boards(starters: pd.DataFrame, random: np.random.Generator) -> list[tuple[str, str, str]]:
    numbers, final = starters["number"].tolist(), 1 / starters["win_odds"].to_numpy()
    chance = final * random.lognormal(0, 0.2, len(final))
    chance /= chance.sum()
    pair = np.outer(chance, chance)[np.triu_indices(len(chance), 1)]
    singles, pairs = " ".join(map(str, numbers)), " ".join(f"{a}-{b}" for a, b in combinations(numbers, 2))
    pools = {
        "win": (singles, chance),
        "place": (singles, 3 * chance),
        "quinella": (pairs, pair / pair.sum()),
        "quinella_place": (pairs, 3 * pair / pair.sum()),
    }
    return [
        (pool, names, " ".join(f"{odds:.1f}" for odds in np.clip(1 / (chances * final.sum()), 1, 999)))
        for pool, (names, chances) in pools.items()
    ]


def _cell(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"
