"""The field's words, in English or Chinese, brought to the one vocabulary that the store keeps."""

import re

from gayau.data.cells.numbers import DISTANCE, RESERVE, SCRATCHED
from gayau.data.cells.text import BadCell, identifier, ordinary, plain, words
from gayau.data.tables import FINISHED, NON_FINISHERS, POOLS, VOID, WITHDRAWN

_CODES = {
    **{code: code for code in (*WITHDRAWN, *NON_FINISHERS)},
    **dict.fromkeys(["FINISHED", "UNPLACED", "0"], FINISHED),
    **dict.fromkeys(SCRATCHED, "WV"),
    **dict.fromkeys(["P", "PULLED UP"], "PU"),
    **dict.fromkeys(["U", "UNSEATED"], "UR"),
    **dict.fromkeys(["F", "FELL", "BD", "SU"], "FE"),
    **dict.fromkeys(["R", "REF", "RO", "CO"], "DNF"),
    **dict.fromkeys(["RR", "LFT"], "TNP"),
    **dict.fromkeys(["DQ", "DSQ", "DISQUALIFIED"], "DISQ"),
    **dict.fromkeys(["VOI", "賽事無效"], VOID),
}
_PLACED = re.compile(r"=?0?([1-9][0-9]?)(?:[.,]0)?(?:ST|ND|RD|TH)? ?(?:\(?DH\)?|平頭馬|=)?")


def status(cell: str) -> str | None:
    """`finished`, or the code of a runner that did not."""
    text = plain(cell)
    if _PLACED.fullmatch(text):
        return FINISHED
    if text not in _CODES and RESERVE.fullmatch(text):
        return "WV"
    if text and text not in _CODES:
        raise BadCell("is not a placing, such as 3, 3 DH, PU or WV")
    return _CODES.get(text)


def position(cell: str) -> float | None:
    placed = _PLACED.fullmatch(plain(cell))
    return float(placed[1]) if placed else None


_BETWEEN_CALLS = str.maketrans(dict.fromkeys(",;./[]'-", " "))


def running_positions(cell: str) -> str | None:
    text = plain(cell)
    calls = text.replace(".0", "").translate(_BETWEEN_CALLS).split()
    if not all(map(str.isdecimal, calls)):
        raise BadCell("is not a horse's running positions, such as 6 6 7 1")
    return " ".join(calls) or None


_BRANDED = re.compile(r"(.*?) ?[(（]([A-Z]{1,2}[0-9]{3})[)）]", re.IGNORECASE)
_SCRATCHED = re.compile(r" ?[(（](?:scratched|withdrawn|退出)[)）]", re.IGNORECASE)


def horse_name(cell: str) -> str | None:
    """LUCKY, from 'LUCKY (H130)'."""
    cell = _SCRATCHED.sub("", cell)
    branded = _BRANDED.fullmatch(cell)
    return words(branded[1] if branded else cell)


def brand(cell: str) -> str | None:
    """H130, from 'LUCKY (H130)'."""
    branded = _BRANDED.fullmatch(_SCRATCHED.sub("", cell))
    return branded[2][-4:].upper() if branded else None


def horse_id(cell: str) -> str | None:
    """The Club's id or brand number, less the prefix that a retired brand gains, or a user's own id."""
    club = re.fullmatch(r"(HK_[0-9]{4}_[A-Z][0-9]{3})|[B-D]?([A-Z][0-9]{3})", cell.upper())
    return club[1] or club[2] if club else identifier(cell)


def scratching(cell: str) -> str | None:
    """The status of a runner whose odds read SCR or the like."""
    return "WV" if _CODES.get(plain(cell)) in WITHDRAWN else None


def scratched_name(cell: str) -> str | None:
    """The status of 'LUCKY (Scratched)'."""
    return "WV" if _SCRATCHED.search(cell) else None


_CLAIM = re.compile(r" ?[(（] ?-? ?([0-9]{1,2}) ?[)）]$")


def person(cell: str) -> str | None:
    """C L Chau, from 'C L Chau (-2)'."""
    return identifier(_CLAIM.sub("", cell))


def allowance(cell: str) -> float | None:
    """The 2 pounds that 'C L Chau (-2)' claims."""
    claim = _CLAIM.search(cell)
    return float(claim[1]) if claim else None


def gear(cell: str) -> str:
    return plain(cell) or "--"


_VENUES = {"SHATIN": "ST", "沙田": "ST", "HAPPYVALLEY": "HV", "跑馬地": "HV", "谷": "HV"}


def venue(cell: str) -> str | None:
    text = plain(cell)
    return _VENUES.get(text.replace(" ", ""), text) or None


_GOINGS = {
    "好地": "GOOD",
    "好地至快地": "GOOD TO FIRM",
    "好地至黏地": "GOOD TO YIELDING",
    "黏地": "YIELDING",
    "黏地至軟地": "YIELDING TO SOFT",
    "軟地": "SOFT",
    "大爛地": "HEAVY",
    "快地": "FAST",
    "慢地": "SLOW",
    "濕快地": "WET FAST",
    "濕慢地": "WET SLOW",
    "封地": "SEALED",
    "G": "GOOD",
    "GF": "GOOD TO FIRM",
    "GY": "GOOD TO YIELDING",
    "Y": "YIELDING",
    "YS": "YIELDING TO SOFT",
    "WF": "WET FAST",
    "WS": "WET SLOW",
}


def going(cell: str) -> str | None:
    text = plain(cell)
    return _GOINGS.get(text, text) or None


def surface(cell: str) -> str | None:
    """TURF, from 'TURF - "A" Course'."""
    text = plain(cell)
    if re.search("TURF|草地", text):
        return "TURF"
    return "AWT" if re.search(r"ALL.?WEATHER|\bAWT?\b|全天候|泥地", text) else text or None


def rail(cell: str) -> str | None:
    """C+3, from 'TURF - "C+3" Course'."""
    found = re.search(r'(?:^|["\s-])([A-C](?:\+[0-9])?)(?:$|"| COURSE)', plain(cell))
    return found[1] if found else None


# A result page describes its race in one line: 'Class 4 - 1200M - (60-40)'.
_DISTANCE = re.compile(r"[ ,-]*\b([0-9]{3,4}) ?(?:M\b|米).*", re.IGNORECASE)
_BAND = re.compile(r"(?<![0-9])([0-9]{1,3} ?(?:- ?[0-9]{1,3}(?![0-9M米])|\+))")
_CLASSES = {
    **{f"第{chinese}班": f"Class {n}" for n, chinese in enumerate("一二三四五六", 1)},
    **{
        f"{local}{chinese}級賽": f"{english}Group {word}"
        for local, english in (("香港", "Hong Kong "), ("國際", ""), ("", ""))
        for chinese, word in zip("一二三", ("One", "Two", "Three"), strict=True)
    },
    "新馬賽": "Griffin Race",
    "四歲": "4 Year Olds",
    "(條件限制)": " (Restricted)",
}
_GROUPS = {f"G{n}": f"Group {word}" for n, word in enumerate(("One", "Two", "Three"), 1)}


def race_class(cell: str) -> str | None:
    text = _DISTANCE.sub("", ordinary(cell))
    if numbered := re.fullmatch(r"(?:class|c)? ?([1-7])(?:\.0)?", text, re.IGNORECASE):
        return f"Class {numbered[1]}"
    for chinese, english in _CLASSES.items():
        text = text.replace(chinese, english)
    return words(_GROUPS.get(text.upper(), text))


def described_distance(cell: str) -> float | None:
    found = _DISTANCE.search(ordinary(cell))
    return DISTANCE(found[1]) if found else None


def rating_band(cell: str) -> str | None:
    found = _BAND.search(plain(cell))
    return found[1].replace(" ", "") if found else None


_POOLS = {
    **{name.upper().replace("_", ""): name for name in POOLS},
    **dict(
        zip(
            ["獨贏", "位置", "連贏", "位置Q", "二重彩", "單T", "三重彩", "四連環", "四重彩"],
            POOLS,
            strict=True,
        )
    ),
    **dict(zip(["WIN", "PLA", "QIN", "QPL", "FCT", "TRI", "TCE", "FF", "QTT"], POOLS, strict=True)),
    "FIRSTFOUR": "first4",
    "EXACTA": "forecast",
    "TRIFECTA": "tierce",
}
_OTHER_POOLS = re.compile("DOUBLE|TREBLE|TRIPLE|SIXUP|CHALLENGE|PICK|COMPOSITE|[孖揀]|三[寶T]|六環|師王|組合")


def pool(cell: str) -> str | None:
    """One of `POOLS`, or None for a pool that spans races or groups horses."""
    text = re.sub(r"[\s_-]", "", plain(cell))
    if text not in _POOLS and not _OTHER_POOLS.search(text):
        raise BadCell(f"is not a pool. Choose from: {', '.join(POOLS)}")
    return _POOLS.get(text)


def combination(cell: str, pool: str) -> str | None:
    """Horse numbers joined by '-', ascending where the pool takes them in any order.

    F stands for any horse, and a last M for any order.
    """
    picks, _, ordered = POOLS[pool]
    text = plain(cell).removesuffix(".0")
    if not text:
        return None
    named = [pick.lstrip("0") for pick in re.split(r"[\s,;/+>.-]+", text.strip("[]()"))]
    any_order = ["M"] * ("M" in named and ordered)
    named = [pick for pick in named if pick != "M"]
    numbers = [pick for pick in named if pick != "F"]
    valid = all(re.fullmatch("[0-9]{1,3}", pick) for pick in numbers) and len(set(numbers)) == len(numbers)
    if not (valid and numbers and len(named) == picks):
        example = "-".join("7314"[:picks])
        raise BadCell(f"is not a {pool} combination, such as {example}")
    return "-".join(
        named + any_order if ordered else sorted(named, key=lambda pick: (pick == "F", len(pick), pick))
    )
