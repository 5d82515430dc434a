"""Parsers for the cells of a dividend over several races: its combination, its legs, and "not won"."""

import re
from itertools import pairwise

from gayau.data.importing.cells import BadCell, bets, conditions
from gayau.data.rules import MultiRaceRules
from gayau.data.tables import ANY_RUNNERS, LEG_SHAPES
from gayau.data.text import canonical

_NOT_WON = re.compile(
    r"NOT? ?W[IO]N(NERS?)?|UNWON|JACKPOT|CARR(Y|IED) ?(OVER|FORWARD)|未能勝出|的中なし|キャリーオーバー"
    r"|((HK)?[$£€¥] ?)?0([.,]0+)?"
)
_ANY = re.compile(r"F|ALL|ANY( COMBINATION)?|任何組合")
_BETWEEN_LEGS, _BETWEEN_RUNNERS = re.compile(r"[/|;×X]"), re.compile(r"[\s,、+&-]+")
_NUMBER = re.compile(r"0*[1-9][0-9]{0,2}")
_RACE = re.compile(r"(?:(.+?)(?: |(?<=[^ -~])))??(?:RACES?|R|第)? ?([0-9]{1,4})[場R]?")
_BETWEEN_RACES = re.compile(r"(?:(?<=[0-9])|(?<=[0-9][場R]))(?: AND | TO |[ /|;,、+&>-]+)")


def not_won(cell: str) -> bool:
    """Return whether a cell says, in words or with a zero, that nobody won the pool."""
    return bool(_NOT_WON.fullmatch(canonical(cell)))


def paid_combination(cell: str, pool: MultiRaceRules) -> str | None:
    """Return a combination as it is stored, such as `7/8`, `8,13/F` or `1-4-7/1-2>5,10`."""
    text, picks = canonical(cell), LEG_SHAPES[pool.leg].picks
    if not text or not_won(cell) or bets.refund(cell):
        return bets.refund(cell)
    parts = _BETWEEN_LEGS.split(text)
    if len(parts) == 1 and picks == 1:
        parts = _BETWEEN_RUNNERS.split(text.replace(">", " ").strip("[]()"))
    legs = [_paid_leg(part.strip(" []()"), picks) for part in parts]
    if len(legs) != pool.legs or not all(legs):
        example = "/".join("-".join(str(leg + pick + 1) for pick in range(picks)) for leg in range(pool.legs))
        raise BadCell(f"is not a combination of {pool.legs} legs, such as {example}{bets.date_advice(text)}")
    return "/".join(legs)


def _paid_leg(text: str, picks: int) -> str:
    """Return one leg of a combination, or the empty string if it is not valid."""
    if _ANY.fullmatch(text):
        return ANY_RUNNERS
    sides = [list(filter(None, _BETWEEN_RUNNERS.split(side))) for side in text.rpartition(">")[::2]]
    if not all(_NUMBER.fullmatch(number) for side in sides for number in side):
        return ""
    bankers, others = (sorted(map(int, side)) for side in sides)
    named = sorted({*bankers, *others})
    if not len(bankers) < picks <= len(named) == len(bankers) + len(others):
        return ""
    if len(named) == picks:
        return "-".join(map(str, named))
    return ">".join(filter(None, ["-".join(map(str, bankers)), ",".join(map(str, others))]))


def races(cell: str, pool: MultiRaceRules, circuit: str | None = None) -> str | None:
    """Return the legs as `4/5` or, if they are at several venues, as `KYOTO 10/TOKYO 11`."""
    if not (text := canonical(cell).strip("[]()")):
        return None
    parts = _BETWEEN_RACES.split(text)
    found = list(filter(None, map(_RACE.fullmatch, parts)))
    numbers = [int(leg[2]) for leg in found]
    venues = [leg[1] and conditions.venue(leg[1], circuit) for leg in found]
    one_venue = len(set(filter(None, venues))) <= 1
    if one_venue and re.search("-| TO ", text) and len(found) == 2 < pool.legs:
        numbers = list(range(numbers[0], numbers[1] + 1))
    if len(found) == len(parts) and len(numbers) == pool.legs:
        if one_venue and all(first < second for first, second in pairwise([0, *numbers])):
            return "/".join(map(str, numbers))
        if not one_venue and all(venues):
            return "/".join(f"{venue} {number}" for venue, number in zip(venues, numbers, strict=True))
    example = "/".join(str(leg + 1) for leg in range(pool.legs))
    raise BadCell(
        f"is not {pool.legs} races in their order, such as {example}, or VENUE 1/... at several venues"
        + bets.date_advice(text)
    )
