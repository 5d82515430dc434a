"""Parsers for pools and their combinations."""

import re
from collections.abc import Iterable

from gayau.data.importing.cells import BadCell
from gayau.data.tables import POOLS, REFUND
from gayau.data.text import canonical, normalise_text

_SPELLINGS = {
    "win": "獨贏 単勝",
    "place": "PLA 位置 複勝",
    "quinella": "QIN 連贏 馬連",
    "quinella_place": "QPL WIDE SWINGER 位置Q ワイド",
    "forecast": "FCT EXACTA 二重彩 馬単",
    "trio": "TRI 單T 三連複 3連複",
    "tierce": "TCE TRIFECTA 三重彩 三連単 3連単",
    "first4": "FF FIRSTFOUR 四連環",
    "quartet": "QTT SUPERFECTA 四重彩",
    "bracket_quinella": "枠連",
}
_POOLS = {
    spelling: pool
    for pool, others in _SPELLINGS.items()
    for spelling in [pool.upper().replace("_", ""), *others.split()]
    if pool in POOLS
}
_MULTI_RACE_SPELLINGS = {
    "double": "DBL 孖寶",
    "treble": "TBL 三寶",
    "double_trio": "DT 孖T",
    "triple_trio": "TT 三T",
    "six_up": "6UP SIXWIN 六環彩 六寶獎",
    "all_up": "過關",
}
_MULTI_RACE_POOLS = {
    spelling: pool for pool, others in _MULTI_RACE_SPELLINGS.items() for spelling in others.split()
}
_ORDINAL_OR_PRIZE = re.compile(r"^(\d+(ST|ND|RD|TH)|第.{1,2}口)|\(.*\)$|(CONSOLATION|BONUS|安慰獎)$")
_ODDS_WORD = re.compile("(pre-?off.?)?odds|賠率|オッズ", re.IGNORECASE)
_REFUNDS = (REFUND, "REFUNDED", "VOID", "ABANDONED", "退款", "返還")
_SEPARATOR, _NUMBER = re.compile(r"[\s,;/+>→.-]+"), re.compile("[0-9]{1,3}")
_DATE_WORD = re.compile(r"\b(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC|(19|20)\d\d)\b|月")
_UNSUPPORTED_POOLS = re.compile(
    "ALLUP|DOUBLE|TREBLE|QUADDIE|QUADRELLA|JACKPOT|PLACEPOT|WIN5|枠単|^(DBL|TBL|DT|TT|6UP|CWIN)$|TRIPLE|SIXUP|CHALLENGE|PICK|COMPOSITE|[孖揀]|三[寶T]|六環|師王|組合|過關"
)


def pool_named(name: str) -> str | None:
    return _POOLS.get(re.sub(r"[\s_-]", "", canonical(name)))


def multi_race_pool_named(name: str, pools: Iterable[str]) -> str | None:
    """Return which of a circuit's pools over several races a name such as '1ST DOUBLE' or 'DT' means."""
    by_spelling = {pool.upper().replace("_", ""): pool for pool in pools}
    spelling = _ORDINAL_OR_PRIZE.sub("", re.sub(r"[\s_/-]", "", canonical(name)))
    return by_spelling.get(_MULTI_RACE_POOLS.get(spelling, spelling).upper().replace("_", ""))


def pool_in_header(header: str, default: str | None = None) -> str | None:
    """Return the pool that a header such as 'QIN' or 'Place odds' names, or `default` for 'Odds' alone."""
    name = _ODDS_WORD.sub("", normalise_text(header)).strip(" \t:,;-_")
    return pool_named(name) if name else default


def pool(cell: str, multi_race: Iterable[str] = ()) -> str | None:
    """Return one of `POOLS` or of `multi_race`, or None for another that spans races or groups horses."""
    named = pool_named(cell) or multi_race_pool_named(cell, multi_race)
    if not (named or _UNSUPPORTED_POOLS.search(re.sub(r"[\s_-]", "", canonical(cell)))):
        raise BadCell(f"is not a pool. Choose from: {', '.join([*_SPELLINGS, *multi_race])}")
    return named


def refund(cell: str) -> str | None:
    """Return `REFUND` if a cell of a table of dividends says that its pool was refunded."""
    return REFUND if canonical(cell) in _REFUNDS else None


def paid_combination(cell: str, pool: str) -> str | None:
    return refund(cell) or combination(cell, pool)


def combination(cell: str, pool: str) -> str | None:
    """Return horse numbers joined by '-', ascending where the pool takes them in any order.

    F stands for any horse, and a final M for any order.
    """
    picks, ordered = POOLS[pool].picks, POOLS[pool].ordered
    text = canonical(cell).removesuffix(".0")
    if not text:
        return None
    named = [pick.lstrip("0") for pick in _SEPARATOR.split(text.strip("[]()"))]
    any_order = ["M"] if "M" in named else []
    named = [pick for pick in named if pick != "M"]
    numbers = [pick for pick in named if pick != "F"]
    # A bracket may hold both of the first two.
    distinct = len(set(numbers)) == len(numbers) or POOLS[pool].by_bracket
    valid = distinct and all(map(_NUMBER.fullmatch, numbers))
    if not (valid and numbers and len(named) == picks):
        raise BadCell(f"is not a {pool} combination, such as {'-'.join('7314'[:picks])}{date_advice(text)}")
    if ordered:
        return "-".join(named + any_order)
    return "-".join(sorted(named, key=lambda pick: (pick == "F", len(pick), pick)))


def date_advice(text: str) -> str:
    """Return what to add to the fault of a cell of numbers, if it looks like a date."""
    advice = ". A spreadsheet has made a date of it: open the original with this column as text"
    return advice if _DATE_WORD.search(text) else ""
