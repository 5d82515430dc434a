"""Text as cells hold it."""

import re
import unicodedata

from gayau.support.words import FORMULA

_GUARD = re.compile(f"^'+(?={FORMULA})")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_LOOKALIKES = str.maketrans(
    "–—−⁄“”" + "场马号骑师练实际负档头离时间独赢赔赛级奖胜组备评围体状况编颈个远遥后无软烂湿连单环拣宝条岁国",
    '---/""' + "場馬號騎師練實際負檔頭離時間獨贏賠賽級獎勝組備評圍體狀況編頸個遠遙後無軟爛濕連單環揀寶條歲國",
)
_AT_ONCE = 64
_PUNCTUATION = re.compile(r"[\W_]")
_EMPTY = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "None"])


class BadCell(ValueError):
    """The message completes a sentence that starts with the cell's text: 'is not a date'."""


def tidy(cell: str) -> str | None:
    """The cell without its padding, or None if it is empty."""
    if not cell.isprintable():
        cell = _UNPRINTABLE.sub(" ", _COLOUR_CODE.sub("", cell))
    cell = unicodedata.normalize("NFC", " ".join(cell.split()) if "  " in cell else cell.strip())
    if cell.startswith("'"):
        cell = _GUARD.sub("", cell)
    return None if cell in _EMPTY else cell


def tidy_all(cells: list[str]) -> list[str | None]:
    """Most cells need no tidying, which is far quicker to tell of many at once."""
    tidied: list[str | None] = []
    for start in range(0, len(cells), _AT_ONCE):
        some = cells[start : start + _AT_ONCE]
        joined = f" {' '.join(some)} "
        if tidy(joined) == joined[1:-1] and " '" not in joined:
            tidied += [None if cell in _EMPTY else cell for cell in some]
        else:
            tidied += map(tidy, some)
    return tidied


def ordinary(cell: str) -> str:
    """The cell in ordinary-width characters and punctuation, and in the Club's traditional Chinese."""
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", re.sub("(?<=[0-9])(?=[¼½¾])", "-", cell)).translate(_LOOKALIKES)


def plain(cell: str) -> str:
    """The ordinary cell in capitals and without a full stop, or '' if it is only dashes."""
    cell = ordinary(cell).upper().strip().removesuffix(".")
    return cell if cell.strip("-") else ""


def words(cell: str) -> str | None:
    return cell if cell.strip("-") else None


def identifier(cell: str) -> str | None:
    """An id, which a column with gaps may have turned from 12 into 12.0."""
    return words(cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell)


def spelling(name: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold())
