"""The user's own features: columns of their table, and a function in a file."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.data.prerace import GUARDED, visible_column
from gayau.data.tables import AFTER_THE_OFF
from gayau.support import user_code
from gayau.support.errors import GayauError, Kind, unknown


def own_features(history: History, columns: Sequence[str], file: str | None) -> pd.DataFrame:
    """Return the user's features as numbers, one row a starter."""
    own = pd.DataFrame(index=history.starters.index)
    if not columns and not file:
        return own
    races = history.races.drop(
        columns=["state", "sound_preoff", "made_up", *history.starters.columns], errors="ignore"
    )
    guarded = {name: visible_column(history, name) for name in GUARDED}
    runners = history.with_preoff_odds(history.starters).assign(**guarded).join(races, on="race")
    for name in columns:
        own[name] = _as_numbers(_column(runners, name), f"The column '{name}'", "invalid_argument")
    if file:
        for name, values in _call_features(file, runners).items():
            own[str(name)] = _as_numbers(values, f"{file}: the feature '{name}'", "user_code")
    return own


def impute(fields: Fields, own: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the columns with their missing values filled in."""
    return {str(name): _impute_from_rivals(fields, own[name].to_numpy(float)) for name in own}


def _impute_from_rivals(fields: Fields, values: np.ndarray) -> np.ndarray:
    """Fill each missing value with a rival's, since being missing may itself leak the result."""
    known = np.isfinite(values)
    counts = fields.sum(known).astype(np.int64)[fields.race]
    before = np.append(0, known.cumsum())[fields.offsets[fields.race]]
    slot = np.arange(len(values)) - fields.offsets[fields.race]
    rival = np.where(counts > 0, before + slot % np.maximum(counts, 1), -1)
    return np.where(known, values, np.append(values[known], np.nan)[rival])


def _column(runners: pd.DataFrame, name: str) -> pd.Series:
    spellings = {str(column).casefold(): column for column in runners.columns}
    column = spellings.get(name.casefold())
    if column in AFTER_THE_OFF:
        raise GayauError(f"'{name}' is known only after the race. To use its earlier values, see --features.")
    if column in ("win_odds", "preoff_odds"):
        raise GayauError(f"'{name}' reaches models as the board, so it cannot be a feature too.")
    if column is None:
        raise unknown("column", name, (column for column in runners.columns if column not in AFTER_THE_OFF))
    return runners[column]


def _call_features(file: str, runners: pd.DataFrame) -> pd.DataFrame:
    function = getattr(user_code.Script.read(Path(file)).run(), "features", None)
    if not callable(function):
        raise GayauError(
            f"{file} has no function 'features(runners)' that returns a data frame.", "user_code"
        )
    try:
        with redirect_stdout(sys.stderr):
            returned = function(runners.copy())
    except user_code.USER_EXCEPTIONS as error:
        raise user_code.user_code_error(error, file) from error
    if not isinstance(returned, pd.DataFrame | pd.Series | dict):
        raise GayauError(
            f"{file}: features() must return a data frame, not {type(returned).__name__}.", "user_code"
        )
    returned = pd.DataFrame(returned)
    if not returned.index.sort_values().equals(runners.index):
        raise GayauError(
            f"{file}: features() must return one row for each runner, under the index it was given.",
            "user_code",
        )
    return returned


def _as_numbers(values: pd.Series, what: str, kind: Kind) -> pd.Series:
    try:
        return values.astype(np.float32).replace([np.inf, -np.inf], np.nan)
    except (ValueError, TypeError) as error:
        raise GayauError(
            f"{what} is not numeric ({error}). Turn it into numbers in a --features file.", kind
        ) from error
