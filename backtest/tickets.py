"""What a ticket backs, in a betting slip's words: one combination, a box or a banker."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, permutations

from gayau.backtest.pools.combinations import written
from gayau.data.importing.cells.text import plain
from gayau.data.tables import BRACKET_POOL, POOLS
from gayau.support.errors import GayauError

Numbers = tuple[int, ...]

_MOST_RUNNERS, _LONGEST_WORDS = 24, 200
_WORDS = re.compile(r"(?:(BOX)|(?:BANKERS?)?([\d\s,+/-]+?)(?:WITH|>))?([\d\s,+/-]+?)(BOX)?")


@dataclass(frozen=True, order=True)
class Selection:
    """Every combination of all the bankers with enough of the legs. With no legs it is one combination.

    In an ordered pool the bankers take the first places, in the order given.
    """

    pool: str
    bankers: Numbers
    legs: Numbers = ()

    @classmethod
    def read(cls, pool: str, text: str) -> "Selection":
        """The words that `str` gives, or more numbers than a combination has, which are a box."""
        kind, words = POOLS[pool], _WORDS.fullmatch(plain(text)) if len(text) < _LONGEST_WORDS else None
        bankers, legs = (tuple(map(int, re.findall(r"\d+", (words and words[n]) or ""))) for n in (2, 3))
        named = bankers + legs
        # A bracket may hold both of the first two.
        distinct = len(set(named)) == len(named) or (pool == BRACKET_POOL and len(named) == kind.picks)
        if not (distinct and len(bankers) < kind.picks <= len(named) <= _MOST_RUNNERS):
            one, box = "-".join("7314"[: kind.picks]), ", ".join("13478"[: kind.picks + 1])
            more = f"'box {box}' or 'banker 9 with {box}'" if kind.picks > 1 else f"'{box}'"
            raise GayauError(f"{text[:40]!r} is not a {pool} ticket. Write it like {one}, {more}.")
        if len(named) == kind.picks and not (kind.ordered and words and (bankers or words[1] or words[4])):
            bankers, legs = named, ()
        return cls(pool, bankers if kind.ordered else tuple(sorted(bankers)), tuple(sorted(legs)))

    @property
    def combinations(self) -> list[Numbers]:
        kind = POOLS[self.pool]
        spare = kind.picks - len(self.bankers)
        if kind.ordered:
            return [self.bankers + rest for rest in permutations(self.legs, spare)]
        return [tuple(sorted(self.bankers + rest)) for rest in combinations(self.legs, spare)]

    def __str__(self) -> str:
        bankers, legs = written(self.bankers), ", ".join(map(str, self.legs))
        if not legs or POOLS[self.pool].picks == 1:
            return bankers or legs
        return f"banker{'s' * (len(self.bankers) > 1)} {bankers} with {legs}" if bankers else f"box {legs}"


def briefest(pool: str, backed: Iterable[Numbers]) -> list[Selection]:
    """A few selections that between them hold each of the combinations once, and no other."""
    backed = set(backed)
    # Boxes are taken out first, which can break up a longer banker, so each start is tried.
    return min((_cover(pool, backed, fewest) for fewest in range(POOLS[pool].picks)), key=len)


def _cover(pool: str, backed: set[Numbers], fewest_bankers: int) -> list[Selection]:
    kind, left, found = POOLS[pool], set(backed), []
    for count in range(fewest_bankers, kind.picks):
        holding: dict[Numbers, list[Numbers]] = defaultdict(list)
        for numbers in sorted(left):
            if len(set(numbers)) == kind.picks:
                for bankers in [numbers[:count]] if kind.ordered else combinations(numbers, count):
                    holding[bankers].append(numbers)
        for bankers, held in sorted(holding.items(), key=lambda entry: -len(entry[1])):
            used = Counter(number for numbers in held for number in numbers if number not in bankers)
            for seed in held:
                if seed in left and (widest := _widened(pool, bankers, seed, used, left)):
                    found.append(widest)
                    left -= set(widest.combinations)
    return sorted(found + [Selection(pool, numbers) for numbers in left])


def _widened(
    pool: str, bankers: Numbers, seed: Numbers, used: Counter[int], left: set[Numbers]
) -> Selection | None:
    """The seed with as many more legs as fit, the most used first; None if it stays one combination."""
    ticket = Selection(pool, bankers, tuple(sorted(set(seed) - set(bankers))))
    if not left.issuperset(ticket.combinations):
        return None
    for leg, _ in used.most_common():
        wider = Selection(pool, bankers, tuple(sorted({*ticket.legs, leg})))
        if left.issuperset(wider.combinations):
            ticket = wider
    return ticket if len(ticket.combinations) > 1 else None
