"""Turning simulated races into the tables of a history, with invented names, times and comments."""

from collections.abc import Callable
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.rules import Rules
from gayau.data.simulation import meetings, running, tote
from gayau.data.simulation.careers import GEARS, Runs
from gayau.data.simulation.meetings import CLASSES, COURSES, GOINGS, RAILS
from gayau.data.tables import FINISHED, RACE_KEY, SECTIONS, SIMULATED_ID

_SCRATCHED = ("WV", "WV-A", "WX")
_FELL = ("PU", "UR", "FE")
# Stewards' and race readers' comments are published in Chinese: where the horse settled, then any trouble.
_SETTLED = ("居前列。", "居中間位置。", "留居後列。")
_TROUBLE = ("", "", "", "出閘緩慢。", "走外疊。", "直路上受困。")
_FIRST_WORDS = (
    "AMBER BRASS CEDAR COPPER CRIMSON DAWN DISTANT EAGER EMBER FABLED FROSTY GENTLE GRANITE HARBOUR HIDDEN "
    "INDIGO IVORY JADE LANTERN LUNAR MARBLE MISTY NIMBLE NORTHERN OPAL PAPER QUIET RAPID RUSTIC SAFFRON "
    "SCARLET SLATE TIDAL TIMBER UPLAND VELVET WILLOW"
)
_SECOND_WORDS = (
    "ABACUS ANCHOR BALLAD BEACON CANYON CIPHER COMET COMPASS DRIFTER ECHO FALCON FERRY GAMBIT HERON ISLAND "
    "JUNIPER KESTREL KITE LEDGER MEADOW MONSOON NOMAD ORCHARD PARABLE PILGRIM QUILL RIDDLE SAMPAN SONNET "
    "SUMMIT TEMPO THISTLE UMBRA VOYAGE WHISPER YONDER ZENITH ZEPHYR ACORN BRAMBLE CASCADE"
)


def tabulate(runs: Runs, rules: Rules, rng: np.random.Generator, timed: bool) -> dict[str, pd.DataFrame]:
    """Return the races' tables. Unless `timed`, only the last board is included, as `preoff_odds`."""
    races = _races(runs, rules)
    columns = _entries(runs) | _results(runs, rng)
    boards = tote.boards(runs, rules, rng.spawn(1)[0])
    final = tote.displayed_odds(tote.crowd(runs.informed, runs.started), runs.day, rules)
    columns |= {"preoff_odds": boards[0][runs.declared], "win_odds": final[runs.declared]}
    runners = _with_race_keys(races, np.nonzero(runs.declared)[0], pa.table(columns))

    dividends = _dividends(races, runs, rules, rng)
    odds = _timed_boards(races, boards if timed else boards[:0])
    return {"races": races, "runners": runners, "dividends": dividends, "odds": odds}


def _dividends(races: pd.DataFrame, runs: Runs, rules: Rules, rng: np.random.Generator) -> pd.DataFrame:
    tables = []
    for pool in rules.pools:
        shares = tote.crowd(runs.informed, runs.started, pool)
        for race, picks, dividend in tote.payouts(pool, shares, runs.position, runs.day, rules, rng):
            combination = _join_rows(picks + 1, np.ones(picks.shape, bool), "-")
            columns = [race, pa.repeat(pool, len(race)), combination, dividend]
            tables.append(pa.table(columns, names=["race", "pool", "combination", "dividend"]))
    paid = pa.concat_tables(tables).sort_by("race")
    return _with_race_keys(races, paid["race"].to_numpy(), paid.drop_columns("race"))


def _timed_boards(races: pd.DataFrame, boards: np.ndarray) -> pd.DataFrame:
    oldest_first = boards[::-1].swapaxes(0, 1)
    race, board, runner = np.nonzero(~np.isnan(oldest_first))
    before_off = np.array(tote.BOARD_MINUTES[::-1], "timedelta64[m]")[board]
    rows = {
        "read_at": races["off_time"].to_numpy()[race] - before_off,
        "pool": pa.repeat("win", len(race)),
        "combination": pa.array(runner + 1).cast(pa.string()),
        "odds": oldest_first[race, board, runner],
    }
    return _with_race_keys(races, race, pa.table(rows))


def _races(runs: Runs, rules: Rules) -> pd.DataFrame:
    course = pd.DataFrame(COURSES).take(runs.course).reset_index()
    grade = pd.DataFrame(CLASSES).take(runs.race_class).reset_index()
    venue = pd.Series(np.take(rules.venues, course["venue"]))
    return pd.DataFrame(
        {
            "date": runs.day,
            "race_no": runs.race_no,
            "venue": venue + np.where(runs.region, (runs.region + 1).astype(str), ""),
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
        "horse_id": _labels(horse["id"], lambda number: f"{SIMULATED_ID}{number:06d}"),
        "horse": _labels(horse["id"], _horse_name),
        "jockey": _labels(runs.jockey[declared], lambda number: f"Jockey {_letters(number)}"),
        "trainer": _labels(horse["trainer"], lambda number: f"Trainer {_letters(number)}"),
        "draw": np.where(started, runs.draw[declared], np.nan),
        "carried_weight": runs.carried_weight[declared],
        "body_weight": np.where(started, horse["body_weight"].round(), np.nan),
        "gear": _labels(horse["gear"] * len(GEARS) + runs.gear[declared], _gear),
    }


def _labels(ids: np.ndarray, label: Callable[[int], str]) -> pa.Array:
    """Return the label of each id, computing it once for each distinct id."""
    distinct, inverse = np.unique(ids, return_inverse=True)
    return pa.array(map(label, distinct.tolist()), pa.string()).take(inverse)


def _horse_name(number: int) -> str:
    # The two lists' lengths share no factor, so every pair comes up before one is repeated.
    first, second = _FIRST_WORDS.split(), _SECOND_WORDS.split()
    name = f"{first[number % len(first)]} {second[number % len(second)]}"
    repeats = number // (len(first) * len(second))
    return f"{name} {repeats + 1}" if repeats else name


def _letters(number: int) -> str:
    """Count in letters: A to Z, then AA, AB and so on."""
    rest, last = divmod(number, len(ascii_uppercase))
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]


def _gear(change: int) -> str:
    """Describe today's gear, with `1` after what is new and `-` after what has come off."""
    before, now = (GEARS[index].replace("/", " ").split() for index in divmod(change, len(GEARS)))
    removed = [f"{item}-" for item in before if item not in now]
    return "/".join(removed + [item if item in before else f"{item}1" for item in now]) or "--"


def _results(runs: Runs, rng: np.random.Generator) -> dict[str, np.ndarray | pa.Array]:
    declared, shape = runs.declared, runs.declared.shape
    finished = runs.position > 0
    early_speed = runs.horse["style"] - 0.05 * runs.draw + rng.normal(0, 0.7, shape)
    early = running.ranks(np.where(finished, -early_speed, np.inf))
    quality = np.average(runs.horse["ability"], 1, declared)
    slowness = 0.006 * (runs.going - 1) - 0.006 * quality + rng.normal(0, 0.004, len(quality))
    times, timed = running.section_times(runs.distance, slowness, runs.lengths_behind, 0.6 * early)

    last = timed.sum(axis=1) - 1
    races = np.arange(len(last))
    called = running.ranks(times) + 1
    called[races, :, last] = np.nan_to_num(runs.position)
    shown = (timed[:, None, :] & finished[..., None])[declared]
    sections = np.where(shown, np.diff(times[declared], prepend=0).round(2), np.nan)

    reason = rng.integers(len(_FELL), size=shape)
    status = np.select([finished, runs.started], [0, 1 + reason], 1 + len(_FELL) + reason)
    settled = early * len(_SETTLED) // finished.sum(axis=1, keepdims=True)
    comment = settled * len(_TROUBLE) + rng.integers(len(_TROUBLE), size=shape)
    comments = pa.array([where + trouble for where in _SETTLED for trouble in _TROUBLE])
    return {
        "status": pa.array([FINISHED, *_FELL, *_SCRATCHED]).take(status[declared]),
        "position": runs.position[declared],
        "lengths_behind": runs.lengths_behind[declared],
        "finish_time": times[races, :, last][declared],
        "running_positions": _join_rows(called[declared], shown, " "),
        **dict(zip(SECTIONS, sections.T, strict=True)),
        "comment": comments.take(pa.array(comment[declared], mask=~finished[declared])),
    }


def _join_rows(numbers: np.ndarray, shown: np.ndarray, separator: str) -> pa.Array:
    """Join each row's shown numbers into one string, which is null if it shows none."""
    offsets = np.append(0, shown.sum(axis=1).cumsum()).astype(np.int32)
    texts = pa.array(numbers[shown]).cast(pa.string())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, texts, mask=pa.array(~shown.any(1))), separator)


def _with_race_keys(races: pd.DataFrame, race: np.ndarray, rest: pa.Table) -> pd.DataFrame:
    return pd.concat([races[RACE_KEY].take(race).reset_index(drop=True), rest.to_pandas()], axis=1)
