"""Checking the bets over several races that a user's strategy hands in, and entering tickets in the book."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from operator import attrgetter
from typing import Any

from gayau.backtest.bets import Bet, MultiRaceBet, whole_numbers
from gayau.backtest.multi_race.parlay import MultiRaceTicket, Parlay, parse_legs
from gayau.backtest.multi_race.pool import MultiRacePool
from gayau.backtest.multi_race.selection import MultiSelection, split_into_legs, typed_legs
from gayau.backtest.settlement import apportion
from gayau.data.legs import Legs
from gayau.support.errors import GayauError


def ticket_of(pool: MultiRacePool, race: int, bet: Bet) -> MultiRaceTicket | None:
    """Return a user's bet as a ticket, or None if the pool takes no such bet at this race's off."""
    if not isinstance(bet, MultiRaceBet):
        bet = MultiRaceBet.of(
            bet.pool, split_into_legs(pool.rules, whole_numbers(bet.combination)), bet.stake
        )
    if (legs := _legs(pool, race, bet)) is None:
        return None
    fields = [tuple(sorted(pool.view(leg == race).pools["win"].running[leg])) for leg in legs]
    selection = MultiSelection.read(pool.name, pool.rules, bet.selection, fields)
    if not pool.takes(legs, [leg.pool for leg in selection.legs]):
        return None
    running, withdrawn = pool.view(first=False).pools["win"].running, False
    for leg, own in zip(legs, selection.legs, strict=True):
        if absent := tuple(set(own.numbers) - running[leg]):
            try:
                pool.view(first=True).pools["win"].check_declared(leg, absent)
            except GayauError as error:
                raise GayauError(f"In the leg {pool.history.race_name(leg)}: {error}", error.kind) from None
            withdrawn = True
    # An All Up passes its stake over a horse that is already withdrawn, but a pool would not sell the ticket.
    if withdrawn and not pool.rules.parlay_of:
        return None
    stake = bet.stake / selection.count if bet.is_total else bet.stake
    return MultiRaceTicket(pool.name, legs, selection, stake, bet.is_total)


def parlays_of(ticket: MultiRaceTicket, cents: int, number: int) -> list[Parlay]:
    """Return the book's entries for a ticket, with this total spread evenly over its combinations."""
    selection = ticket.selection
    shared = ticket.pool, ticket.legs[0], number, str(selection)
    by_leg = ticket.legs, tuple(leg.pool for leg in selection.legs), selection.combinations
    if not selection.sizes:
        return [Parlay(*shared, *by_leg, cents)]
    parlays = []
    for own in selection.parlays:
        part: list[Any] = [tuple(each[leg] for leg in own) for each in by_leg]
        parlays.append(Parlay(*shared, legs=part[0], pools=part[1], combinations=part[2], total=0))
    for parlay, total in apportion(cents, {parlay: parlay.count for parlay in parlays}):
        parlay.total = total
    return parlays


def given_parlays(pool: MultiRacePool, bets: Sequence[Any], number: int) -> Iterator[Parlay]:
    """Yield the entries for one ticket's bets, each of which has a `race`, `legs`, `combination` and `stake`.

    Bets that still form a whole parlay become one, which is far quicker to settle than an entry for each.
    """
    for (race, text), group in groupby(bets, attrgetter("race", "legs")):
        own, legs = list(group), pool.meetings.find(race, text)
        assert legs, "A bet can be settled only once all of its legs are stored."
        parts, cents = (
            [tuple(bet.combination.split("/")) for bet in own],
            [round(bet.stake * 100) for bet in own],
        )
        distinct = [tuple(dict.fromkeys(leg)) for leg in zip(*parts, strict=True)]
        even = cents == sorted(cents) and cents[-1] - cents[0] <= 1
        whole = even and math.prod(map(len, distinct)) == len(parts) and list(product(*distinct)) == parts
        pools, _ = parse_legs(own[0].combination, pool.default_leg_pool)
        for held, total in (
            [(distinct, sum(cents))]
            if whole
            else zip((list(zip(each)) for each in parts), cents, strict=True)
        ):
            combinations = [parse_legs("/".join(leg), "")[1] for leg in held]
            yield Parlay(pool.name, race, number, "", legs, pools, combinations, total)


def _legs(pool: MultiRacePool, race: int, bet: MultiRaceBet) -> Legs | None:
    count = bet.selection.count("/") + 1
    if bet.legs is not None:
        legs = pool.meetings.find(race, typed_legs(bet.legs, pool.rules, count, pool.history.rules.name))
        if legs is None or legs[0] != race or list(legs) != sorted(set(legs)):
            message = f"The legs {bet.legs!r:.40} must be this race and later ones of its day, in order."
            raise GayauError(message, "invalid_bet")
        return legs
    if pool.rules.parlay_of:
        return pool.meetings.consecutive(race, count)
    return pool.openings.get(race)
