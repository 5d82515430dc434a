"""Formatting figures and common phrases for reports. A figure that does not exist is a dash."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text

from gayau.support.messages import money, plural

if TYPE_CHECKING:
    from gayau.api.backtesting import Run
    from gayau.api.evaluating import Evaluation
    from gayau.api.results import Source

_CENTS_UNDER, _MILLIONS_FROM, _EXPONENT_FROM = 1e5, 1e7, 1e12

GAIN = "Gain is how much more chance a model gave the winners than the market did: +0.010 is 1% more."
GAIN_AND_ERROR = f"{GAIN} After ± comes its standard error; a gain under twice that could be luck."


def figure(value: float | None, form: str) -> str:
    return "-" if value is None or math.isnan(value) else format(value, form)


def count(value: float | None) -> str:
    return figure(value, ",.0f")


def percent(value: float | None, signed: bool = False) -> str:
    return figure(value, "+z.1%" if signed else ".1%")


@dataclass(frozen=True)
class Money:
    """A formatter for sums of money in one currency."""

    currency: str

    def __call__(self, value: float, signed: bool = False) -> str:
        """Format a sum in about ten characters at most, so that a table of them fits."""
        if math.isnan(value):
            return "-"
        if abs(value) >= _EXPONENT_FROM:
            return money(value, self.currency, signed, ".2e")
        if abs(value) >= _MILLIONS_FROM:
            return money(value / 1e6, self.currency, signed, ",.1f") + "M"
        return money(value if abs(value) < _CENTS_UNDER else round(value, 0), self.currency, signed)


def interval(low: float | None, high: float | None) -> str:
    """Format the ends of an ROI's interval, with no decimals from 100% up."""
    if low is None or high is None or math.isnan(low):
        return "-"
    return " to ".join(format(end, "+.1%" if abs(end) < 1 else "+,.0%") for end in (low, high))


def profit_cell(amount: float, money: Money) -> Text:
    """Format a profit in green, or a loss in red."""
    return Text(money(amount, signed=True), _colour(amount))


def roi_cell(roi: float | None) -> Text:
    """Format an ROI in green or red, by its sign."""
    return Text(percent(roi, signed=True), _colour(roi or 0))


def _colour(amount: float) -> str:
    return "green" if amount > 0 else "red" if amount < 0 else ""


def setting(value: object) -> str:
    """Format a setting's value without the noise of floating point."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def key_values(values: Mapping[str, object]) -> str:
    """Format settings as `a=1, b=2`."""
    return ", ".join(f"{key}={setting(value)}" for key, value in values.items())


def is_set(value: object) -> bool:
    """Return whether a setting is worth showing. None and infinity both mean no limit."""
    return value is not None and value != math.inf


def capital(text: str) -> str:
    """Capitalise the first letter, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def plus_minus(value: float, error: float) -> str:
    """Format a gain with its standard error."""
    return f"{figure(value, '+.4f')} ± {figure(error, '.4f')}"


def period(source: "Source") -> str:
    """Describe the period and its races, and any that were left out."""
    left_out = f" Left out: {source.omissions}." if source.omissions else ""
    circuit = "" if source.simulated else f"{source.circuit}: "
    return f"{circuit}{plural(source.races, 'race')}, {source.first} to {source.last}.{left_out}"


def data_of(source: "Source") -> str:
    """Describe the races for a page's last section, marking simulated ones."""
    return f"{source.label}: {period(source)}" if source.simulated else period(source)


def basis(run: "Run | Evaluation", source: "Source", verb: str = "Bets chosen") -> list[str]:
    """Describe which races were run, and which odds could be seen in them."""
    kinds = {
        "a board (odds read before the off)": run.preoff_races - run.card_races,
        "the card alone (no odds)": run.card_races,
        "the final odds (hindsight)": source.races - run.preoff_races,
    }
    seen = [
        f"{kind} in {'every race' if races == source.races else plural(races, 'race')}"
        for kind, races in sorted(kinds.items(), key=lambda each: -each[1])
        if races
    ]
    options = f"--odds {run.odds}" + (f" --at {run.at}" if run.at else "")
    only = [f"Only races with {' and '.join(run.where)}."] if run.where else []
    return [*only, f"{verb} on {', and on '.join(seen)}: {options}."]
