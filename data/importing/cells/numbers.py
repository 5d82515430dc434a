"""Numbers, with the field's own ways of writing them: 5/2, 2-3/4, 1:09.39, 9-7."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gayau.data.clock import clock_number
from gayau.data.coupling import lettered_number
from gayau.data.importing.cells import AmbiguousCell, BadCell
from gayau.data.rules.schema import POUNDS_A_KILOGRAM
from gayau.data.tables import DIVIDEND_STAKE, WITHDRAWN
from gayau.data.text import canonical

METRES_A_YARD = 0.9144

SCRATCHED = ("SCR", "SCRATCHED", "NR", "NON-RUNNER", "WD", "WITHDRAWN", "WR", "退出")
"""What cards and boards write for a horse that is out, besides the codes in `WITHDRAWN`."""
RESERVE = re.compile(r"(R|RES|RESERVE|SB|STAND.?BY|後備) ?\d*")

_DECIMAL_MARKS = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(E[+-]?\d+)?", re.ASCII),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+|(?=,\d))(,\d*)?(E[+-]?\d+)?", re.ASCII),
}
_UNITS = re.compile(r"^(HK ?)?[$£€] ?|(?<=\d)[ '](?=\d{3}(\D|$))| ?(M|米|LBS?|磅|S|L)$")

Convert = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Number:
    """A kind of number and the values that it can take."""

    what: str
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    spelt: Callable[[str], float | None] | None = None
    """Reads the kind's other spellings, giving NaN for 'no value' and None for text that is not one."""
    grouped: bool = False
    """Whether 880.000 is sure to mean thousands."""
    convert: Convert | None = None
    """From the unit that bare numbers are written in."""

    def converted(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            return np.round(self.convert(values), 6) if self.convert else values

    def allows(self, values: np.ndarray | float) -> np.ndarray:
        within = np.isfinite(values) & (values >= self.low) & (values <= self.high)
        return within & (values == np.floor(values)) if self.whole else within

    def __call__(self, cell: str, mark: str | None = None) -> float | None:
        """The cell's value. `mark` is the decimal mark, where the rest of its column shows it."""
        text = canonical(cell)
        spelt = self.spelt(text) if self.spelt else None
        if (spelt is None and not text) or (spelt is not None and math.isnan(spelt)):
            return None
        found = _readings(text) if spelt is None else {".": spelt}
        if self.convert and spelt is None:
            found = {decimal: float(self.converted(np.array(value))) for decimal, value in found.items()}
        readings = {decimal: value for decimal, value in found.items() if self.allows(value)}
        if not readings:
            raise BadCell(f"is not {self.what}")
        if len(set(readings.values())) == 1 or self.grouped:
            return max(readings.values())
        if mark is None and "," in text:
            raise AmbiguousCell(
                f"could be {readings[',']:g} or {readings['.']:g}. Write the one that you mean"
            )
        return readings[mark or "."]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that a column's numbers use before their decimals, if any of them shows it."""
    shown = (_readings(canonical(cell)) for cell in cells)
    return next((next(iter(readings)) for readings in shown if len(readings) == 1), None)


def _readings(text: str) -> dict[str, float]:
    """What the text is worth under each decimal mark that it can be read with."""
    text = _UNITS.sub("", text)
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, pattern in _DECIMAL_MARKS.items()
        if pattern.fullmatch(text)
    }


def _match(pattern: str, text: str) -> list[float] | None:
    found = re.fullmatch(pattern, text, re.ASCII)
    return [float((part or "0").replace(",", ".")) for part in found.groups()] if found else None


def fractional_odds(text: str) -> float | None:
    if re.fullmatch(r"(EVENS|EVEN|EVS|EV) ?[JC]?F?", text):
        return 2.0
    if text in SCRATCHED or text in WITHDRAWN:
        return math.nan
    odds = _match(r"(\d+) ?[/-] ?([1-9]\d*) ?[JC]?F?", text)
    return 1 + odds[0] / odds[1] if odds else _nought(text)


_MARGINS = {
    **dict.fromkeys(["NOSE", "NSE", "NS", "鼻位"], 0.05),
    **dict.fromkeys(["SH", "SHD", "短馬頭位"], 0.1),
    **dict.fromkeys(["HD", "HEAD", "頭位"], 0.2),
    **dict.fromkeys(["N", "NK", "NECK", "頸位"], 0.3),
    **dict.fromkeys(["DH", "DHT", "平頭馬"], 0.0),
    # "Many lengths" and "tailed off" give no figure.
    **dict.fromkeys(["ML", "TO", "DIST", "多個馬位", "遙遙落後", "未能完成賽事"], math.nan),
}


def _margin(text: str) -> float | None:
    # A horse that passed the post first and was then demoted is shown ahead of the winner.
    ahead = re.fullmatch(r"\+(\d+-)?(\d/\d|[^\d.,]+)|-\d*[.,]?\d+", text)
    parts = _match(r"(?:(\d+)[- ])?(\d)/([1-9])", text)
    return 0.0 if ahead else parts[0] + parts[1] / parts[2] if parts else _MARGINS.get(text)


def _clock(text: str) -> float | None:
    # A section may be followed by its halves.
    if split := _match(r"(\d+\.\d+)(?: \d+\.\d+)+", text):
        return split[0]
    if _match(r"0([.,:]0+)*", text):
        return math.nan
    parts = _match(r"(?:0?0:)?(\d+)(?::|M ?|\.(?=\d\d\.))([0-5]?\d(?:[.,]\d+)?)S?", text)
    return round(60 * parts[0] + parts[1], 6) if parts else None


def _stones(text: str) -> float | None:
    parts = _match(r"(\d\d?)(?:-|ST ?)(\d\d?)(?:LBS?)?", text)
    return 14 * parts[0] + parts[1] if parts else _kilograms(text)


def _kilograms(text: str) -> float | None:
    parts = _match(r"(\d+(?:[.,]\d+)?) ?(?:KGS?|公斤)", text)
    return round(parts[0] * POUNDS_A_KILOGRAM, 6) if parts else _nought(text)


def _kilograms_below(pounds: float) -> Convert:
    """No weight in pounds is so low, and none in kilograms so high."""
    return lambda weights: np.where(weights < pounds, weights * POUNDS_A_KILOGRAM, weights)


def _furlongs(text: str) -> float | None:
    text = re.sub(r"(\d?)-?1/2F", lambda half: f"{half[1] or 0}.5F", text)
    parts = _match(r"(?=.)(?:(\d)M ?)?(?:(\d\d?(?:\.\d)?)F ?)?(?:(\d+)Y(?:DS)?)?", text)
    return round(METRES_A_YARD * (1760 * parts[0] + 220 * parts[1] + parts[2])) if parts else _nought(text)


def _nought(text: str) -> float | None:
    """Scrapes write 0 for a figure that they do not know."""
    return math.nan if _match(r"0([.,]0+)?", text) else None


def _per_ticket(text: str) -> float | None:
    if text in ("REFUND", "退款", "NOT WIN", "未能勝出"):
        return math.nan
    quote = _match(r"\$?(\d+(?:\.\d+)?) ?/ ?\$([1-9]\d*(?:\.\d+)?)", text.replace(",", ""))
    return round(quote[0] * DIVIDEND_STAKE / quote[1], 2) if quote else None


def _numbered_race(text: str) -> float | None:
    undated = re.sub(r"^[\d/-]{8,10}[T ]", "", text)
    if number := clock_number(undated, dated=undated != text):
        return number
    parts = _match(r"(?:RACE|R|第)? ?(\d+) ?[場R]?(?: ?\(\d+\))?", undated)
    return parts[0] if parts else None


def _reserve_or_lettered(text: str) -> float | None:
    return math.nan if RESERVE.fullmatch(text) else lettered_number(text)


def _percent(text: str) -> float | None:
    parts = _match(r"(\d+(?:[.,]\d+)?) ?%", text)
    return parts[0] / 100 if parts else None


def _yes_or_no(text: str) -> float | None:
    return 1 if text in ("Y", "YES", "T", "TRUE") else 0 if text in ("N", "NO", "F", "FALSE") else None


def _years(text: str) -> float | None:
    parts = _match(r"(\d\d?) ?(?:YO|Y|YRS?|歲|歳)", text)
    return parts[0] if parts else _nought(text)


def _owed(text: str) -> float | None:
    """Spreadsheets may show -100 as (100) or 100-."""
    parts = _match(r"\((\d+(?:\.\d+)?)\)|(\d+(?:\.\d+)?)-", text)
    return -sum(parts) if parts else None


NUMBER = Number("a number", spelt=_owed)
RACE_NO = Number("a race number", 1, 999_999_999, whole=True, spelt=_numbered_race)
HORSE_NO = Number("a horse's number", 1, 999, whole=True, spelt=_reserve_or_lettered)
DRAW = Number("a draw", 1, 999, whole=True, spelt=_nought)
ODDS = Number("odds of 1 or more, such as 4.5 or 7/2", 1, 1e7, spelt=fractional_odds)
DIVIDEND = Number("what a stake of 10 returned, which is 10 or more", DIVIDEND_STAKE, 1e10, spelt=_per_ticket)
MARGIN = Number("a margin in lengths, such as 2.75 or 2-3/4", 0, 999, spelt=_margin)
SECONDS = Number("a time, such as 69.39 or 1:09.39", 2, 999, spelt=_clock)
CARRIED_WEIGHT = Number("a weight carried, in pounds", 30, 250, spelt=_stones, convert=_kilograms_below(84))
BODY_WEIGHT = Number(
    "a horse's weight, in pounds", 200, 2500, spelt=_kilograms, convert=_kilograms_below(660)
)
DISTANCE = Number("a distance in metres", 100, 10_000, spelt=_furlongs)
PRIZE = Number("a sum of money", 0, 1e12, grouped=True)
VOLUME = Number("a sum of money", 0, 1e12)
MINUTES = Number("a number of minutes before the off", -1e4, 1e4)
FLAG = Number("yes or no, or 1 or 0", 0, 1, whole=True, spelt=_yes_or_no)
PLACES = Number("a number of places paid", 0, 8, whole=True)
RATING = Number("an official rating", -50, 200, spelt=_nought)
AGE = Number("an age in years", 1, 30, whole=True, spelt=_years)
BRACKET = Number("a bracket's number", 1, 8, whole=True, spelt=_nought)
PROBABILITY = Number("a probability from 0 to 1, such as 0.25 or 25%", 0, 1, spelt=_percent)
SHARE = Number("a share of the stake from 0 to 1", 0, 1, spelt=_percent)
