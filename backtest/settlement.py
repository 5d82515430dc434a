"""The ledger while it is being written, and the paying of it. Money is whole cents."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import attrgetter, contains
from typing import NamedTuple, TypeVar

from gayau.backtest.pools.tote_pool import TotePool

Key = TypeVar("Key")

WON, LOST, REFUNDED, OPEN = "won", "lost", "refunded", "open"
"""A bet's outcomes. It has won if it is paid a dividend, even one that returns no more than its stake."""

_DIVIDENDS = attrgetter("dividends")


class _Returned(NamedTuple):
    pool: str
    combination: tuple[int, ...]
    stake: float
    payout: float
    rebate: float


class Settled(_Returned):
    """A bet as it was accepted, and what it returned. Its `outcome` is an attribute, outside the tuple."""

    outcome: str


@dataclass(frozen=True, eq=False, slots=True)
class Combination:
    """Some numbers in a pool, read once however many races they are backed in."""

    tote_pool: TotePool
    numbers: tuple[int, ...]
    needs: tuple[int, ...]
    """A bet stands only in a race whose `standing` holds these."""
    standing: list[frozenset[int]]
    open: list[bool]
    dividends: dict[int, float]


@dataclass
class LedgerEntries:
    """One entry for each combination of each ticket. A race's entries follow each other, as do a ticket's."""

    rebate: bool
    commission: float
    in_the_pool: bool = False
    """Whether the stakes were really placed, so that the official dividends already allow for them."""
    races: list[int] = field(default_factory=list)
    backed: list[Combination] = field(default_factory=list)
    stakes: list[int] = field(default_factory=list)
    boxes: dict[int, range] = field(default_factory=dict)
    """The entries of each box and banker, by its first. Any other entry is a ticket by itself."""
    refunds: set[int] = field(default_factory=set)
    """The entries that name a withdrawn runner, or whose pool is refunded."""
    payouts: dict[int, int] = field(default_factory=dict)
    """After commission. Only winners and refunds have one."""
    rebates: dict[int, int] = field(default_factory=dict)
    commissions: dict[int, int] = field(default_factory=dict)

    def add(self, race: int, backed: list[Combination], stakes: list[int]) -> None:
        """Write down one ticket."""
        entries = range(len(self.stakes), len(self.stakes) + len(backed))
        if len(entries) > 1:
            self.boxes[entries.start] = entries
        for entry, combination in zip(entries, backed, strict=True):
            if not combination.standing[race].issuperset(combination.needs):
                self.refunds.add(entry)
        self.races += [race] * len(entries)
        self.backed += backed
        self.stakes += stakes

    def settle_all(self) -> None:
        """Pay every race at once, passing over those that have nothing to come."""
        every = range(len(self.races))
        due = every if self.rebate else chain(self._winners(every), self.refunds)
        for race in set(map(self.races.__getitem__, due)):
            self.settle(race, range(bisect_left(self.races, race), bisect_right(self.races, race)))

    def settle(self, race: int, slip: range) -> int:
        """Pay a race's entries their dividends, refunds and rebates, less commission. Returns the sum."""
        returned = 0
        won = list(self._winners(slip))
        if won:
            returned += self._pay_dividends(race, won)
            if self.commission:
                returned -= self._charge_commission(slip)
        if self.refunds:
            for entry in self.refunds.intersection(slip):
                self.payouts[entry] = self.stakes[entry]
                returned += self.stakes[entry]
        return returned + self._pay_rebates(race, slip) if self.rebate else returned

    def is_open(self, entry: int) -> bool:
        """Whether the store cannot yet say what became of a bet that was really placed."""
        race, backed = self.races[entry], self.backed[entry]
        record = backed.tote_pool.record
        if entry not in self.refunds:
            return not record.paid[race]
        # A runner that a partial result lacks may have started and lost.
        return not (
            record.refunded[race] or record.whole_field[race] or record.declared(race, backed.numbers)
        )

    def settled(self, entry: int) -> Settled:
        backed = self.backed[entry]
        stake, payout, rebate = self.stakes[entry], self.payouts.get(entry, 0), self.rebates.get(entry, 0)
        bet = Settled(backed.tote_pool.name, backed.numbers, stake / 100, payout / 100, rebate / 100)
        bet.outcome = REFUNDED if entry in self.refunds else WON if entry in self.payouts else LOST
        return bet

    def _winners(self, entries: range) -> Iterator[int]:
        own = slice(entries.start, entries.stop)
        return compress(entries, map(contains, map(_DIVIDENDS, self.backed[own]), self.races[own]))

    def _pay_dividends(self, race: int, won: list[int]) -> int:
        """A dividend is lowered by all one's stakes on it, and by one's winners in a pool that shares it."""
        total = 0
        for entry in won:
            own, crowd = self.backed[entry], 0.0
            pool, odds = own.tote_pool, own.dividends[race]
            for each in won:
                other = self.backed[each]
                if other is own:
                    crowd += self.stakes[each]
                elif other.tote_pool is not pool and other.tote_pool.market == pool.market:
                    crowd += self.stakes[each] * other.dividends[race] / odds
            price = odds if self.in_the_pool else pool.price_paid(race, odds, crowd / 100)
            self.payouts[entry] = paid = round(self.stakes[entry] * price)
            total += paid
        return total

    def _charge_commission(self, slip: range) -> int:
        """It is due on each market's net winnings, and comes off that market's winning bets."""
        markets: dict[str, dict[int, int]] = {}
        for entry in slip:
            if entry not in self.refunds:
                profit = self.payouts.get(entry, 0) - self.stakes[entry]
                markets.setdefault(self.backed[entry].tote_pool.market, {})[entry] = profit
        total = 0
        for profits in markets.values():
            for entry, part in spread(round(sum(profits.values()) * self.commission), profits):
                self.commissions[entry] = part
                self.payouts[entry] -= part
                total += part
        return total

    def _pay_rebates(self, race: int, slip: range) -> int:
        """Each ticket earns its own, which is spread over its losing combinations."""
        total, first = 0, slip.start
        while first < slip.stop:
            ticket, pool = self.boxes.get(first, (first,)), self.backed[first].tote_pool
            losses = {entry: self.stakes[entry] - self.payouts.get(entry, 0) for entry in ticket}
            rebate = round(100 * pool.terms(race).rebate_on(sum(losses.values()) / 100))
            self.rebates.update(spread(rebate, losses))
            total, first = total + rebate, first + len(ticket)
        return total


def spread(cents: int, weights: dict[Key, int]) -> Iterator[tuple[Key, int]]:
    """A sum, if it is positive, in whole parts that follow the positive weights and add up to it."""
    left = sum(weight for weight in weights.values() if weight > 0)
    for key, weight in weights.items():
        if weight > 0 and cents > 0:
            part = cents * weight // left
            yield key, part
            cents, left = cents - part, left - weight
