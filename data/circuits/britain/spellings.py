"""Cells as the Racing Post prints them, each read into the store's words."""

import re

from gayau.data.importing.cells import conditions
from gayau.data.importing.cells.text import plain

_AT_HOME = ("GB", "IRE")
_SUFFIX = re.compile(r" ?\((?!AW\))([A-Z]{2,3})\)")


def country(cell: str) -> str | None:
    """IRE, from 'Dundalk (AW) (IRE)'."""
    found = _SUFFIX.search(plain(cell))
    return found[1] if found else None


def course(cell: str) -> str | None:
    """Older versions of rpscrape write a course as in its address: market-rasen, kempton-aw."""
    name = cell.removesuffix("-aw").replace("-", " ") if cell.islower() else cell
    return conditions.venue(_SUFFIX.sub("", plain(name)))


def abroad(country: str) -> str:
    """What follows a course's name, since there is an Ascot in Australia too."""
    return "" if country in _AT_HOME else f" ({country})"


def all_weather(course: str) -> str | None:
    return "AWT" if re.search(r"\bAW\b", course.upper()) else "TURF"


def surface(cell: str) -> str | None:
    return None if cell == "Unknown" else cell


def pattern(cell: str) -> str | None:
    """The top races, which are all of Class 1. Over jumps and abroad a group is called a grade."""
    if group := re.search(r"(?:Group|Grade) ([123])", cell):
        return f"G{group[1]}"
    return "Listed" if "Listed" in cell else None


def obstacles(race_type: str) -> str | None:
    return "1" if re.search("hurdle|chase|nh", race_type, re.IGNORECASE) else None


_GEAR = {"e/s": "ES", "b": "B", "v": "V", "h": "H", "t": "TT", "p": "CP", "e": "EH"}


def gear(cell: str) -> str | None:
    """TT/CP1, from 'tp1'."""
    items = re.findall(r"(e/s|[a-z])([12]?)", cell.lower())
    return "/".join(_GEAR.get(item, item.upper()) + use for item, use in items) or None


def sex(cell: str) -> str | None:
    """A gelding counts as a male: a page read today may show an operation that came after its race."""
    return (dict.fromkeys("FM", "female") | dict.fromkeys("CHRG", "male")).get(cell.upper())


_FATES = {
    "PulledUp": "PU",
    "Fell": "FE",
    "BroughtDown": "FE",
    "SlippedUp": "FE",
    "UnseatedRider": "UR",
    "RefusedToRace": "TNP",
    "LeftAtStart": "TNP",
    "Disqualified": "DISQ",
    "RaceVoid": "VOID",
    "CompletedRace": None,
}


def fate(cell: str) -> str | None:
    """The code of a runner that did not finish."""
    return _FATES.get(cell, "DNF")
