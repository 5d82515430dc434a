"""`--venue` and `--where`: selecting races by what was known of them before the off."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.cells.conditions import venue
from gayau.data.prerace import CONDITIONS, race_condition
from gayau.data.tables import AFTER_THE_OFF
from gayau.data.text import name_key
from gayau.support.arguments import as_list
from gayau.support.errors import GayauError, unknown

_EQUALS = re.compile(r"\s*(\w+)\s*(!=|==?)\s*([^=<>&|'\"]+?)\s*")
"""The short form of a condition, without quotes: going=good,fast."""
_EXAMPLE = "Write it like going=good, or \"distance >= 1600 and venue == 'ST'\"."


@dataclass(frozen=True)
class RaceFilter:
    """Conditions that a race must all meet."""

    conditions: tuple[str, ...] = ()

    @classmethod
    def of(cls, venues: str | Iterable[str] | None, where: str | Iterable[str] | None) -> "RaceFilter":
        conditions = as_list(where)
        if names := as_list(venues):
            conditions = [f"venue={','.join(names)}", *conditions]
        return cls(tuple(conditions))

    def races(self, history: History) -> np.ndarray:
        """Return whether each race is selected."""
        selected = np.ones(len(history.races), bool)
        for condition in self.conditions:
            selected &= _evaluate_condition(history, condition)
        if not selected.any():
            raise GayauError(f"No stored race has {' and '.join(self.conditions)}.", "no_data")
        return selected

    def among(self, history: History, races: np.ndarray) -> np.ndarray:
        """Return those of the races that are selected. There is at least one."""
        if not (selected := races[self.races(history)[races]]).size:
            raise GayauError(
                f"None of the period's races with a forecast has {' and '.join(self.conditions)}.", "no_data"
            )
        return selected


def _evaluate_condition(history: History, condition: str) -> np.ndarray:
    text = re.sub(r"\bclass\b(?=\s*(?:[=!<>.]|in\b))", "race_class", condition)
    if (short := _EQUALS.fullmatch(text)) and not re.search(r"\b(and|or)\b", text):
        name = short[1].lower()
        if name not in CONDITIONS:
            raise _unknown_column(history, name)
        among = _is_among(race_condition(history, name), short[3].split(","), history.rules.name)
        return ~among if short[2] == "!=" else among
    names = set(re.findall(r"\w+", text)).intersection(CONDITIONS)
    known = pd.DataFrame({name: race_condition(history, name) for name in names})
    try:
        met = known.eval(re.sub(r"(?<![=!<>])=(?!=)", "==", text), engine="python", local_dict={})
    except pd.errors.UndefinedVariableError as error:
        raise _unknown_column(history, str(error).split("'")[1]) from None
    except Exception as error:
        raise GayauError(f"--where cannot read '{condition}'.\n{_EXAMPLE}") from error
    if not (isinstance(met, pd.Series) and pd.api.types.is_bool_dtype(met)):
        raise GayauError(f"--where '{condition}' is not true or false of each race.\n{_EXAMPLE}")
    return met.to_numpy(bool, na_value=False)


def _is_among(column: pd.Series, wanted: list[str], circuit: str) -> np.ndarray:
    """Match values, ignoring case and spacing. A value that no race has is refused as a likely typo."""
    codes, values = column.factorize()
    written = [
        f"{value:g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00") for value in values
    ]
    keys = [name_key(value) for value in written]
    if column.name == "venue":
        wanted = [value if name_key(value) in keys else venue(value, circuit) or value for value in wanted]
    for value in wanted:
        if name_key(value) not in keys:
            raise unknown(str(column.name), value.strip(), sorted(written)[:40])
    chosen = {name_key(value) for value in wanted}
    return np.isin(codes, [code for code, key in enumerate(keys) if key in chosen])


def _unknown_column(history: History, name: str) -> GayauError:
    if name in (*AFTER_THE_OFF, "win_odds"):
        return GayauError(f"'{name}' is not known before the off, so it cannot select races.")
    if name in history.starters:
        return GayauError(
            f"'{name}' describes a runner, not a race. Use --by {name}, or test it in a strategy."
        )
    return unknown("condition of a race", name, CONDITIONS)
