"""`--venue` and `--where`: picking races by what was known of them before the off."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.conditions import race_conditions
from gayau.data.history import History
from gayau.data.importing.cells.conditions import venue
from gayau.data.importing.cells.text import spelling
from gayau.data.tables import AFTER_THE_OFF
from gayau.support.arguments import as_list
from gayau.support.errors import GayauError, unknown

_EQUALS = re.compile(r"\s*(\w+)\s*(!=|==?)\s*([^=<>&|'\"]+?)\s*")
"""A condition as it is typed in a hurry: going=good,fast."""
_EXAMPLE = "Write it like going=good, or \"distance >= 1600 and venue == 'ST'\"."


@dataclass(frozen=True)
class RaceFilter:
    """Conditions that a race must all meet."""

    conditions: tuple[str, ...] = ()

    @classmethod
    def of(cls, venues: str | Iterable[str] | None, where: str | Iterable[str] | None) -> "RaceFilter":
        named, conditions = as_list(venues), as_list(where)
        return cls((*[f"venue={','.join(named)}"] * bool(named), *conditions))

    def races(self, history: History) -> np.ndarray:
        """Whether each race is selected."""
        selected = np.ones(len(history.races), bool)
        for condition in self.conditions:
            selected &= _meets(history, condition)
        if not selected.any():
            raise GayauError(f"No stored race has {' and '.join(self.conditions)}.")
        return selected

    def among(self, history: History, races: np.ndarray) -> np.ndarray:
        if not (selected := races[self.races(history)[races]]).size:
            raise GayauError(
                f"None of the period's races with a forecast has {' and '.join(self.conditions)}."
            )
        return selected


def _meets(history: History, condition: str) -> np.ndarray:
    known = race_conditions(history, condition)
    text = re.sub(r"\bclass\b(?=\s*(?:[=!<>.]|in\b))", "race_class", condition)
    if (typed := _EQUALS.fullmatch(text)) and not re.search(r"\b(and|or)\b", text):
        name = typed[1].lower()
        if name not in known:
            raise _not_a_condition(history, known, name)
        return _is_among(known[name], typed[3].split(",")) ^ (typed[2] == "!=")
    try:
        met = known.eval(re.sub(r"(?<![=!<>])=(?!=)", "==", text), engine="python", local_dict={})
    except pd.errors.UndefinedVariableError as error:
        raise _not_a_condition(history, known, str(error).split("'")[1]) from None
    except Exception as error:
        raise GayauError(f"--where cannot read '{condition}'.\n{_EXAMPLE}") from error
    if not (isinstance(met, pd.Series) and pd.api.types.is_bool_dtype(met)):
        raise GayauError(f"--where '{condition}' is not true or false of each race.\n{_EXAMPLE}")
    return met.to_numpy(bool, na_value=False)


def _is_among(column: pd.Series, wanted: list[str]) -> np.ndarray:
    """Whatever the case and spacing. A value that no race has is more likely a slip than a wish."""
    codes, values = column.factorize()
    written = [
        f"{value:g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00") for value in values
    ]
    spelt = {spelling(value): code for code, value in enumerate(written)}
    if column.name == "venue":
        wanted = [value if spelling(value) in spelt else venue(value) or value for value in wanted]
    for value in wanted:
        if spelling(value) not in spelt:
            raise unknown(str(column.name), value.strip(), sorted(written)[:40])
    chosen = {spelling(value) for value in wanted}
    return np.isin(codes, [code for code, value in enumerate(written) if spelling(value) in chosen])


def _not_a_condition(history: History, known: pd.DataFrame, name: str) -> GayauError:
    if name in (*AFTER_THE_OFF, "win_odds"):
        return GayauError(f"'{name}' is not known before the off, so it cannot select races.")
    if name in history.starters:
        return GayauError(
            f"'{name}' describes a runner, not a race. Use --by {name}, or test it in a strategy."
        )
    return unknown("condition of a race", name, known.columns)
