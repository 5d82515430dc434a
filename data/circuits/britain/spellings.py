"""Parsers from the Racing Post's cells to the store's vocabulary."""

import re

from gayau.data.importing.cells import conditions
from gayau.data.text import canonical

_SUFFIX = re.compile(r" ?\((?!AW\))([A-Z]{2,3})\)")


def country(cell: str) -> str | None:
    """Return IRE for 'Dundalk (AW) (IRE)'."""
    found = _SUFFIX.search(canonical(cell))
    return found[1] if found else None


def course(cell: str) -> str | None:
    """Return a course's name. Older versions of rpscrape put it as in its URL: market-rasen, kempton-aw."""
    name = cell.removesuffix("-aw").replace("-", " ") if cell.islower() else cell
    return conditions.venue(_SUFFIX.sub("", canonical(name)))


def all_weather(course: str) -> str | None:
    return "AWT" if re.search(r"\bAW\b", course.upper()) else "TURF"


def pattern(cell: str) -> str | None:
    """Return the group of a top race, which is always Class 1. Over jumps and abroad it is a grade."""
    if group := re.search(r"(?:Group|Grade) ([123])", cell):
        return f"G{group[1]}"
    return "Listed" if "Listed" in cell else None


_GEAR = {"e/s": "ES", "b": "B", "v": "V", "h": "H", "t": "TT", "p": "CP", "e": "EH"}
_SEXES = dict.fromkeys("FM", "female") | dict.fromkeys("CHRG", "male")


def gear(cell: str) -> str | None:
    """Return TT/CP1 for 'tp1'."""
    items = re.findall(r"(e/s|[a-z])([12]?)", cell.lower())
    return "/".join(_GEAR.get(item, item.upper()) + use for item, use in items) or None


def sex(cell: str) -> str | None:
    """Return male or female. A page may show a gelding that came after its race, so a gelding is male."""
    return _SEXES.get(cell.upper())


_STATUSES = {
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


def status(cell: str) -> str | None:
    """Return the status of a runner that did not finish."""
    return _STATUSES.get(cell, "DNF")
