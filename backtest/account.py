"""A bettor's account: it validates bets, groups them into tickets, and places what the funds allow."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from numbers import Real
from statistics import fmean

from gayau.backtest.bets import Bet, BetBatch, Ticket, TicketBet, pair_up, whole_numbers
from gayau.backtest.leg_tickets import parlays_of, ticket_of
from gayau.backtest.multi_race.parlay import MultiRaceTicket
from gayau.backtest.pools.combinations import Numbers, spans_races
from gayau.backtest.pools.pool import Combination
from gayau.backtest.pools.selection import Selection, cover
from gayau.backtest.settlement import Book, apportion
from gayau.backtest.staking import MAX_MONEY, Staking, Tickets, check_flexi
from gayau.backtest.tote import Tote
from gayau.support.errors import GayauError

_MAX_BETS = 10_000_000
"""A limit on memory: about three times the bets of `ev` in eight seasons of Quartets."""
_TOLERANCE = 1e-6
"""In units. 0.1 + 0.2 must make three units of 0.1, and so must 0.7 - 0.4."""
_READY = BetBatch, Ticket, MultiRaceTicket
_EXCLUDED = "in a pool that --pool leaves out"
_SPENT, _TOO_SMALL = "with the bankroll spent", "under the least stake"

Stakes = dict[Combination, int]
_Parts = dict[tuple[Ticket | None, str], list[tuple[Numbers, float]]]
"""Bets and their stakes, by the user's ticket that they are part of, if any, and by pool."""


class Account:
    """Holds the funds, in whole cents, and the book of the tickets that they have bought."""

    def __init__(
        self, tote: Tote, staking: Staking, bankroll: float | None, max_tickets: Tickets = "all"
    ) -> None:
        self.funds: float = math.inf if bankroll is None else round(bankroll * 100)
        self.unit = round(tote.rules.unit * 100)
        self.book = Book(staking.rebate, tote.commission)
        self.skipped: Counter[str] = Counter()
        self.pools_asked: dict[str, None] = {}
        self._tote = tote
        self._flexi = staking.flexi
        self._allowed = allowed = staking.pools or tote.rules.all_pools
        self._max_tickets = max_tickets
        self._multi_race_tickets: Counter[tuple[int, str]] = Counter()
        self._multi_race_bets = 0
        self._excluded = {pool for name, pool in tote.pools.items() if name not in allowed}
        # Numbers and stakes recur from race to race, so each is validated once.
        self._combinations: dict[str, dict[Numbers, Combination]] = {}
        self._cents: dict[float, int] = {}

    def accept(
        self,
        race: int,
        bets: Iterable[Bet | BetBatch | Ticket | MultiRaceTicket],
        limit: Callable[[list[Ticket]], list[Ticket]] | None = None,
    ) -> range:
        """Place a race's bets, cut to whole units and to the funds, and return their entries in the book.

        Single bets on one combination are added up. They are placed first, and then the other tickets. With a
        `limit`, they all pass through that. A `Ticket` or a `BetBatch` is placed as it stands.
        """
        first = len(self.book.stakes)
        singles: Stakes = {}
        parts: _Parts = {}
        combinations, in_cents, excluded = self._combinations, self._cents, self._excluded
        for bet in bets:
            if isinstance(bet, _READY):
                self._accept_ready(race, bet)
                continue
            try:
                combination, cents = combinations[bet.pool][bet.combination], in_cents[bet.stake]
            except (KeyError, TypeError, AttributeError):
                if isinstance(bet, Bet) and spans_races(bet.pool):
                    self._accept_multi_race(race, bet)
                    continue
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
                part = parts.setdefault((getattr(bet, "part_of", None), combination.pool.name), [])
                part.append((combination.numbers, float(bet.stake)))
        if limit and (singles or parts):
            tickets = [
                Ticket.on(Selection(each.pool.name, each.numbers), singles[each] / 100) for each in singles
            ]
            for ticket in limit([*tickets, *chain.from_iterable(self._tickets(parts))]):
                self._buy(race, ticket)
            return range(first, len(self.book.stakes))
        if singles:
            self._place(race, singles)
        if parts:
            for tickets in self._tickets(parts):
                for ticket in pair_up(tickets, self._tote.rules):
                    self._buy(race, ticket)
        return range(first, len(self.book.stakes))

    def _accept_ready(self, race: int, bets: BetBatch | Ticket | MultiRaceTicket) -> None:
        """Place bets that were made from the race's quotes, and so need no validation."""
        if isinstance(bets, MultiRaceTicket):
            self.pools_asked[bets.pool] = None
            self._buy_multi_race(bets)
            return
        for name in bets.pools if isinstance(bets, Ticket) else [bets.pool]:
            self.pools_asked[name] = None
            if self._tote.pools[name].refunded[race]:
                self.book.refund_races.add(race)
        if isinstance(bets, Ticket):
            self._buy(race, bets)
            return
        for stake in set(bets.stakes).difference(self._cents):
            self._validate_stake(stake)
        combinations = map(self._tote.pools[bets.pool].combination, bets.combinations)
        self._place(race, dict(zip(combinations, map(self._cents.__getitem__, bets.stakes), strict=True)))

    def _accept_multi_race(self, race: int, bet: Bet) -> None:
        pool = self._tote.multi_race_pool(bet.pool)
        self.pools_asked[pool.name] = None
        self._validate_stake(bet.stake)
        ticket = ticket_of(pool, race, bet)
        if ticket and ticket.flexi:
            check_flexi(self._tote.rules)
        if not bet.stake:
            return
        if pool.name not in self._allowed:
            self.skipped[_EXCLUDED] += ticket.selection.count if ticket else 1
        elif not ticket:
            self.skipped["in a pool that does not open with their race, or on a horse already withdrawn"] += 1
        elif self._multi_race_tickets[race, pool.name] == self._max_tickets:
            self.skipped["beyond --tickets"] += ticket.selection.count
        else:
            self.book.parlays_may_overlap = True
            self._multi_race_tickets[race, pool.name] += self._buy_multi_race(
                ticket._replace(stake=float(ticket.stake))
            )

    def _buy_multi_race(self, ticket: MultiRaceTicket) -> bool:
        """Place a ticket over several races, lowered evenly to the funds, and return whether it was."""
        count = ticket.selection.count
        total = min(ticket.stake * count, self.funds / 100)
        flexi = ticket.flexi or self._flexi
        if (cents := self.whole_units(total) if flexi else self.whole_units(total / count) * count) < count:
            self.skipped[_SPENT if total < ticket.stake * count else _TOO_SMALL] += count
            return False
        self.funds -= cents
        self.book.parlays += parlays_of(ticket, cents, len(self.book.parlays))
        self._multi_race_bets += count
        self._check_size()
        return True

    def _buy(self, race: int, ticket: Ticket) -> None:
        """Place one ticket. It is lowered evenly to the funds or, failing that, bought as singles."""
        pools = map(self._tote.pools.__getitem__, ticket.pools)
        combinations = [each for pool in pools for each in map(pool.combination, ticket.combinations)]
        flexi = ticket.flexi or self._flexi
        stakes = self._spread(combinations, ticket.total, flexi)
        if sum(stakes.values()) > self.funds:
            lowered = self._spread(combinations, self.funds / 100, flexi)
            if not (flexi or any(lowered.values())):
                self._place(race, stakes)
                return
            stakes = lowered
        self._place(race, stakes, str(ticket.selection) if len(stakes) > 1 else None)

    def _place(self, race: int, stakes: Stakes, selection: str | None = None) -> None:
        """Take stakes from the funds and enter them in the book. Every accepted bet passes through here.

        Without a selection they are single bets, which are bought in turn for as long as the funds last.
        """
        if (total := sum(stakes.values())) > self.funds:
            total = remaining = int(self.funds // self.unit) * self.unit
            for combination, cents in stakes.items():
                stakes[combination] = min(cents, remaining)
                remaining -= stakes[combination]
        self.funds -= total
        if not all(stakes.values()):
            placed = {combination: cents for combination, cents in stakes.items() if cents}
            self.skipped[_SPENT if self.funds < self.unit else _TOO_SMALL] += len(stakes) - len(placed)
            stakes = placed
        self.book.add(race, stakes, stakes.values(), selection)
        self._check_size()

    def _check_size(self) -> None:
        if len(self.book.stakes) + self._multi_race_bets > _MAX_BETS:
            message = f"The run has made over {_MAX_BETS:,} bets. Bet less, or on a shorter period."
            raise GayauError(message, "too_large")

    def _tickets(self, parts: _Parts) -> Iterator[list[Ticket]]:
        """Yield what each ticket that was handed in whole comes to in each pool, and then the other bets."""
        rules, whole = self._tote.rules, defaultdict[Ticket, list[Ticket]](list)
        loose: dict[str, list[tuple[Numbers, float]]] = defaultdict(list)
        for (ticket, pool), bets in parts.items():
            if ticket and ticket.flexi:
                check_flexi(rules)
            held = dict(bets)
            if not (ticket and len(held) == len(ticket.combinations) and len(bets) % len(held) == 0):
                loose[pool] += bets
                continue
            selections, forms = [replace(ticket.selection, pool=pool)], rules.pools[pool].forms
            if ticket.selection.form not in (None, *forms):
                selections = cover(pool, held, forms)
            stake = ticket.stake * (len(bets) // len(held))
            whole[ticket] += (Ticket.on(selection, float(stake), ticket.flexi) for selection in selections)
        yield from whole.values()

        for pool, bets in loose.items():
            # With --flexi, bets under the unit are gathered into boxes and bankers.
            small: dict[Numbers, float] = defaultdict(float)
            for numbers, stake in bets:
                if self._flexi and not self.whole_units(stake):
                    small[numbers] += stake
                else:
                    yield [Ticket.on(Selection(pool, numbers), stake)]
            for selection in cover(pool, small, rules.pools[pool].forms):
                yield [Ticket.on(selection, fmean(map(small.__getitem__, selection.combinations)))]

    def _spread(self, combinations: list[Combination], total: float, flexi: bool) -> Stakes:
        """Spread a ticket's total evenly. The stakes are all 0 if it does not reach every combination."""
        if not flexi:
            return dict.fromkeys(combinations, self.whole_units(total / len(combinations)))
        if (cents := self.whole_units(total)) < len(combinations):
            return dict.fromkeys(combinations, 0)
        return dict(apportion(cents, dict.fromkeys(combinations, 1)))

    def _validate_combination(self, bet: Bet) -> Combination:
        if not isinstance(bet, Bet):
            hint = " Use 'yield from' for the bets of a ticket." if isinstance(bet, list) else ""
            raise GayauError(f"on_race must give Bet objects, and gave {bet!r:.60}.{hint}", "invalid_bet")
        pool = self._tote.pool(bet.pool)
        numbers = whole_numbers(bet.combination)
        combination = pool.combination(numbers)
        self.pools_asked[pool.name] = None
        self._combinations.setdefault(bet.pool, {})[numbers] = combination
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
            return _EXCLUDED
        return "in a closed pool"
