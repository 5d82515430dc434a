"""The units that a user's table may be in: how each is converted, and which one a column is probably in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gayau.data.importing.cells import numbers
from gayau.data.importing.cells.numbers import Convert, Number
from gayau.data.tables import DIVIDEND_STAKE
from gayau.support.errors import GayauError, unknown


@dataclass(frozen=True)
class OddsUnit:
    """A way of quoting odds, and the thresholds by which `likely_odds_unit` recognises it.

    The thresholds are judgements: a book that is `misfit` from the usual one is more than a change of margin.
    """

    description: str
    to_decimal: Convert
    fit: float = 0.08
    """A race's book in this unit must be within this share of the usual book."""
    misfit: float = 0.17
    """Its book as decimal odds must be further than this share from the usual one."""


def _from_american(quote: np.ndarray) -> np.ndarray:
    """Convert moneyline odds: +250 wins 250 on a stake of 100, and -250 must be staked to win 100."""
    return np.where(np.abs(quote) < 100, 0, 1 + np.where(quote > 0, quote / 100, -100 / quote))


ODDS_UNITS = {
    "per-10": OddsUnit("dividends for a stake of 10", lambda dividend: dividend / 10),
    "per-100": OddsUnit("dividends for a stake of 100", lambda dividend: dividend / 100),
    "to-1": OddsUnit("odds to one, without the stake", lambda profit: profit + 1),
    # These are recognised by their signs, never by their books.
    "american": OddsUnit("American odds", _from_american, fit=0),
    # No other unit gives numbers so small, so any plausible margin will do.
    "probability": OddsUnit("probabilities", lambda chance: 1 / chance, fit=0.2),
    # Percentages and decimal odds are numbers of much the same size.
    "percent": OddsUnit("percentages", lambda chance: 100 / chance, fit=0.03, misfit=0.05),
}
"""By the value of `--odds-unit`."""
DIVIDEND_STAKES = np.array([0.1, 1, 2, 5, 20, 50, 100, 1000])
"""The stakes, besides gayau's own, that dividends are commonly quoted on."""
STRETCH = 20
"""Consecutive races that are judged together, so that one file in a wrong unit is found among many."""

_CONVERSIONS: dict[str, dict[str, Convert | None]] = {
    "odds": {"decimal": None} | {name: unit.to_decimal for name, unit in ODDS_UNITS.items()},
    "weight": {"lb": None, "kg": lambda kilograms: kilograms * numbers.POUNDS_A_KILOGRAM},
    "distance": {
        "m": None,
        "km": lambda kilometres: kilometres * 1000,
        "yards": lambda yards: np.round(yards * numbers.METRES_A_YARD),
        "furlongs": lambda furlongs: np.round(furlongs * 220 * numbers.METRES_A_YARD),
        "miles": lambda miles: np.round(miles * 1760 * numbers.METRES_A_YARD),
    },
}
QUANTITIES: dict[object, str] = {
    numbers.ODDS: "odds",
    numbers.CARRIED_WEIGHT: "weight",
    numbers.BODY_WEIGHT: "weight",
    numbers.DISTANCE: "distance",
}
"""The parsers whose unit the user may name, each with its field of `Units` and its `--QUANTITY-unit`."""


@dataclass(frozen=True)
class Units:
    """The units that the user gives for bare numbers. A cell such as 7/2 or 9-7 shows its own unit."""

    odds: str | None = None
    dividend_stake: float | None = None
    weight: str | None = None
    distance: str | None = None

    def __post_init__(self) -> None:
        for quantity, units in _CONVERSIONS.items():
            if (unit := getattr(self, quantity)) and unit.lower() not in units:
                raise unknown(f"{quantity} unit", unit, units)
        if self.dividend_stake is not None and not 0 < self.dividend_stake < math.inf:
            raise GayauError("--dividend-stake is the stake that dividends are quoted on, such as 1 or 100.")

    def applied_to(self, parser: Number) -> Number:
        """Return the parser, set to convert from these units."""
        if parser is numbers.DIVIDEND and self.dividend_stake:
            factor = DIVIDEND_STAKE / self.dividend_stake
            return replace(parser, convert=lambda dividend: dividend * factor)
        if (quantity := QUANTITIES.get(parser)) and (unit := getattr(self, quantity)):
            return replace(parser, convert=_CONVERSIONS[quantity][unit.lower()])
        return parser


def likely_odds_unit(
    odds: np.ndarray, race: np.ndarray, usual: np.ndarray | float, units: Iterable[str] = ODDS_UNITS
) -> tuple[str, int] | None:
    """Return the unit that most of some stretch of races fit, and the first race that fits it.

    `race` labels each of the `odds`, and `usual` is the sum of 1/odds to expect in each race, in order.
    """

    def error(decimal: np.ndarray) -> pd.Series:
        return (pd.Series(1 / decimal).groupby(race).sum() / usual - 1).abs()

    with np.errstate(divide="ignore"):
        as_decimal = error(odds)
        for name in units:
            unit = ODDS_UNITS[name]
            fits = (as_decimal > unit.misfit) & (error(unit.to_decimal(odds)) < unit.fit)
            if (stretches(fits).mean() > 0.5).any():
                return name, int(fits.idxmax())
    return None


def stretches(by_race: pd.Series) -> "pd.api.typing.Rolling":
    """Return a rolling window of `STRETCH` races, or of all of them if there are fewer."""
    return by_race.rolling(max(1, min(STRETCH, len(by_race))))
