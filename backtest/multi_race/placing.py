"""Checking the bets over several races that a user's strategy hands in, and entering tickets in the book."""

from collections.abc import Iterator

from gayau.backtest.bets import Bet, MultiRaceBet, whole_numbers
from gayau.backtest.multi_race.parlay import MultiRaceTicket, Parlay
from gayau.backtest.multi_race.pool import MultiRacePool
from gayau.backtest.multi_race.selection import MultiSelection, typed_legs
from gayau.backtest.pools.combinations import Numbers, format_combination
from gayau.backtest.settlement import apportion
from gayau.data.legs import Legs
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError


def ticket_of(pool: MultiRacePool, race: int, bet: Bet) -> MultiRaceTicket | None:
    """Return a user's bet as a ticket, or None if the pool takes no such bet at this race's off."""
    if not isinstance(bet, MultiRaceBet):
        bet = MultiRaceBet.of(bet.pool, _as_text(pool, whole_numbers(bet.combination)), bet.stake)
    if (legs := _legs(pool, race, bet)) is None:
        return None
    fields = [tuple(sorted(pool.view(leg == race).pools["win"].running[leg])) for leg in legs]
    selection = MultiSelection.read(pool.name, pool.rules, bet.selection, fields)
    if not pool.takes(legs, [leg.pool for leg in selection.legs]):
        return None
    for leg, own in zip(legs, selection.legs, strict=True):
        try:
            pool.view(True).pools["win"].check_declared(leg, tuple(own.numbers))
        except GayauError as error:
            raise GayauError(f"In the leg {pool.history.race_name(leg)}: {error}", error.kind) from None
    stake = bet.stake / selection.count if bet.is_total else bet.stake
    return MultiRaceTicket(pool.name, legs, selection, stake, bet.is_total)


def parlays_of(ticket: MultiRaceTicket, cents: int, number: int) -> Iterator[Parlay]:
    """Yield the book's entries for a ticket with this total, which is spread evenly over its combinations."""
    legs, text = ticket.selection.legs, str(ticket.selection)
    combinations = [leg.combinations for leg in legs]
    parlays = [
        Parlay(
            ticket.pool,
            ticket.legs[0],
            number,
            text,
            tuple(ticket.legs[leg] for leg in own),
            tuple(legs[leg].pool for leg in own),
            [combinations[leg] for leg in own],
            total=0,
        )
        for own in ticket.selection.parlays
    ]
    for parlay, total in apportion(cents, {parlay: parlay.count for parlay in parlays}):
        parlay.total = total
        yield parlay


def _as_text(pool: MultiRacePool, numbers: Numbers) -> str:
    """Deal a plain bet's numbers out to the legs."""
    picks = POOLS[pool.default_leg_pool].picks
    return "/".join(format_combination(numbers[at : at + picks]) for at in range(0, len(numbers), picks))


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
