"""The legs of a bet over several races: the races that they are, and the runners that a dividend names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gayau.data.history import History
from gayau.data.rules import MultiRaceRules

Legs = tuple[int, ...]
"""The rows in `History.races` of a bet's races."""

_LEG = re.compile(r"(?:(\D.*?) )?(\d{1,4})")


class PaidLeg(NamedTuple):
    """One leg of a dividend. It pays a combination of all the bankers with any of the others."""

    bankers: frozenset[int]
    runners: frozenset[int]
    """The bankers and the others."""

    def pays(self, numbers: Sequence[int]) -> bool:
        return self.runners.issuperset(numbers) and self.bankers.issubset(numbers)


def parse_paid_legs(combination: str) -> list[PaidLeg | None]:
    """Parse a stored combination such as `1-4-7/1-2>5,10/F`. A leg that pays any selection is None."""
    return list(map(_paid_leg, combination.split("/")))


@lru_cache(maxsize=4096)
def _paid_leg(leg: str) -> PaidLeg | None:
    bankers, runners = (
        frozenset(map(int, re.findall(r"\d+", text))) for text in (leg.rpartition(">")[0], leg)
    )
    return PaidLeg(bankers, runners) if runners else None


class Meetings:
    """Finds a history's races by their numbers, from another race of the same day."""

    def __init__(self, history: History) -> None:
        self._keys = list(
            zip(
                history.days.tolist(),
                history.races["venue"].tolist(),
                history.races["race_no"].tolist(),
                strict=True,
            )
        )
        self._rows = {key: row for row, key in enumerate(self._keys)}

    def find(self, race: int, legs: str) -> Legs | None:
        """Return the races that text from `name` means, or None if any is not stored."""
        day, venue, _ = self._keys[race]
        parts = (_LEG.fullmatch(leg) for leg in legs.split("/"))
        rows = tuple(self._rows.get((day, leg[1] or venue, int(leg[2])), -1) if leg else -1 for leg in parts)
        return None if -1 in rows else rows

    def name(self, legs: Legs, race: int | None = None) -> str:
        """Return the legs as `4/5` or, if they and `race` are at several venues, as `KYOTO 10/TOKYO 11`."""
        _, venues, numbers = zip(*map(self._keys.__getitem__, legs), strict=True)
        if set(venues) == {venues[0] if race is None else self._keys[race][1]}:
            return "/".join(map(str, numbers))
        return "/".join(f"{venue} {number}" for venue, number in zip(venues, numbers, strict=True))

    def consecutive(self, race: int, count: int, before: int = 0) -> Legs | None:
        """Return so many of a meeting's races, from `before` numbers ahead of this one, if all are stored."""
        day, venue, number = self._keys[race]
        rows = tuple(self._rows.get((day, venue, number - before + step), -1) for step in range(count))
        return None if -1 in rows else rows

    def ending(self, race: int, count: int, legs: str = "") -> Legs | None:
        """Return the `count` races of a dividend, from its race and any `legs`, if all are stored."""
        found = self.find(race, legs) if legs else self.consecutive(race, count, count - 1)
        return found if found and len(found) == count else None

    def usual_legs(self, race: int, pool: MultiRaceRules, count: int) -> Legs | None:
        """Return the `count` legs of the pool that the rules open with this race, if they open one."""
        day, venue, number = self._keys[race]
        last = number
        while (day, venue, last + 1) in self._rows:
            last += 1
        fitting = [opening.first for opening in pool.opens if opening.races in (0, last)]
        opens = not pool.opens or (fitting and {number, number - last - 1}.intersection(fitting[-1]))
        return self.consecutive(race, count) if opens else None
