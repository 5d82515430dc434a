"""Parsers for horses, their gear, and the people who ride and train them."""

import re

from gayau.data.importing.cells import BadCell
from gayau.data.rules.spellings import all_spellings
from gayau.data.text import canonical, free_text, identifier

_SCHEMES = [circuit.brands for circuit in all_spellings() if circuit.brands]
_BRAND = "|".join(scheme.pattern for scheme in _SCHEMES)
_BRANDED = re.compile(rf"(.*?) ?[(（][A-Z]?({_BRAND})[)）]", re.IGNORECASE)
_BRED = re.compile(r" ?\(([A-Z]{2,3})\)$")
_SCRATCHED = re.compile(r" ?[(（](?:scratched|withdrawn|退出)[)）]", re.IGNORECASE)


def horse_name(cell: str) -> str | None:
    """Return LUCKY for 'LUCKY (H130)' or 'LUCKY (IRE)'."""
    if "(" not in cell and "（" not in cell:
        return free_text(cell)
    cell = _BRED.sub("", _SCRATCHED.sub("", cell))
    branded = _BRANDED.fullmatch(cell)
    return free_text(branded[1] if branded else cell)


def brand(cell: str) -> str | None:
    """Return H130 for 'LUCKY (H130)'."""
    branded = cell[-1] in ")）" and _BRANDED.fullmatch(_SCRATCHED.sub("", cell))
    return branded[2].upper() if branded else None


def horse_id(cell: str) -> str | None:
    """Return an official id or brand number in its stored form, or else the user's own id."""
    for scheme in _SCHEMES:
        if official := scheme.parse(cell.upper()):
            return official
    return identifier(cell)


def scratched_name(cell: str) -> str | None:
    """Return the status of 'LUCKY (Scratched)'."""
    return "WV" if _SCRATCHED.search(cell) else None


_CLAIM = re.compile(r" ?[(（] ?-? ?([0-9]{1,2}) ?[)）]$")


def person(cell: str) -> str | None:
    """Return C L Chau for 'C L Chau (-2)'."""
    return identifier(_CLAIM.sub("", cell))


def allowance(cell: str) -> float | None:
    """Return the 2 pounds that 'C L Chau (-2)' claims."""
    claim = _CLAIM.search(cell)
    return float(claim[1]) if claim else None


def gear(cell: str) -> str:
    return canonical(cell) or "--"


_SEXES = {
    "colt": "C",
    "horse": "H STALLION ENTIRE",
    "gelding": "G セ 騸 閹",
    "rig": "R RIDGLING",
    "filly": "F",
    "mare": "M",
}
_SEX = {spelt: sex for sex, others in _SEXES.items() for spelt in [sex.upper(), *others.split()]}


def sex(cell: str) -> str | None:
    """Return 'gelding' for 'g'. A circuit's own word, such as 'female', stays as it is."""
    text = canonical(cell)
    if re.search("[0-9]", text):
        raise BadCell("is not a horse's sex")
    return _SEX.get(text, text.lower()) or None


def bred(cell: str) -> str | None:
    """Return IRE for 'LUCKY (IRE)'."""
    found = cell[-1] == ")" and _BRED.search(cell)
    return found[1] if found else None


def country(cell: str) -> str | None:
    return canonical(cell).strip("()") or None
