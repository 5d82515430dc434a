"""Parsers from netkeiba's cells to the store's vocabulary and units."""

import math
import re
import unicodedata
from collections.abc import Callable

from gayau.data.importing.cells import conditions
from gayau.data.importing.cells.numbers import NUMBER, POUNDS_A_KILOGRAM
from gayau.data.rules import load_rules
from gayau.data.text import free_text, identifier

_CODES = {f"{code:02}": name for code, name in enumerate(load_rules("japan").venues, 1)}
_LEFT_HANDED = ("新潟", "東京", "中京")

RACE_ID = re.compile(r"(?<!\d)(?:19|20)\d\d(\d\d)\d{4}(\d\d)(?!\d)")
"""The year, the course's code, the meeting, its day, and the race number."""


def narrow(cell: str) -> str:
    """Return the cell without spaces, in characters of the usual width."""
    return unicodedata.normalize("NFKC", cell).replace(" ", "")


def venue(cell: str) -> str | None:
    """Return 中山 for 'Nakayama', '1回中山1日目' or a race's id."""
    text = narrow(cell)
    if race := RACE_ID.search(text):
        return _CODES.get(race[1])
    meeting = re.fullmatch(r"\d+回?(\D+)\d+(?:日目?)?", text)
    return meeting[1] if meeting else conditions.venue(text)


def race_no(cell: str) -> str | None:
    """Return 11 for '11R' or a race's id."""
    race = RACE_ID.search(cell)
    return race[2] if race else re.sub("R$|レース$", "", narrow(cell).upper())


def _by_pattern(meanings: dict[str, str]) -> Callable[[str], str | None]:
    """Return a parser that gives the meaning of the first of the patterns that is in a cell."""

    def parse(cell: str) -> str | None:
        text = narrow(cell)
        return next((meaning for pattern, meaning in meanings.items() if re.search(pattern, text)), None)

    return parse


# Until 2019 a class was named for the most that its horses had won, in ¥10,000.
_CLASSES = {
    r"\((J.?|Jpn)?G?(III|3)\)|重賞": "Group Three",
    r"\((J.?|Jpn)?G?(II|2)\)": "Group Two",
    r"\((J.?|Jpn)?G?(I|1)\)": "Group One",
    r"\(L\)": "Listed",
    r"オープン(?![一-龠])|\(OP\)": "Class 1 (オープン)",
    "3勝|1600万": "Class 2 (3勝)",
    "2勝|(1000|900)万": "Class 3 (2勝)",
    "1勝|500万": "Class 4 (1勝)",
    "未勝利": "Class 5 (未勝利)",
    "新馬|未出走|メイクデビュー": "Class 6 (新馬)",
}
race_class = _by_pattern(_CLASSES)
"""Classes are numbered from the top, as on other circuits."""
handicap = _by_pattern({"ハンデ": "1", "馬齢|定量|別定": "0"})
surface = _by_pattern({"^[芝障]|(?i:turf)": "TURF", "ダ|(?i:dirt)": "DIRT"})
"""Jumps are on turf, though some of them end on the dirt."""
jumps = _by_pattern({"障": "1", ".": "0"})
named_for_jumps = _by_pattern({r"障害|ジャンプ|\(J.?G": "1"})
sex = _by_pattern({"牡": "male", "牝": "female", "セ|騸|せ": "gelding"})
scratching = _by_pattern({"取消": "WV", "除外": "WX"})
"""A card shows a scratched horse in its column of tipsters' marks."""
_going = _by_pattern({"不": "HEAVY", "稍": "GOOD TO YIELDING", "重": "SOFT", "良": "GOOD"})
_status = _by_pattern({"^取": "WV", "^除": "WX", "^中": "DNF", "^失": "DISQ"})
_base = _by_pattern({"西|栗": "West", "東|美": "East", "地": "Local", "外": "Foreign"})


def distance(course: str) -> str | None:
    """Return 3600 for '芝右 内2周3600m'."""
    metres = re.search(r"\d{3,4}", re.sub(r"[.,](?=\d{3})", "", narrow(course)))
    return metres[0] if metres else None


def direction(place: str) -> str | None:
    """Return which way a flat race runs, from its venue, surface and distance, as in '新潟TURF1000'."""
    if place == "新潟TURF1000":
        return "straight"
    return "left" if place.startswith(_LEFT_HANDED) else "right" if place[:2] in _CODES.values() else None


def going(cell: str) -> str | None:
    return _going(cell) or cell


def placing(cell: str) -> str | None:
    """Return a place or a status. 3(降) was demoted to third, and 12(再) was remounted."""
    return _status(cell) or re.sub(r"\([降再]\)$|着$", "", narrow(cell))


_MARGINS = {"ハナ": 0.05, "アタマ": 0.2, "クビ": 0.3, "同着": 0.0, "大": math.nan, "大差": math.nan}


def margin(cell: str) -> float | None:
    """Return the lengths behind the horse in front. 'クビ+1/2' spans a horse that was demoted."""
    lengths = 0.0
    for part in narrow(cell).replace("\u2044", "/").split("+"):
        if fraction := re.fullmatch(r"(?:(\d+)[.-]?)?(\d)/([1-9])", part):
            lengths += int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
        elif part in _MARGINS:
            lengths += _MARGINS[part]
        elif re.fullmatch(r"\d+(\.\d+)?", part):
            lengths += float(part)
        else:
            # Often a spreadsheet has made a date of 1/2. The times give the gap well enough.
            return None
    return lengths


def age(cell: str) -> str | None:
    years = re.search(r"\d+", narrow(cell))
    return years[0] if years else None


def pounds(cell: str) -> float | None:
    """Convert a weight in kilograms, such as 54 or 438(+4), to pounds. 計不 means not weighed."""
    text = re.sub(r"\(.*|kg$|^[▲△☆★◇]", "", narrow(cell), flags=re.IGNORECASE)
    if text in ("計不", "前計不", "未定"):
        return None
    kilograms = NUMBER(text)
    return round(kilograms * POUNDS_A_KILOGRAM, 2) if kilograms else None


_STABLE = re.compile(r"^(\[[東西地外]\]|美浦|栗東|地方|海外)[ ・]?")


def stable(trainer: str) -> str | None:
    """Return where the trainer is based: at one of the JRA's two centres, on a local circuit, or abroad."""
    found = _STABLE.match(trainer)
    return _base(found[1]) if found else None


def person(cell: str) -> str | None:
    """Return a name without its stable or its apprentice's mark. 未定 is a jockey not yet booked."""
    name = _STABLE.sub("", cell).lstrip("▲△☆★◇ ").replace(" ", "")
    return None if name in ("未定", "○○") else free_text(name)


def person_id(cell: str) -> str | None:
    """Return a five-digit id, such as 01170, from which a spreadsheet may have dropped the zero."""
    found = identifier(cell)
    return found and found.zfill(5)
