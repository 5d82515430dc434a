"""The units that a user's table may be in, and how each becomes the store's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gayau.data.importing.cells import numbers
from gayau.data.importing.cells.numbers import Convert, Number
from gayau.data.tables import DIVIDEND_STAKE
from gayau.support.errors import GayauError, unknown


def _times(factor: float) -> Convert:
    return lambda values: values * factor


def _american(quote: np.ndarray) -> np.ndarray:
    """+250 wins 250 on a stake of 100, and -250 must be staked to win 100."""
    return np.where(np.abs(quote) < 100, 0, 1 + np.where(quote > 0, quote / 100, -100 / quote))


_ODDS: dict[str, Convert | None] = {
    "decimal": None,
    "per-10": _times(1 / 10),
    "per-100": _times(1 / 100),
    "to-1": lambda profit: profit + 1,
    "american": _american,
    "probability": lambda chance: 1 / chance,
    "percent": lambda chance: 100 / chance,
}
_WEIGHTS: dict[str, Convert | None] = {"lb": None, "kg": _times(numbers.POUNDS_A_KILOGRAM)}
_DISTANCES: dict[str, Convert | None] = {
    "m": None,
    "km": _times(1000),
    "yards": lambda yards: np.round(yards * numbers.METRES_A_YARD),
    "furlongs": lambda furlongs: np.round(furlongs * 220 * numbers.METRES_A_YARD),
    "miles": lambda miles: np.round(miles * 1760 * numbers.METRES_A_YARD),
}


@dataclass(frozen=True)
class Units:
    """What the user says that bare numbers are in. A cell such as 7/2 or 9-7 shows its own unit."""

    odds: str | None = None
    dividend_stake: float | None = None
    weight: str | None = None
    distance: str | None = None

    def __post_init__(self) -> None:
        for kind, units in (("odds", _ODDS), ("weight", _WEIGHTS), ("distance", _DISTANCES)):
            if (unit := getattr(self, kind)) and unit.lower() not in units:
                raise unknown(f"{kind} unit", unit, units)
        if self.dividend_stake is not None and not 0 < self.dividend_stake < math.inf:
            raise GayauError("--dividend-stake is the stake that dividends are quoted on, such as 1 or 100.")

    def reader(self, kind: Callable[[str], float | None]) -> Callable[[str], float | None]:
        """The kind of number, read in these units."""
        unit, units = self._of(kind)
        if kind is numbers.DIVIDEND and self.dividend_stake:
            return replace(numbers.DIVIDEND, convert=_times(DIVIDEND_STAKE / self.dividend_stake))
        return replace(kind, convert=units[unit.lower()]) if unit and isinstance(kind, Number) else kind

    def _of(self, kind: object) -> tuple[str | None, dict[str, Convert | None]]:
        if kind in (numbers.CARRIED_WEIGHT, numbers.BODY_WEIGHT):
            return self.weight, _WEIGHTS
        if kind is numbers.DISTANCE:
            return self.distance, _DISTANCES
        return (self.odds, _ODDS) if kind is numbers.ODDS else (None, {})


OPTIONS: dict[object, str] = {
    numbers.ODDS: "--odds-unit",
    numbers.DIVIDEND: "--dividend-stake",
    numbers.CARRIED_WEIGHT: "--weight-unit",
    numbers.BODY_WEIGHT: "--weight-unit",
    numbers.DISTANCE: "--distance-unit",
}
"""The option that converts each kind of number."""
