"""Tickets as a betting slip words them: one combination, a box or a banker."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from gayau.backtest.pools.combinations import Numbers, format_combination, parse_combination
from gayau.data.tables import POOLS, RACE_KEY
from gayau.data.text import canonical
from gayau.support.errors import GayauError

_MAX_RUNNERS, _MAX_LENGTH = 24, 200
"""Limits on a typed ticket, which keep a slip of the keyboard from listing millions of combinations."""
_SELECTION = re.compile(r"(?:(BOX)|(?:BANKERS?)?([\d\s,+/-]+?)(?:WITH|>))?([\d\s,+/-]+?)(BOX)?")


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
        """Parse the text that `str` gives. More numbers than a combination has are a box."""
        shape = POOLS[pool]
        words = _SELECTION.fullmatch(canonical(text)) if len(text) < _MAX_LENGTH else None
        bankers, legs = (tuple(map(int, re.findall(r"\d+", (words and words[n]) or ""))) for n in (2, 3))
        named = bankers + legs
        distinct = len(set(named)) == len(named) or (shape.by_bracket and len(named) == shape.picks)
        if not (distinct and len(bankers) < shape.picks <= len(named) <= _MAX_RUNNERS):
            one, box = "-".join("7314"[: shape.picks]), ", ".join("13478"[: shape.picks + 1])
            more = f"'box {box}' or 'banker 9 with {box}'" if shape.picks > 1 else f"'{box}'"
            message = f"{text[:40]!r} is not a {pool} ticket. Write it like {one}, {more}."
            raise GayauError(message, "invalid_bet")
        if len(named) == shape.picks and not (shape.ordered and words and (bankers or words[1] or words[4])):
            bankers, legs = named, ()
        return cls(pool, bankers if shape.ordered else tuple(sorted(bankers)), tuple(sorted(legs)))

    @property
    def combinations(self) -> list[Numbers]:
        shape = POOLS[self.pool]
        spare = shape.picks - len(self.bankers)
        if shape.ordered:
            return [self.bankers + rest for rest in permutations(self.legs, spare)]
        return [tuple(sorted(self.bankers + rest)) for rest in combinations(self.legs, spare)]

    def __str__(self) -> str:
        bankers, legs = format_combination(self.bankers), ", ".join(map(str, self.legs))
        if not legs or POOLS[self.pool].picks == 1:
            return bankers or legs
        if not bankers:
            return f"box {legs}"
        return f"{'bankers' if len(self.bankers) > 1 else 'banker'} {bankers} with {legs}"


def cover(pool: str, backed: Iterable[Numbers]) -> list[Selection]:
    """Return a few selections that hold each of the combinations exactly once, and no other."""
    backed = set(backed)
    # Boxes are taken out first, which can break up a longer banker, so each minimum of bankers is tried.
    return min((_greedy_cover(pool, backed, fewest) for fewest in range(POOLS[pool].picks)), key=len)


def _greedy_cover(pool: str, backed: set[Numbers], min_bankers: int) -> list[Selection]:
    shape, remaining, found = POOLS[pool], set(backed), []
    for count in range(min_bankers, shape.picks):
        holding: dict[Numbers, list[Numbers]] = defaultdict(list)
        for numbers in sorted(remaining):
            if len(set(numbers)) == shape.picks:
                for bankers in [numbers[:count]] if shape.ordered else combinations(numbers, count):
                    holding[bankers].append(numbers)
        for bankers, held in sorted(holding.items(), key=lambda entry: -len(entry[1])):
            used = Counter(number for numbers in held for number in numbers if number not in bankers)
            for seed in held:
                if seed in remaining and (widest := _widen(pool, bankers, seed, used, remaining)):
                    found.append(widest)
                    remaining -= set(widest.combinations)
    return sorted(found + [Selection(pool, numbers) for numbers in remaining])


def _widen(
    pool: str, bankers: Numbers, seed: Numbers, used: Counter[int], remaining: set[Numbers]
) -> Selection | None:
    """Add legs to the seed while they fit, the most used first. Return None if it stays one combination."""
    ticket = Selection(pool, bankers, tuple(sorted(set(seed) - set(bankers))))
    if not remaining.issuperset(ticket.combinations):
        return None
    for leg, _ in used.most_common():
        wider = Selection(pool, bankers, tuple(sorted({*ticket.legs, leg})))
        if remaining.issuperset(wider.combinations):
            ticket = wider
    return ticket if len(ticket.combinations) > 1 else None


def to_slip(bets: pd.DataFrame, join: bool = True) -> pd.DataFrame:
    """Sort a ledger's bets by race and pool, renumber each `ticket`, and add its `selection`.

    A strategy's box or banker stays its own ticket. With `join`, single bets of one stake become one where
    they can, except on one runner, where each has a price of its own to watch.
    """
    alone = ~bets.duplicated(["race", "ticket"], keep=False).to_numpy()
    groups: dict[tuple, dict[Numbers, int]] = defaultdict(dict)
    columns = (bets[name].tolist() for name in ("race", "pool", "stake", "ticket", "combination"))
    for row, (race, pool, stake, ticket, combination) in enumerate(zip(*columns, strict=True)):
        numbers, key = parse_combination(combination), (race, pool, stake, None)
        if not (join and alone[row]) or len(numbers) == 1 or numbers in groups[key]:
            # The odd cents of a Flexi Bet make its stakes differ.
            key = race, pool, None, ticket
        groups[key][numbers] = row

    order = list(POOLS)
    lines = sorted(
        (race, order.index(pool), selection, [rows[numbers] for numbers in selection.combinations])
        for (race, pool, *_), rows in groups.items()
        for selection in cover(pool, rows)
    )
    slip = bets.take([row for *_, rows in lines for row in rows]).reset_index(drop=True)
    return slip.assign(
        ticket=np.array([number for number, (*_, rows) in enumerate(lines, 1) for _ in rows], np.int64),
        selection=pd.array([str(selection) for *_, selection, rows in lines for _ in rows], "str"),
    )


def ticket_table(bets: pd.DataFrame, **figures: tuple[str, str]) -> pd.DataFrame:
    """Return a row for each ticket, with its `combinations`, the stake on `each` and its total `stake`."""
    return bets.groupby("ticket", as_index=False, sort=False).agg(
        **{name: (name, "first") for name in [*RACE_KEY, "pool", "selection"]},
        combinations=("stake", "size"),
        each=("stake", "mean"),
        stake=("stake", "sum"),
        **figures,
    )
