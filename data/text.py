"""Cleaning and normalising text, so that cells and names can be compared however they were typed."""

import re
import unicodedata

from gayau.support.messages import FORMULA

_FORMULA_ESCAPE = re.compile(f"^'+(?={FORMULA})")
_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_VARIANT_CHARACTERS = str.maketrans(
    "–—−⁄“”" + "场马号骑师练实际负档头离时间独赢赔赛级奖胜组备评围体状况编颈个远遥后无软烂湿连单环拣宝条岁国",
    '---/""' + "場馬號騎師練實際負檔頭離時間獨贏賠賽級獎勝組備評圍體狀況編頸個遠遙後無軟爛濕連單環揀寶條歲國",
)
"""Typographic punctuation to ASCII, and the simplified characters of racing terms to traditional ones."""
_PUNCTUATION = re.compile(r"[\W_]")
_MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "None"])


def clean(cell: str) -> str | None:
    """Strip padding, control characters and formula escapes. Return None for a missing value."""
    if not cell.isprintable():
        cell = _UNPRINTABLE.sub(" ", _ANSI_COLOUR.sub("", cell))
    cell = unicodedata.normalize("NFC", " ".join(cell.split()) if "  " in cell else cell.strip())
    if cell.startswith("'"):
        cell = _FORMULA_ESCAPE.sub("", cell)
    return None if cell in _MISSING else cell


def normalise_text(cell: str) -> str:
    """Convert to ordinary-width characters, ASCII punctuation and traditional Chinese."""
    if cell.isascii():
        return cell
    separated = re.sub("(?<=[0-9])(?=[¼½¾])", "-", cell)
    return unicodedata.normalize("NFKC", separated).translate(_VARIANT_CHARACTERS)


def canonical(cell: str) -> str:
    """Return the normalised cell in capitals, without a final full stop, or '' if it is only dashes."""
    cell = normalise_text(cell).upper().strip().removesuffix(".")
    return cell if cell.strip("-") else ""


def free_text(cell: str) -> str | None:
    """Return the cell as written, or None if it is only dashes."""
    return cell if cell.strip("-") else None


def identifier(cell: str) -> str | None:
    """Return an id as text, without the '.0' that a numeric column with gaps adds."""
    return free_text(cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell)


def name_key(name: str) -> str:
    """Return the key by which names and headers are matched: no case, spaces or punctuation."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold())
