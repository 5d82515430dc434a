"""Parsers for where a race is run and on what terms, which give the store's vocabulary."""

import re

from gayau.data.importing.cells import BadCell
from gayau.data.importing.cells.numbers import DISTANCE
from gayau.data.rules.spellings import vocabulary
from gayau.data.text import canonical, free_text, normalise_text


def venue(cell: str, circuit: str | None = None) -> str | None:
    """Return DUNDALK for 'Dundalk (AW) (IRE)'."""
    spellings = vocabulary(circuit)
    text = re.sub("|".join(spellings.venue_suffixes), "", canonical(cell))
    return spellings.venues.get(text.replace(" ", ""), text) or None


def going(cell: str, circuit: str | None = None) -> str | None:
    text = canonical(cell)
    return vocabulary(circuit).goings.get(text, text) or None


def surface(cell: str) -> str | None:
    """Return TURF for 'TURF - "A" Course'."""
    text = canonical(cell)
    if re.search("TURF|草地", text):
        return "TURF"
    if re.search(r"ALL.?WEATHER|\bAWT?\b|全天候|泥地", text):
        return "AWT"
    return re.sub(_RAIL + _COURSE, "", text).strip(" ,-") or None


_RAIL = r"""["']?(?<![A-Z])[A-D](?:\+[0-9])?(?![A-Z])["']? ?"""
_COURSE = "(?:COURSE|TRACK|RAIL|賽道|跑道)?"
_SURFACES = "TURF|GRASS|DIRT|SAND|SYNTHETIC|POLYTRACK|TAPETA|ALL.?WEATHER|AWT?|草地|泥地|全天候"


def describes_track(cell: str) -> bool:
    """Return True for 'TURF - "A" Course' and 'B+2', but not for 'Ascot' or 'Kempton (AW)'."""
    rest = re.sub(rf"{_SURFACES}|{_RAIL}|INNER|OUTER|MAIN|{_COURSE}", "", canonical(cell))
    return not rest.strip(' ,/()"-')


def direction(cell: str) -> str | None:
    text = canonical(cell)
    for way, pattern in _DIRECTIONS.items():
        if re.fullmatch(pattern, text):
            return way
    if text:
        raise BadCell("is not left, right or straight")
    return None


_DIRECTIONS = {
    "left": "LH?|LEFT(.?HAND(ED)?)?|(ANTI|COUNTER).?CLOCKWISE|左",
    "right": "RH?|RIGHT(.?HAND(ED)?)?|CLOCKWISE|右",
    "straight": "S|STRAIGHT|直線?",
}


def rail(cell: str) -> str | None:
    """Return C+3 for 'TURF - "C+3" Course'."""
    found = re.search(r'(?:^|["\'\s-])([A-C](?:\+[0-9])?)(?:$|["\']| COURSE| ?賽道)', canonical(cell))
    return found[1] if found else None


# A result page describes its race in one line: 'Class 4 - 1200M - (60-40)'.
_DISTANCE = re.compile(r"[ ,-]*\b([0-9]{3,4}) ?(?:M\b|米).*", re.IGNORECASE)
_BAND = re.compile(r"(?<![0-9])([0-9]{1,3} ?(?:- ?[0-9]{1,3}(?![0-9M米])|\+))")
_GROUPS = {f"G{n}": f"Group {word}" for n, word in enumerate(("One", "Two", "Three"), 1)}


def race_class(cell: str, circuit: str | None = None) -> str | None:
    text = _DISTANCE.sub("", normalise_text(cell))
    if numbered := re.fullmatch(r"(?:(?:race )?class|c)? ?([1-7])(?:\.0)?", text, re.IGNORECASE):
        return f"Class {numbered[1]}"
    for printed, name in vocabulary(circuit).classes.items():
        text = text.replace(printed, name)
    return free_text(_GROUPS.get(re.sub("^GROUP[ -]?", "G", text.upper()), text))


def described_distance(cell: str) -> float | None:
    found = _DISTANCE.search(normalise_text(cell))
    return DISTANCE(found[1]) if found else None


def rating_band(cell: str) -> str | None:
    found = _BAND.search(canonical(cell))
    return found[1].replace(" ", "") if found else None


_HANDICAP = re.compile(r"handicap|\bh'?(ca|c)p\b|nursery( stakes)?( \(|$)|讓賽|让赛|ハンデ", re.IGNORECASE)
_OTHER_TERMS = re.compile(
    r"\b(maiden|novices?|conditions|claiming|selling|classified|weight.for.age|wfa|set weights)\b"
    "|平磅|馬齢|定量|別定",
    re.IGNORECASE,
)


def handicap(race_name: str) -> float | None:
    """Return 1 if a race's name says that it is a handicap, 0 if it states other terms, and otherwise None.

    A nursery is a handicap for two-year-olds. A short name, such as 'Melbourne Cup', does not tell.
    """
    return 1.0 if _HANDICAP.search(race_name) else 0.0 if _OTHER_TERMS.search(race_name) else None


def titled_handicap(title: str) -> float:
    """Return 1 or 0 for a race's full official title, which always says so if the race is a handicap."""
    return handicap(title) or 0.0
