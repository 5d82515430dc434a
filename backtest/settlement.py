"""The book of accepted tickets, and their settlement. Money is in whole cents."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, product
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple, TypeVar

from gayau.backtest.multi_race.parlay import Parlay
from gayau.backtest.multi_race.pool import MultiRacePool
from gayau.backtest.outcomes import LOST, OPEN, REFUNDED, WON
from gayau.backtest.pools.pool import Combination, Pool

Key = TypeVar("Key")


class _BetAndReturn(NamedTuple):
    pool: str
    combination: tuple[int, ...]
    stake: float
    payout: float
    rebate: float


class SettledBet(_BetAndReturn):
    """A bet as it was accepted, and what it returned. It unpacks into five values, without its `outcome`."""

    outcome: str


class Book:
    """Holds an entry for each combination of each ticket. A race's entries are adjacent, as are a ticket's.

    The entries are parallel lists, since a run may have millions. Bets that are `given` did not come
    through an account, so any of them may be open or refunded. `dilutes` is false for stakes that were really
    in the pools.
    """

    def __init__(self, rebate: bool, commission: float, given: bool = False, dilutes: bool = True) -> None:
        self.pays_rebates = rebate
        self.commission = commission
        self.given = given
        self.dilutes = dilutes
        self.races: list[int] = []
        self.combinations: list[Combination] = []
        self.stakes: list[int] = []
        # The first entry of each entry's ticket. An entry that this lacks is a ticket by itself.
        self.first_of_ticket: dict[int, int] = {}
        # The selection of each such ticket, by its first entry.
        self.selections: dict[int, str] = {}
        # By its first entry, the stake on which each bet of a Flexi Bet is paid, if that is not whole cents.
        self.exact_stakes: dict[int, float] = {}
        # Only these races are searched for refunds, which saves a tenth of a Quartet's replay.
        self.refund_races: set[int] = set()
        # Settlement fills these, by entry. An entry that they lack has lost, and has no such money.
        self.outcomes: dict[int, str] = {}
        self.payouts: dict[int, int] = {}
        self.rebates: dict[int, int] = {}
        self.commissions: dict[int, int] = {}
        # Tickets over several races have no entries above. These hold their own stakes and results.
        self.parlays: list[Parlay] = []
        # A built-in strategy's parlays never share a combination, so they need no search for overlaps.
        self.parlays_may_overlap = given

    def add(
        self, race: int, combinations: Collection[Combination], stakes: Iterable[int], selection: str | None
    ) -> None:
        """Enter stakes on combinations, as one ticket with this selection or else as a ticket each."""
        first = len(self.stakes)
        if is_ticket := selection is not None and len(combinations) > 1:
            self.selections[first] = selection or ""
            self.first_of_ticket.update(dict.fromkeys(range(first, first + len(combinations)), first))
        self.races += [race] * len(combinations)
        self.combinations += combinations
        self.stakes += stakes
        if is_ticket and max(own := self.stakes[first:]) - min(own) == 1:
            self.exact_stakes[first] = fmean(own)
        if self.given:
            self.refund_races.add(race)

    def settle(self, entries: range | None = None) -> int:
        """Settle the entries of one or more whole races, by default all, and return the total paid."""
        entries = range(len(self.stakes)) if entries is None else entries
        span = slice(entries.start, entries.stop)
        total = 0
        winners = defaultdict(list)
        for entry, race, combination in zip(entries, self.races[span], self.combinations[span], strict=True):
            if race in combination.dividends:
                self.outcomes[entry] = WON
                winners[race].append(entry)
            elif race in self.refund_races and not combination.standing[race].issuperset(
                combination.requires
            ):
                self.outcomes[entry] = REFUNDED
                self.payouts[entry] = self.stakes[entry]
                total += self.stakes[entry]
        for race, won in winners.items():
            total += self._pay_dividends(race, won)
            if self.commission:
                total -= self._charge_commission(race)
        if self.pays_rebates:
            total += self._pay_rebates(entries)
        if self.given:
            self._mark_open(entries)
        return total

    def settle_parlays(self, parlays: Sequence[Parlay], pools: Mapping[str, MultiRacePool]) -> int:
        """Settle whole tickets over several races, and return the total paid."""
        markets = defaultdict(list)
        for parlay in parlays:
            markets[parlay.pool, parlay.race].append(parlay)
        for (name, race), market in markets.items():
            pools[name].settle(market, self.given, self.dilutes)
            if any(OPEN in parlay.outcomes.values() for parlay in market):
                continue
            for (parlay, bet), part in _apportion_bets(round(_profit(market) * self.commission), market, 1):
                parlay.commissions[bet] = part
                parlay.payouts[bet] -= part
            for _, group in groupby(market if self.pays_rebates else (), attrgetter("ticket")):
                ticket = list(group)
                terms = pools[name].terms(race)._replace(rebate=min(map(pools[name].rebate_rate, ticket)))
                rebate = round(100 * terms.rebate_on(-_profit(ticket) / 100))
                for (parlay, bet), part in _apportion_bets(rebate, ticket, -1):
                    parlay.rebates[bet] = part
        return sum(sum(parlay.payouts.values()) + sum(parlay.rebates.values()) for parlay in parlays)

    def settled_bet(self, entry: int) -> SettledBet:
        combination = self.combinations[entry]
        stake, payout, rebate = self.stakes[entry], self.payouts.get(entry, 0), self.rebates.get(entry, 0)
        bet = SettledBet(combination.pool.name, combination.numbers, stake / 100, payout / 100, rebate / 100)
        bet.outcome = self.outcomes.get(entry, LOST)
        return bet

    def _pay_dividends(self, race: int, won: list[int]) -> int:
        """Pay a race's winners. All our stakes on a combination dilute it, as do our winners in its fund."""
        total = 0
        for entry in won:
            combination = self.combinations[entry]
            pool, odds = combination.pool, combination.dividends[race]
            diluting = 0.0
            for other_entry in won:
                other = self.combinations[other_entry]
                if other is combination:
                    diluting += self.stakes[other_entry]
                elif other.pool is not pool and other.pool.fund == pool.fund:
                    diluting += self.stakes[other_entry] * other.dividends[race] / odds
            price = pool.price_paid(race, odds, diluting / 100) if self.dilutes else odds
            self.payouts[entry] = round(
                self.exact_stakes.get(self.first_of_ticket.get(entry, -1), self.stakes[entry]) * price
            )
            total += self.payouts[entry]
        return total

    def _charge_commission(self, race: int) -> int:
        """Charge commission on a race's net winnings in each fund, and deduct it from the winning bets."""
        funds: dict[str, dict[int, int]] = defaultdict(dict)
        for entry in range(bisect_left(self.races, race), bisect_right(self.races, race)):
            funds[self.combinations[entry].pool.fund][entry] = self.payouts.get(entry, 0) - self.stakes[entry]
        total = 0
        for profits in funds.values():
            for entry, part in apportion(round(sum(profits.values()) * self.commission), profits):
                self.commissions[entry] = part
                self.payouts[entry] -= part
                total += part
        return total

    def _pay_rebates(self, entries: range) -> int:
        """Pay each ticket's rebate in each of its pools, apportioned among its losing combinations."""

        def line(entry: int) -> tuple[int, Pool]:
            return self.first_of_ticket.get(entry, entry), self.combinations[entry].pool

        total = 0
        for (first, pool), ticket in groupby(entries, line):
            losses = {entry: self.stakes[entry] - self.payouts.get(entry, 0) for entry in ticket}
            terms = pool.terms(self.races[first])
            rebate = round(100 * terms.rebate_on(sum(losses.values()) / 100))
            self.rebates.update(apportion(rebate, losses))
            total += rebate
        return total

    def _mark_open(self, entries: range) -> None:
        for entry in entries:
            combination = self.combinations[entry]
            if not combination.pool.can_settle(self.races[entry], combination.numbers):
                self.outcomes[entry] = OPEN
                self.rebates.pop(entry, None)


def _profit(parlays: list[Parlay]) -> int:
    return sum(sum(parlay.payouts.values()) - parlay.total for parlay in parlays)


def _apportion_bets(cents: int, parlays: list[Parlay], sign: int) -> list[tuple[tuple[Parlay, int], int]]:
    """Split a sum among the parlays' bets by their profits or, with a `sign` of -1, by their losses."""
    if cents <= 0:
        return []
    bets = ((parlay, bet) for parlay in parlays for bet in range(parlay.count))
    return list(
        apportion(
            cents,
            {(parlay, bet): sign * (parlay.payouts.get(bet, 0) - parlay.stake(bet)) for parlay, bet in bets},
        )
    )


def settled_bets(parlay: Parlay) -> Iterator[SettledBet]:
    """Yield a parlay's bets. Each one's combination is the numbers of all its legs in turn."""
    for at, legs in enumerate(product(*parlay.combinations)):
        cents = parlay.stake(at), parlay.payouts.get(at, 0), parlay.rebates.get(at, 0)
        bet = SettledBet(parlay.pool, tuple(chain(*legs)), *(each / 100 for each in cents))
        bet.outcome = parlay.outcomes.get(at, LOST)
        yield bet


def apportion(cents: int, weights: dict[Key, int]) -> Iterator[tuple[Key, int]]:
    """Split a positive sum into whole parts, in proportion to the positive weights, that add up to it."""
    remaining = sum(weight for weight in weights.values() if weight > 0)
    for key, weight in weights.items():
        if weight > 0 and cents > 0:
            part = cents * weight // remaining
            yield key, part
            cents -= part
            remaining -= weight
