"""Parsers for numbers, including racing's own notations: 5/2, 2-3/4, 1:09.39, 9-7.

Each parser's limits are judgements, wide enough for any real value, that catch a wrong column or unit.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gayau.data.clock import clock_number
from gayau.data.importing.cells import AmbiguousCell, BadCell
from gayau.data.rules import POUNDS_A_KILOGRAM
from gayau.data.runner_numbers import lettered_number
from gayau.data.tables import DIVIDEND_STAKE, WITHDRAWN
from gayau.data.text import canonical

METRES_A_YARD = 0.9144

SCRATCHED = ("SCR", "SCRATCHED", "NR", "NON-RUNNER", "WD", "WITHDRAWN", "WR", "退出")
"""The words that cards and boards use for a scratched horse, besides the codes in `WITHDRAWN`."""
RESERVE = re.compile(r"(R|RES|RESERVE|SB|STAND.?BY|後備) ?\d*")

_DECIMAL_MARKS = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(E[+-]?\d+)?", re.ASCII),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+|(?=,\d))(,\d*)?(E[+-]?\d+)?", re.ASCII),
}
_UNITS_AND_SPACING = re.compile(r"^(HK ?)?[$£€] ?|(?<=\d)[ '](?=\d{3}(\D|$))| ?(M|米|LBS?|磅|S|L)$")

Convert = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Number:
    """A parser for one kind of number, with the range of values that it allows."""

    what: str
    """The kind of number, as it completes 'is not ...'."""
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    special: Callable[[str], float | None] | None = None
    """Parses the kind's special notations. It returns NaN for 'no value', and None for other text."""
    grouped: bool = False
    """True if a separator, as in 880.000, always marks thousands."""
    convert: Convert | None = None
    """Converts bare numbers to the store's unit."""

    def converted(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            return np.round(self.convert(values), 6) if self.convert else values

    def allows(self, values: np.ndarray | float) -> np.ndarray:
        within = np.isfinite(values) & (values >= self.low) & (values <= self.high)
        return within & (values == np.floor(values)) if self.whole else within

    def __call__(self, cell: str, mark: str | None = None) -> float | None:
        """Parse a cell. `mark` is the decimal mark, if the rest of the column shows it."""
        text = canonical(cell)
        special = self.special(text) if self.special else None
        if (special is None and not text) or (special is not None and math.isnan(special)):
            return None
        found = _candidates(text) if special is None else {".": special}
        if self.convert and special is None:
            found = {decimal: float(self.converted(np.array(value))) for decimal, value in found.items()}
        candidates = {decimal: value for decimal, value in found.items() if self.allows(value)}
        if not candidates:
            raise BadCell(f"is not {self.what}")
        if len(set(candidates.values())) == 1 or self.grouped:
            return max(candidates.values())
        if mark is None and "," in text:
            raise AmbiguousCell(
                f"could be {candidates[',']:g} or {candidates['.']:g}. Write the one that you mean"
            )
        return candidates[mark or "."]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of a column's numbers, if any of them shows it."""
    by_cell = (_candidates(canonical(cell)) for cell in cells)
    return next((next(iter(candidates)) for candidates in by_cell if len(candidates) == 1), None)


def _candidates(text: str) -> dict[str, float]:
    """Return the text's value under each decimal mark that it is valid with."""
    text = _UNITS_AND_SPACING.sub("", text)
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, pattern in _DECIMAL_MARKS.items()
        if pattern.fullmatch(text)
    }


def _captured_numbers(pattern: str, text: str) -> list[float] | None:
    """Return the pattern's groups as numbers, with 0 for an absent group, or None if it does not match."""
    found = re.fullmatch(pattern, text, re.ASCII)
    return [float((part or "0").replace(",", ".")) for part in found.groups()] if found else None


def fractional_odds(text: str) -> float | None:
    """Convert '5/2' or 'EVENS' to decimal odds. A scratching gives NaN."""
    if re.fullmatch(r"(EVENS|EVEN|EVS|EV) ?[JC]?F?", text):
        return 2.0
    if text in SCRATCHED or text in WITHDRAWN:
        return math.nan
    odds = _captured_numbers(r"(\d+) ?[/-] ?([1-9]\d*) ?[JC]?F?", text)
    return 1 + odds[0] / odds[1] if odds else _zero_as_missing(text)


_MARGINS = {
    **dict.fromkeys(["NOSE", "NSE", "NS", "鼻位"], 0.05),
    **dict.fromkeys(["SH", "SHD", "短馬頭位"], 0.1),
    **dict.fromkeys(["HD", "HEAD", "頭位"], 0.2),
    **dict.fromkeys(["N", "NK", "NECK", "頸位"], 0.3),
    **dict.fromkeys(["DH", "DHT", "平頭馬"], 0.0),
    # "Many lengths" and "tailed off" give no figure.
    **dict.fromkeys(["ML", "TO", "DIST", "多個馬位", "遙遙落後", "未能完成賽事"], math.nan),
}
"""The conventional number of lengths for each margin that is given in words."""


def _margin(text: str) -> float | None:
    # A horse that passed the post first and was then demoted is shown ahead of the winner.
    ahead = re.fullmatch(r"\+(\d+-)?(\d/\d|[^\d.,]+)|-\d*[.,]?\d+", text)
    parts = _captured_numbers(r"(?:(\d+)[- ])?(\d)/([1-9])", text)
    return 0.0 if ahead else parts[0] + parts[1] / parts[2] if parts else _MARGINS.get(text)


def _duration(text: str) -> float | None:
    # A section may be followed by its halves.
    if split := _captured_numbers(r"(\d+\.\d+)(?: \d+\.\d+)+", text):
        return split[0]
    if _captured_numbers(r"0([.,:]0+)*", text):
        return math.nan
    parts = _captured_numbers(r"(?:0?0:)?(\d+)(?::|M ?|\.(?=\d\d\.))([0-5]?\d(?:[.,]\d+)?)S?", text)
    return round(60 * parts[0] + parts[1], 6) if parts else None


def _stones(text: str) -> float | None:
    parts = _captured_numbers(r"(\d\d?)(?:-|ST ?)(\d\d?)(?:LBS?)?", text)
    return 14 * parts[0] + parts[1] if parts else _kilograms(text)


def _kilograms(text: str) -> float | None:
    parts = _captured_numbers(r"(\d+(?:[.,]\d+)?) ?(?:KGS?|公斤)", text)
    return round(parts[0] * POUNDS_A_KILOGRAM, 6) if parts else _zero_as_missing(text)


def _kilograms_if_below(pounds: float) -> Convert:
    """Return a conversion that takes weights below `pounds`, which is too light to be real, as kilograms."""
    return lambda weights: np.where(weights < pounds, weights * POUNDS_A_KILOGRAM, weights)


def _furlongs(text: str) -> float | None:
    text = re.sub(r"(\d?)-?1/2F", lambda half: f"{half[1] or 0}.5F", text)
    parts = _captured_numbers(r"(?=.)(?:(\d)M ?)?(?:(\d\d?(?:\.\d)?)F ?)?(?:(\d+)Y(?:DS)?)?", text)
    if not parts:
        return _zero_as_missing(text)
    miles, furlongs, yards = parts
    return round(METRES_A_YARD * (1760 * miles + 220 * furlongs + yards))


def _zero_as_missing(text: str) -> float | None:
    """Return NaN for 0, which scrapers write for a figure that they do not know."""
    return math.nan if _captured_numbers(r"0([.,]0+)?", text) else None


def _dividend_with_stake(text: str) -> float | None:
    """Convert a dividend that states its stake, such as '386.50/$1', to `DIVIDEND_STAKE`."""
    if text in ("REFUND", "退款", "NOT WIN", "未能勝出"):
        return math.nan
    quote = _captured_numbers(r"\$?(\d+(?:\.\d+)?) ?/ ?\$([1-9]\d*(?:\.\d+)?)", text.replace(",", ""))
    return round(quote[0] * DIVIDEND_STAKE / quote[1], 2) if quote else None


def _race_number(text: str) -> float | None:
    undated = re.sub(r"^[\d/-]{8,10}[T ]", "", text)
    if number := clock_number(undated, dated=undated != text):
        return number
    parts = _captured_numbers(r"(?:RACE|R|第)? ?(\d+) ?[場R]?(?: ?\(\d+\))?", undated)
    return parts[0] if parts else None


def _reserve_or_lettered(text: str) -> float | None:
    return math.nan if RESERVE.fullmatch(text) else lettered_number(text)


def _percent(text: str) -> float | None:
    parts = _captured_numbers(r"(\d+(?:[.,]\d+)?) ?%", text)
    return parts[0] / 100 if parts else None


def _yes_or_no(text: str) -> float | None:
    return 1 if text in ("Y", "YES", "T", "TRUE") else 0 if text in ("N", "NO", "F", "FALSE") else None


def _age(text: str) -> float | None:
    parts = _captured_numbers(r"(\d\d?) ?(?:YO|Y|YRS?|歲|歳)", text)
    return parts[0] if parts else _zero_as_missing(text)


def _accounting_negative(text: str) -> float | None:
    """Parse '(100)' and '100-', which spreadsheets may show for -100."""
    parts = _captured_numbers(r"\((\d+(?:\.\d+)?)\)|(\d+(?:\.\d+)?)-", text)
    return -sum(parts) if parts else None


NUMBER = Number("a number", special=_accounting_negative)
RACE_NO = Number("a race number", 1, 999_999_999, whole=True, special=_race_number)
HORSE_NO = Number("a horse's number", 1, 999, whole=True, special=_reserve_or_lettered)
DRAW = Number("a draw", 1, 999, whole=True, special=_zero_as_missing)
ODDS = Number("odds of 1 or more, such as 4.5 or 7/2", 1, 1e7, special=fractional_odds)
DIVIDEND = Number(
    "what a stake of 10 returned, which is 10 or more", DIVIDEND_STAKE, 1e10, special=_dividend_with_stake
)
MARGIN = Number("a margin in lengths, such as 2.75 or 2-3/4", 0, 999, special=_margin)
SECONDS = Number("a time, such as 69.39 or 1:09.39", 2, 999, special=_duration)
CARRIED_WEIGHT = Number(
    "a weight carried, in pounds", 30, 250, special=_stones, convert=_kilograms_if_below(84)
)
BODY_WEIGHT = Number(
    "a horse's weight, in pounds", 200, 2500, special=_kilograms, convert=_kilograms_if_below(660)
)
DISTANCE = Number("a distance in metres", 100, 10_000, special=_furlongs)
PRIZE = Number("a sum of money", 0, 1e12, grouped=True)
VOLUME = Number("a sum of money", 0, 1e12)
MINUTES = Number("a number of minutes before the off", -1e4, 1e4)
FLAG = Number("yes or no, or 1 or 0", 0, 1, whole=True, special=_yes_or_no)
PLACES = Number("a number of places paid", 0, 8, whole=True)
RATING = Number("an official rating", -50, 200, special=_zero_as_missing)
AGE = Number("an age in years", 1, 30, whole=True, special=_age)
BRACKET = Number("a bracket's number", 1, 8, whole=True, special=_zero_as_missing)
PROBABILITY = Number("a probability from 0 to 1, such as 0.25 or 25%", 0, 1, special=_percent)
SHARE = Number("a share of the stake from 0 to 1", 0, 1, special=_percent)
