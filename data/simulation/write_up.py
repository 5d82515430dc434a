"""Writing simulated races up as the tables of a real history."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.rules import Rules
from gayau.data.simulation import boards, meetings, names, running, tote
from gayau.data.simulation.careers import GEARS, Runs
from gayau.data.simulation.meetings import CLASSES, COURSES, GOINGS, RAILS
from gayau.data.tables import FINISHED, RACE_KEY, SECTIONS, SIMULATED_ID

_SCRATCHED = ("WV", "WV-A", "WX")
_FELL = ("PU", "UR", "FE")
# Stewards' and race readers' comments are published in Chinese: where the horse settled, then any trouble.
_SETTLED = ("居前列。", "居中間位置。", "留居後列。")
_TROUBLE = ("", "", "", "出閘緩慢。", "走外疊。", "直路上受困。")


def write_up(runs: Runs, rules: Rules, rng: np.random.Generator, timed: bool) -> dict[str, pd.DataFrame]:
    """The tables of some races. Unless their boards are `timed`, only the last is kept, as `preoff_odds`."""
    races = _races(runs)
    columns = _entries(runs) | _results(runs, rng)
    read = boards.boards(runs, rules, rng.spawn(1)[0])
    final = tote.displayed_odds(tote.crowd(runs.informed, runs.started), runs.day, rules)
    columns |= {"preoff_odds": read[0][runs.declared], "win_odds": final[runs.declared]}
    runners = _keyed(races, np.nonzero(runs.declared)[0], pa.table(columns))

    crowds = {pool: tote.crowd(runs.informed, runs.started, pool) for pool in rules.pools}
    paid = pa.concat_tables(
        pa.table(
            {
                "race": race,
                "pool": pa.repeat(pool, len(race)),
                "combination": _joined(picks + 1, np.ones(picks.shape, bool), "-"),
                "dividend": dividend,
            }
        )
        for pool, shares in crowds.items()
        for race, picks, dividend in tote.payouts(pool, shares, runs.position, runs.day, rules, rng)
    ).sort_by("race")
    dividends = _keyed(races, paid["race"].to_numpy(), paid.drop_columns("race"))
    odds = _timed_boards(races, read if timed else read[:0])
    return {"races": races, "runners": runners, "dividends": dividends, "odds": odds}


def _timed_boards(races: pd.DataFrame, read: np.ndarray) -> pd.DataFrame:
    oldest_first = read[::-1].swapaxes(0, 1)
    race, board, runner = np.nonzero(~np.isnan(oldest_first))
    rows = {
        "read_at": races["off_time"].to_numpy()[race]
        - np.array(boards.MINUTES[::-1], "timedelta64[m]")[board],
        "pool": pa.repeat("win", len(race)),
        "combination": pa.array(runner + 1).cast(pa.string()),
        "odds": oldest_first[race, board, runner],
    }
    return _keyed(races, race, pa.table(rows))


def _races(runs: Runs) -> pd.DataFrame:
    course = pd.DataFrame(COURSES).take(runs.course).reset_index()
    grade = pd.DataFrame(CLASSES).take(runs.race_class).reset_index()
    return pd.DataFrame(
        {
            "date": runs.day,
            "race_no": runs.race_no,
            "venue": course["venue"] + np.where(runs.region, (runs.region + 1).astype(str), ""),
            "race_class": grade["name"],
            "rating_band": grade["rating_band"],
            "distance": runs.distance,
            "surface": course["surface"],
            "rail": pd.Series(np.take(RAILS, runs.rail)).where(course["surface"] == "TURF"),
            "going": np.take(list(GOINGS), runs.going),
            "prize": grade["prize"],
            "off_time": meetings.off_times(runs.day, runs.race_no),
        }
    )


def _entries(runs: Runs) -> dict[str, np.ndarray | pa.Array]:
    declared = runs.declared
    horse, started = runs.horse[declared], runs.started[declared]
    return {
        "number": np.nonzero(declared)[1] + 1,
        "horse_id": names.spelt(horse["id"], lambda number: f"{SIMULATED_ID}{number:06d}"),
        "horse": names.spelt(horse["id"], names.horse),
        "jockey": names.spelt(runs.jockey[declared], names.jockey),
        "trainer": names.spelt(horse["trainer"], names.trainer),
        "draw": np.where(started, runs.draw[declared], np.nan),
        "carried_weight": runs.carried_weight[declared],
        "body_weight": np.where(started, horse["body_weight"].round(), np.nan),
        "gear": names.spelt(horse["gear"] * len(GEARS) + runs.gear[declared], _gear),
    }


def _gear(change: int) -> str:
    """Today's gear, with `1` after what is new and `-` after what has come off."""
    before, now = (GEARS[index].replace("/", " ").split() for index in divmod(change, len(GEARS)))
    removed = [f"{item}-" for item in before if item not in now]
    return "/".join(removed + [item if item in before else f"{item}1" for item in now]) or "--"


def _results(runs: Runs, rng: np.random.Generator) -> dict[str, np.ndarray | pa.Array]:
    declared, shape = runs.declared, runs.declared.shape
    finished = runs.position > 0
    keenness = runs.horse["style"] - 0.05 * runs.draw + rng.normal(0, 0.7, shape)
    early = running.ranks(np.where(finished, -keenness, np.inf))
    quality = np.average(runs.horse["ability"], 1, declared)
    slowness = 0.006 * (runs.going - 1) - 0.006 * quality + rng.normal(0, 0.004, len(quality))
    times, timed = running.clock(runs.distance, slowness, runs.lengths_behind, 0.6 * early)

    last = timed.sum(axis=1) - 1
    races = np.arange(len(last))
    called = running.ranks(times) + 1
    called[races, :, last] = np.nan_to_num(runs.position)
    shown = (timed[:, None, :] & finished[..., None])[declared]
    sections = np.where(shown, np.diff(times[declared], prepend=0).round(2), np.nan)

    mishap = rng.integers(len(_FELL), size=shape)
    status = np.select([finished, runs.started], [0, 1 + mishap], 1 + len(_FELL) + mishap)
    settled = early * len(_SETTLED) // finished.sum(axis=1, keepdims=True)
    comment = settled * len(_TROUBLE) + rng.integers(len(_TROUBLE), size=shape)
    comments = pa.array([where + trouble for where in _SETTLED for trouble in _TROUBLE])
    return {
        "status": pa.array([FINISHED, *_FELL, *_SCRATCHED]).take(status[declared]),
        "position": runs.position[declared],
        "lengths_behind": runs.lengths_behind[declared],
        "finish_time": times[races, :, last][declared],
        "running_positions": _joined(called[declared], shown, " "),
        **dict(zip(SECTIONS, sections.T, strict=True)),
        "comment": comments.take(pa.array(comment[declared], mask=~finished[declared])),
    }


def _joined(numbers: np.ndarray, shown: np.ndarray, separator: str) -> pa.Array:
    """Each row's shown numbers as one text, or null where it shows none."""
    offsets = np.append(0, shown.sum(axis=1).cumsum()).astype(np.int32)
    texts = pa.array(numbers[shown]).cast(pa.string())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, texts, mask=pa.array(~shown.any(1))), separator)


def _keyed(races: pd.DataFrame, race: np.ndarray, rest: pa.Table) -> pd.DataFrame:
    return pd.concat([races[RACE_KEY].take(race).reset_index(drop=True), rest.to_pandas()], axis=1)
