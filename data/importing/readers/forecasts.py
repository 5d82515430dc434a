"""Reading a user's own forecasts: date, race_no, number or horse, probability, venue and share."""

from pathlib import Path

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.horses import find_numbers
from gayau.data.importing.cells import names
from gayau.data.importing.cells.numbers import HORSE_NO, PROBABILITY, SHARE, Number
from gayau.data.importing.readers.columns import race_keys, require, required_numbers
from gayau.data.importing.sheets.files import read_table
from gayau.data.importing.sheets.headers import recognise
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.locating import SEVERAL_RACES, RunnerIndex, find_races
from gayau.support.errors import GayauError
from gayau.support.messages import plural, say

_HORSE_PARSERS = {"horse_id": names.horse_id, "horse": names.horse_name}
_SUM_TOLERANCE = 0.02
"""How far from 1 a race's sum may be without a notice. It allows for rounding to two decimals."""


def read_forecasts(
    source: str | Path | pd.DataFrame, history: History
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each starter's probability, normalised by race, and its share. Other races have NaN."""
    sheet = read_table(source)
    columns = recognise(sheet.headers)
    horse = next((name for name in _HORSE_PARSERS if name in columns), "number")
    advice = "Give the columns these headers: date, race_no, number (or horse), probability."
    require(sheet, columns, ["date", "race_no", horse, "probability"], advice)
    if not len(sheet):
        raise GayauError(f"{sheet.name} has a header but no forecasts.", "no_data")
    starter = _locate_starters(sheet, columns, history)
    used = starter >= 0

    def by_starter(name: str, kind: Number) -> np.ndarray:
        values = np.full(len(history.starters), np.nan)
        values[starter[used]] = sheet.numbers(columns[name], kind)[used]
        return values

    probability = _validate_and_normalise(sheet, by_starter("probability", PROBABILITY), history)
    if "share" not in columns:
        return probability, None
    share = np.where(np.isnan(probability), np.nan, np.nan_to_num(by_starter("share", SHARE)))
    overstaked = history.fields.sum(share) > 1 + _SUM_TOLERANCE
    sheet.refuse_row(used & overstaked[history.fields.race[starter]], "this race's shares sum to more than 1")
    return probability, share / np.maximum(history.fields.sum(share), 1)[history.fields.race]


def _locate_starters(sheet: Sheet, columns: dict[str, str], history: History) -> np.ndarray:
    """Return each row's starter, or -1 for a withdrawn horse or a race that is not stored."""
    race = find_races(race_keys(sheet, columns, circuit=history.rules.name), history.races)
    sheet.refuse_row(
        race == SEVERAL_RACES, "two venues ran this race number that day. Add a venue column", "ambiguous"
    )

    stored = race >= 0
    if not stored.any():
        first, last = history.days[[0, -1]]
        kind = "simulated" if history.simulated else "stored"
        raise GayauError(
            f"No race in {sheet.name} is among the {kind} races, which run from {first} to {last}.\n"
            "Bring in its results with 'gayau data import'.",
            "no_data",
        )
    if not stored.all():
        say(f"{(~stored).sum():,} of {len(sheet):,} rows in {sheet.name} match no stored race: left out.")

    number = _stored_numbers(sheet, columns, history, race)
    starter = np.where(stored, history.locate(np.maximum(race, 0), number), -1)
    absent = stored & (starter < 0)
    absent[absent] = RunnerIndex(history.withdrawn).rows(race[absent], number[absent]) < 0
    # A race that is known to lack a starter is never scored, so the forecast for that horse does no harm.
    header = next(columns[name] for name in ("number", "horse", "horse_id") if name in columns)
    sheet.refuse(absent & history.sound[race], header, "is not a runner in that race", "inconsistent_data")

    repeated = (starter >= 0) & (np.bincount(starter + 1)[starter + 1] > 1)
    repeated[repeated] = pd.Series(starter[repeated]).duplicated().to_numpy()
    sheet.refuse_row(repeated, "this runner has a forecast in an earlier row too. Keep one of them")
    return starter


def _stored_numbers(sheet: Sheet, columns: dict[str, str], history: History, race: np.ndarray) -> np.ndarray:
    """Return each row's number in its stored race, or 0. Made-up numbers are matched only by horse."""
    named = [name for name in _HORSE_PARSERS if name in columns]
    made_up = (race >= 0) & history.made_up[race]
    if not named:
        advice = "Add a horse column, or import it again with them"
        sheet.refuse_row(made_up, f"this race was imported without horse numbers. {advice}", "missing_column")
        return required_numbers(sheet, columns["number"], HORSE_NO).astype(np.int64)
    given = np.zeros(len(sheet), dtype=np.int64)
    if "number" in columns:
        given[~made_up] = np.nan_to_num(sheet.numbers(columns["number"], HORSE_NO))[~made_up]
    horses = {name: sheet.text(columns[name], _HORSE_PARSERS[name]) for name in named}
    found = find_numbers(history, pd.DataFrame({"race": race, **horses}))

    header = columns[named[-1]]
    wrong = (found > 0) & (given > 0) & (found != given)
    cause = "has another number in that race. Correct it, or drop the numbers"
    sheet.refuse(wrong, header, cause, "inconsistent_data")
    absent = (race >= 0) & (given + found == 0) & history.sound[race]
    sheet.refuse(absent, header, "is not a runner in that race", "inconsistent_data")
    return np.where(given > 0, given, found)


def _validate_and_normalise(sheet: Sheet, probability: np.ndarray, history: History) -> np.ndarray:
    fields = history.fields
    missing = np.isnan(probability)
    if missing.all():
        raise GayauError(f"{sheet.name} gives no starter a probability. Fill in that column.", "no_data")
    covered = history.sound & (fields.sum(~missing) > 0)
    if (gaps := np.flatnonzero(missing & covered[fields.race])).size:
        raise GayauError(
            f"{sheet.name} has no probability for no. {history.starters['number'].iloc[gaps[0]]} in "
            f"{history.race_name(fields.race[gaps[0]])}.\n"
            "Give one for every starter, or leave the whole race out.",
            "inconsistent_data",
        )
    total = fields.sum(probability)
    if (empty := np.flatnonzero(covered & (total == 0))).size:
        raise GayauError(
            f"{sheet.name} gives every starter in {history.race_name(empty[0])} a probability of 0.",
            "inconsistent_data",
        )
    rescaled = covered & (np.abs(total - 1) > _SUM_TOLERANCE)
    rescaled[history.withdrawn["race"].to_numpy()] = False
    if rescaled.any():
        first = int(np.argmax(rescaled))
        say(
            f"In {plural(rescaled.sum(), 'race')} the probabilities do not sum to 1 ({total[first]:.2f} in "
            f"{history.race_name(first)}), and are rescaled so that they do."
        )
    return fields.normalise(probability)
