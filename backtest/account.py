"""A bettor's account: it validates bets, groups them into tickets, and places what the funds allow."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from numbers import Real
from typing import Literal

from gayau.backtest.bets import Bet, BetBatch, Ticket, TicketBet
from gayau.backtest.pools.combinations import Numbers
from gayau.backtest.pools.pool import Combination
from gayau.backtest.settlement import Book, apportion
from gayau.backtest.staking import MAX_MONEY, Staking, check_flexi
from gayau.backtest.tickets import cover
from gayau.backtest.tote import Tote
from gayau.support.errors import GayauError

_MAX_BETS = 10_000_000
"""A limit on memory: about three times the bets of `ev` in eight seasons of Quartets."""
_TOLERANCE = 1e-6
"""In units. 0.1 + 0.2 must make three units of 0.1, and so must 0.7 - 0.4."""

Stakes = dict[Combination, int]
Form = Literal["singles", "ticket", "flexi"]
"""How stakes are placed: as a ticket each, as one ticket of whole units, or as one Flexi Bet."""
_Wanted = list[tuple[Combination, float]]


class Account:
    """Holds the funds, in whole cents, and the book of the tickets that they have bought."""

    def __init__(self, tote: Tote, staking: Staking, bankroll: float | None) -> None:
        self.funds: float = math.inf if bankroll is None else round(bankroll * 100)
        self.unit = round(tote.rules.unit * 100)
        self.book = Book(staking.rebate, tote.commission)
        self.skipped: Counter[str] = Counter()
        self.pools_asked: dict[str, None] = {}
        self._tote = tote
        self._flexi = staking.flexi
        allowed = staking.pools or tote.pools
        self._excluded = {pool for name, pool in tote.pools.items() if name not in allowed}
        # Numbers and stakes recur from race to race, so each is validated once.
        self._combinations: dict[str, dict[Numbers, Combination]] = {}
        self._cents: dict[float, int] = {}

    def accept(self, race: int, bets: Iterable[Bet | BetBatch]) -> range:
        """Place a race's bets, cut to whole units and to the funds, and return their entries in the book.

        Single bets on one combination are added up. They are placed first, and then boxes and bankers.
        """
        first = len(self.book.stakes)
        singles: Stakes = {}
        others: dict[Ticket | None, _Wanted] = {}
        combinations, in_cents, excluded = self._combinations, self._cents, self._excluded
        for bet in bets:
            if isinstance(bet, BetBatch):
                self._place(race, self._batch_stakes(race, bet), "singles")
                continue
            try:
                combination, cents = combinations[bet.pool][bet.combination], in_cents[bet.stake]
            except (KeyError, TypeError, AttributeError):
                combination, cents = self._validate_combination(bet), self._validate_stake(bet.stake)
            if not combination.standing[race].issuperset(combination.requires):
                combination.pool.check_declared(race, combination.numbers)
                self.book.refund_races.add(race)
            if not combination.open[race] or combination.pool in excluded:
                if bet.stake:
                    self.skipped[self._why_closed(combination)] += 1
            elif cents and type(bet) is not TicketBet:
                singles[combination] = singles.get(combination, 0) + cents
            elif bet.stake:
                others.setdefault(getattr(bet, "ticket", None), []).append((combination, float(bet.stake)))
        if singles:
            self._place(race, singles, "singles")
        if others:
            for stakes, form in self._tickets(others):
                self._place(race, stakes, form)
        return range(first, len(self.book.stakes))

    def _place(self, race: int, stakes: Stakes, form: Form) -> None:
        """Take stakes from the funds and enter them in the book. Every accepted bet passes through here."""
        if (total := sum(stakes.values())) > self.funds:
            stakes, form = self._cut_to_funds(stakes, form)
            total = sum(stakes.values())
        self.funds -= total
        if not all(stakes.values()):
            placed = {combination: cents for combination, cents in stakes.items() if cents}
            reason = "with the bankroll spent" if self.funds < self.unit else "under the least stake"
            self.skipped[reason] += len(stakes) - len(placed)
            stakes = placed
        self.book.add(race, stakes, stakes.values(), one_ticket=form != "singles")
        if len(self.book.stakes) > _MAX_BETS:
            message = f"The run has made over {_MAX_BETS:,} bets. Bet less, or on a shorter period."
            raise GayauError(message, "too_large")

    def _cut_to_funds(self, stakes: Stakes, form: Form) -> tuple[Stakes, Form]:
        """Lower a ticket's stakes evenly. Singles, and a ticket that is out of reach, are bought in turn."""
        if form != "singles":
            lowered = self._spread(list(stakes), self.funds / 100, form)
            if form == "flexi" or any(lowered.values()):
                return lowered, form
        remaining, lowered = int(self.funds // self.unit) * self.unit, {}
        for combination, cents in stakes.items():
            lowered[combination] = min(cents, remaining)
            remaining -= lowered[combination]
        return lowered, "singles"

    def _tickets(self, wanted: dict[Ticket | None, _Wanted]) -> Iterator[tuple[Stakes, Form]]:
        """Yield the boxes and bankers that were handed in whole, and then tickets for the other bets."""
        loose = wanted.pop(None, [])
        for ticket, bets in wanted.items():
            assert ticket is not None
            if ticket.flexi:
                check_flexi(self._tote.rules)
            combinations = list(dict(bets))
            if len(combinations) == ticket.combinations and len(bets) % len(combinations) == 0:
                form: Form = "flexi" if ticket.flexi or self._flexi else "ticket"
                yield self._spread(combinations, sum(stake for _, stake in bets), form), form
            else:
                loose += bets

        # With --flexi, bets under the unit are gathered into boxes and bankers.
        small: dict[str, dict[Numbers, float]] = defaultdict(lambda: defaultdict(float))
        for combination, stake in loose:
            if self._flexi and not self.whole_units(stake):
                small[combination.pool.name][combination.numbers] += stake
            else:
                yield {combination: self.whole_units(stake)}, "singles"
        for pool, stakes in small.items():
            for selection in cover(pool, stakes):
                combinations = list(map(self._tote.pools[pool].combination, selection.combinations))
                total = sum(stakes[combination.numbers] for combination in combinations)
                yield self._spread(combinations, total, "flexi"), "flexi"

    def _spread(self, combinations: list[Combination], total: float, form: Form) -> Stakes:
        """Spread a ticket's total evenly. The stakes are all 0 if it does not reach every combination."""
        if form != "flexi":
            return dict.fromkeys(combinations, self.whole_units(total / len(combinations)))
        if (cents := self.whole_units(total)) < len(combinations):
            return dict.fromkeys(combinations, 0)
        return dict(apportion(cents, dict.fromkeys(combinations, 1)))

    def _batch_stakes(self, race: int, batch: BetBatch) -> Stakes:
        pool = self._tote.pools[batch.pool]
        self.pools_asked[pool.name] = None
        if pool.refunded[race]:
            self.book.refund_races.add(race)
        for stake in set(batch.stakes).difference(self._cents):
            self._validate_stake(stake)
        return dict(
            zip(
                map(pool.combination, batch.combinations),
                map(self._cents.__getitem__, batch.stakes),
                strict=True,
            )
        )

    def _validate_combination(self, bet: Bet) -> Combination:
        if not isinstance(bet, Bet):
            hint = " Use 'yield from' for a box or a banker." if isinstance(bet, list) else ""
            raise GayauError(f"on_race must give Bet objects, and gave {bet!r:.60}.{hint}", "invalid_bet")
        pool = self._tote.pool(bet.pool)
        numbers = list(bet.combination) if isinstance(bet.combination, Iterable) else [bet.combination]
        if not all(map(_is_whole, numbers)):
            message = f"A bet names runners by their numbers, one each, not by {numbers!r:.60}."
            raise GayauError(message, "invalid_bet")
        combination = pool.combination(tuple(map(int, numbers)))
        self.pools_asked[pool.name] = None
        self._combinations.setdefault(bet.pool, {})[tuple(numbers)] = combination
        return combination

    def _validate_stake(self, stake: float) -> int:
        """Return the stake in cents, cut down to whole units."""
        if not isinstance(stake, Real | Decimal) or not 0 <= float(stake) <= MAX_MONEY:
            endless = isinstance(stake, float) and not math.isfinite(stake) and self.funds == math.inf
            cure = "To stake a part of the bankroll, give --bankroll." if endless else "Give a sum of money."
            raise GayauError(f"A bet cannot have a stake of {stake!s:.60}. {cure}", "invalid_bet")
        self._cents[stake] = self.whole_units(float(stake))
        return self._cents[stake]

    def whole_units(self, stake: float) -> int:
        """Cut a stake down to whole units, and return it in cents."""
        return int(stake * 100 / self.unit + _TOLERANCE) * self.unit

    def _why_closed(self, combination: Combination) -> str:
        if combination.pool in self._excluded:
            return "in a pool that --pool leaves out"
        return "in a closed pool"


def _is_whole(number: object) -> bool:
    return type(number) is int or (isinstance(number, Real) and float(number).is_integer())
