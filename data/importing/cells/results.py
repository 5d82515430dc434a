"""Parsers for a runner's result, in the words and codes of result pages."""

import re

from gayau.data.importing.cells import BadCell
from gayau.data.importing.cells.numbers import FLAG, RESERVE, SCRATCHED
from gayau.data.tables import FINISHED, NON_FINISHERS, VOID, WITHDRAWN
from gayau.data.text import canonical

_WON = ("WINNER", "WON", "TRUE", "Y", "YES")
_LOST = ("LOSER", "LOST", "UNPLACED", "FALSE", "N", "NO")
_CODES = {
    **{code: code for code in (*WITHDRAWN, *NON_FINISHERS)},
    **dict.fromkeys(["FINISHED", "0", "99", *_WON, "PLACED", *_LOST], FINISHED),
    **dict.fromkeys(SCRATCHED, "WV"),
    **dict.fromkeys(["P", "PULLED UP"], "PU"),
    **dict.fromkeys(["U", "UNSEATED"], "UR"),
    **dict.fromkeys(["F", "FELL", "BD", "SU"], "FE"),
    **dict.fromkeys(["R", "REF", "RO", "CO"], "DNF"),
    **dict.fromkeys(["RR", "LFT"], "TNP"),
    **dict.fromkeys(["DQ", "DSQ", "DISQUALIFIED"], "DISQ"),
    **dict.fromkeys(["VOI", "賽事無效"], VOID),
}
_POSITION = re.compile(r"=?0?(?!99$)([1-9][0-9]?)(?:[.,]0)?(?:ST|ND|RD|TH)? ?(?:\(?DH\)?|平頭馬|=)?")


def status(cell: str) -> str | None:
    """Return `FINISHED`, or the code of a runner that did not finish."""
    text = canonical(cell)
    if _POSITION.fullmatch(text):
        return FINISHED
    if text not in _CODES and RESERVE.fullmatch(text):
        return "WV"
    if text and text not in _CODES:
        raise BadCell("is not a placing, such as 3, 3 DH, PU or WV")
    return _CODES.get(text)


def position(cell: str) -> float | None:
    placed = _POSITION.fullmatch(canonical(cell))
    return float(placed[1]) if placed else 1.0 if canonical(cell) in _WON else None


def placed(cell: str) -> float | None:
    """Return 1 for a winner or a placed horse and 0 for a loser, in a table with no order of finish."""
    text = canonical(cell)
    return 1 if text in (*_WON, "PLACED") else 0 if text in _LOST else FLAG(cell)


_CALL_SEPARATORS = str.maketrans(dict.fromkeys(",;./[]'-", " "))


def running_positions(cell: str) -> str | None:
    text = canonical(cell)
    calls = text.replace(".0", "").translate(_CALL_SEPARATORS).split()
    if not all(map(str.isdecimal, calls)):
        raise BadCell("is not a horse's running positions, such as 6 6 7 1")
    return " ".join(calls) or None


def scratching(cell: str) -> str | None:
    """Return the status of a runner whose odds read SCR or the like, or else None."""
    return "WV" if _CODES.get(canonical(cell)) in WITHDRAWN else None
