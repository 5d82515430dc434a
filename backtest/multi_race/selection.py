"""What a ticket over several races holds, and how a betting slip words it."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, combinations_with_replacement
from operator import add

from gayau.backtest.pools.combinations import Numbers, any_pool_name, format_combination
from gayau.backtest.pools.selection import Selection
from gayau.data import text as texts
from gayau.data.importing.cells import BadCell
from gayau.data.rules import MultiRaceRules
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError

MAX_COMBINATIONS = 250_000
"""On one ticket. It allows a Triple Trio that boxes eight runners in each leg, or a Six Up of seven."""

_FORMULA = re.compile(r"\(?\b(\d) ?[X×] ?(\d{1,3})\b\)?:?")
_POOL_AND_RUNNERS = re.compile(r"((?!BOX|BANKER|F\b|FIELD)[^\d\s][^\d]*?)? ?((?:\d|BOX|BANKER|F\b|FIELD).*)")
_FIELD = re.compile(r"\b(F|FIELD)\b")


@dataclass(frozen=True)
class MultiSelection:
    """A selection in each leg. The ticket holds every way of taking one combination from each."""

    legs: tuple[Selection, ...]
    sizes: tuple[int, ...] = ()
    """For an All Up with a formula, the numbers of legs that its parlays have."""
    names_pools: bool = False
    """Whether the legs' pools are the bettor's choice, so that the text must say which they are."""

    @classmethod
    def read(
        cls, name: str, rules: MultiRaceRules, text: str, fields: Sequence[Numbers] = ()
    ) -> "MultiSelection":
        """Parse the text that `str` gives. `F` is the rest of a leg's runners, which `fields` lists."""
        typed, formula = texts.canonical(text), None
        if rules.parlay_of and (formula := _FORMULA.search(typed)):
            typed = typed.replace(formula[0], "", 1)
        parts = [part.strip() for part in typed.split("/")]
        if not (2 <= len(parts) <= rules.legs and (rules.parlay_of or len(parts) == rules.legs)):
            raise GayauError(f"{text[:40]!r} is no {name} ticket. {_example(rules)}", "invalid_bet")
        legs, pool = [], leg_pool(rules)
        for at, part in enumerate(parts):
            if rules.parlay_of and (words := _POOL_AND_RUNNERS.fullmatch(part)) and words[1]:
                pool, part = any_pool_name(words[1]), words[2]
                if pool not in rules.parlay_of:
                    message = (
                        f"A leg of {name} cannot be in {pool}. Choose from: {', '.join(rules.parlay_of)}."
                    )
                    raise GayauError(message, "invalid_bet")
            try:
                legs.append(Selection.read(pool, _with_field(part, fields[at] if at < len(fields) else ())))
            except GayauError as error:
                raise GayauError(f"In leg {at + 1} of the {name}, {error}", error.kind) from None
        sizes = _parlay_sizes(len(legs), int(formula[1]), int(formula[2])) if formula else ()
        selection = cls(tuple(legs), sizes, bool(rules.parlay_of))
        if selection.count > MAX_COMBINATIONS:
            message = (
                f"That ticket has {selection.count:,} combinations, and the most is {MAX_COMBINATIONS:,}."
            )
            raise GayauError(f"{message} Take fewer runners.", "too_large")
        return selection

    @property
    def parlays(self) -> list[tuple[int, ...]]:
        """The indices of the legs of each parlay. Without a formula there is one, of all the legs."""
        legs = range(len(self.legs))
        return [parlay for size in self.sizes or [len(legs)] for parlay in combinations(legs, size)]

    @property
    def combinations(self) -> list[list[Numbers]]:
        """Each leg's combinations."""
        return [_combinations_and_text(leg)[0] for leg in self.legs]

    @property
    def count(self) -> int:
        counts = list(map(len, self.combinations))
        if not self.sizes:
            return math.prod(counts)
        return sum(math.prod(counts[leg] for leg in parlay) for parlay in self.parlays)

    def __str__(self) -> str:
        pools, texts = [leg.pool for leg in self.legs], [_combinations_and_text(leg)[1] for leg in self.legs]
        legs = "/".join(map(add, leg_prefixes(pools, self.names_pools), texts))
        return f"{len(self.legs)}x{len(self.parlays)} {legs}" if self.sizes else legs


@lru_cache(maxsize=2**14)
def _combinations_and_text(leg: Selection) -> tuple[list[Numbers], str]:
    """Return a leg's combinations and its text, which recur from ticket to ticket."""
    return leg.combinations, str(leg)


def leg_prefixes(pools: Sequence[str], names_pools: bool) -> list[str]:
    """Return the text that begins each leg, which is its pool in an All Up that is not in Win alone."""
    if names_pools and set(pools) != {"win"}:
        return [f"{pool} " for pool in pools]
    return [""] * len(pools)


def leg_pool(rules: MultiRaceRules) -> str:
    """Return the single-race pool whose selections are like those of a leg that names none."""
    return rules.leg if rules.leg in POOLS and not rules.parlay_of else "win"


def split_into_legs(rules: MultiRaceRules, numbers: Numbers) -> str:
    """Return the text of one combination that is given as all of its numbers, leg after leg."""
    picks = POOLS[leg_pool(rules)].picks
    return "/".join(format_combination(numbers[at : at + picks]) for at in range(0, len(numbers), picks))


def built_in_legs(rules: MultiRaceRules) -> int:
    """Return the legs of a built-in strategy's ticket. Each further leg of an All Up pays the take again."""
    return 2 if rules.parlay_of else rules.legs


def typed_legs(legs: str | Iterable[int], pool: MultiRaceRules, count: int, circuit: str) -> str:
    """Return `count` legs that a user gives, such as `[4, 6]` or `R4, R6`, as `Meetings.find` takes them."""
    from gayau.data.importing.cells.legs import races

    text = legs if isinstance(legs, str) else "/".join(map(str, legs))
    with suppress(BadCell):
        if named := races(text, replace(pool, legs=count), circuit):
            return named
    example = "/".join(map(str, range(4, 4 + count)))
    raise GayauError(
        f"The legs cannot be {text!r:.40}. Give {count} races in their order, like {example}.", "invalid_bet"
    )


def _with_field(leg: str, field: Numbers) -> str:
    if not _FIELD.search(leg):
        return leg
    if not field:
        raise GayauError("F stands for runners that are not known here. Give their numbers.", "invalid_bet")
    named = set(map(int, re.findall(r"\d+", leg)))
    return _FIELD.sub(",".join(str(number) for number in field if number not in named), leg)


def _parlay_sizes(legs: int, stated_legs: int, parlays: int) -> tuple[int, ...]:
    """Return the sizes of a formula's parlays. Of two ranges with one count, the Club means the shorter."""
    formulas: dict[int, tuple[int, ...]] = {}
    for least, most in combinations_with_replacement(range(1, legs + 1), 2):
        if most > 1:
            sizes = tuple(range(least, most + 1))
            formulas.setdefault(sum(math.comb(legs, size) for size in sizes), sizes)
    if stated_legs != legs or parlays not in formulas:
        choices = ", ".join(f"{legs}x{count}" for count in sorted(formulas))
        message = f"{stated_legs}x{parlays} is no formula for {legs} legs. Choose from: {choices}."
        raise GayauError(message, "invalid_bet")
    return () if parlays == 1 else formulas[parlays]


def _example(rules: MultiRaceRules) -> str:
    if rules.parlay_of:
        return f"Give 2 to {rules.legs} legs, like 7/3,8 or '3x4 place 7/place 3/quinella 1-2'."
    picks = POOLS[leg_pool(rules)].picks
    legs = ["7", "3,8"] if picks == 1 else ["-".join("147"[:picks]), "box 1,3,7,8"]
    return f"Give {rules.legs} legs, like '{'/'.join((legs * rules.legs)[: rules.legs])}'."
