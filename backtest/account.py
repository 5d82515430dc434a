"""A bettor's account: it checks bets, and accepts as much of them as the rules and the funds allow."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

from gayau.backtest.bets import Bet, BetBatches, BoxOrBanker, PartOfTicket
from gayau.backtest.pools.combinations import canonical
from gayau.backtest.settlement import Combination, LedgerEntries, spread
from gayau.backtest.staking import MOST_MONEY, Staking, check_flexi
from gayau.backtest.tickets import briefest
from gayau.backtest.tote import Tote
from gayau.support.errors import GayauError

NO_BETS = range(0)

_MOST_BETS = 10_000_000
_ROUNDING = 1e-6
"""In units. 0.1 + 0.2 must make three units of 0.1, and so must 0.7 - 0.4."""


class Account:
    """Money is whole cents."""

    def __init__(self, tote: Tote, staking: Staking, bankroll: float | None) -> None:
        self.funds: float = math.inf if bankroll is None else round(bankroll * 100)
        self.unit = round(tote.rules.unit * 100)
        self.entries = LedgerEntries(staking.rebate, tote.commission)
        self.skipped: Counter[str] = Counter()
        self._tote, self._pools, self._flexi = tote, staking.pools, staking.flexi
        self._cents: dict[float, int] = {}
        self._known: dict[str, dict[tuple[int, ...], Combination]] = {}
        self._open: dict[str, list[bool]] = {}

    @property
    def pools(self) -> tuple[str, ...]:
        """Those in which a bet has been asked for."""
        return tuple(self._open)

    def accept(self, race: int, bets: Iterable[Bet]) -> range:
        """Take the stakes, cut to whole units and to the funds. Returns the race's entries.

        Single bets on one combination are added up.
        """
        if type(bets) is BetBatches and (slip := self._accept_whole(race, bets)):
            return slip
        # This runs for every race and every bet, so a race with no bets sets nothing up.
        singles: dict[Combination, int] | None = None
        parts: dict[BoxOrBanker | None, list[tuple[Combination, float]]] | None
        for bet in bets:
            if singles is None:
                singles, parts, entries, known, in_cents = {}, None, self.entries, self._known, self._cents
                stakes = entries.stakes
                first = len(stakes)
            try:
                backed, stake = known[bet.pool][bet.combination], bet.stake
            except (KeyError, TypeError, AttributeError):
                backed, stake = self.read(bet), bet.stake
            try:
                cents = in_cents[stake]
            except (KeyError, TypeError):
                cents = self._in_cents(stake)
            if not (stands := backed.standing[race].issuperset(backed.needs)):
                self._check_declared(race, backed)
            if type(bet) is PartOfTicket or (not cents and stake and self._flexi):
                parts = parts or defaultdict(list)
                parts[getattr(bet, "ticket", None)].append((backed, float(stake)))
                continue
            if cents > self.funds:
                cents = int(self.funds // self.unit) * self.unit
            if not (cents and backed.open[race]):
                if stake:
                    self.skipped[self._why_not(race, backed)] += 1
                continue
            self.funds -= cents
            if backed in singles:
                stakes[singles[backed]] += cents
                continue
            if not stands:
                entries.refunds.add(len(stakes))
            singles[backed] = len(stakes)
            entries.races.append(race)
            entries.backed.append(backed)
            stakes.append(cents)
        if singles is None:
            return NO_BETS
        if parts:
            self._accept_tickets(race, parts)
        if (last := len(stakes)) > _MOST_BETS:
            raise GayauError(f"The run has made over {_MOST_BETS:,} bets. Bet less, or on a shorter period.")
        return range(first, last)

    def _accept_whole(self, race: int, batches: BetBatches) -> range | None:
        """Write down bets that need no care, at stakes that have been seen before. Or else none."""
        backed: list[Combination] = []
        stakes: list[int] = []
        for pool, picks, wanted in batches.each:
            if not (wanted and pool in self._open and self._open[pool][race]):
                return None
            own = list(map(self._known[pool].get, zip(*picks, strict=True)))
            if not all(own):
                named = zip(own, zip(*picks, strict=True), strict=True)
                own = [known or self.read(Bet(pool, numbers, 0)) for known, numbers in named]
            if own[0].tote_pool.record.refunded[race]:  # type: ignore[union-attr]
                return None
            backed += own  # type: ignore[arg-type]
            stakes += map(self._cents.get, wanted)  # type: ignore[arg-type]
        entries, first = self.entries, len(self.entries.stakes)
        if not all(stakes) or (total := sum(stakes)) > self.funds or first + len(stakes) > _MOST_BETS:
            return None
        self.funds -= total
        entries.races += [race] * len(stakes)
        entries.backed += backed
        entries.stakes += stakes
        return range(first, first + len(stakes))

    def read(self, bet: Bet) -> Combination:
        if not isinstance(bet, Bet):
            hint = " Use 'yield from' for a box or a banker." if isinstance(bet, list) else ""
            raise GayauError(f"on_race must give Bet objects, and gave {bet!r:.60}.{hint}")
        tote_pool = self._tote.pool(bet.pool)
        name, record = tote_pool.name, tote_pool.record
        given = list(bet.combination) if isinstance(bet.combination, Iterable) else [bet.combination]
        if not all(type(number) is int or _is_whole(number) for number in given):
            raise GayauError(f"A bet names runners by their numbers, one each, not by {given!r:.60}.")
        numbers = canonical(record.kind, map(int, given))
        if len(numbers) != record.kind.picks or not (record.repeats or len(set(numbers)) == len(numbers)):
            named = "brackets" if record.repeats else "different runners"
            raise GayauError(f"A {name} bet names {record.kind.picks} {named}, not {numbers}.")
        if name not in self._open:
            self._open[name] = (record.open & (not self._pools or name in self._pools)).tolist()
        own = self._known.setdefault(name, {})
        if numbers not in own:
            dividends = record.dividends_of.get(numbers, {})
            own[numbers] = Combination(
                tote_pool, numbers, record.needs(numbers), record.standing, self._open[name], dividends
            )
        self._known.setdefault(bet.pool, {})[tuple(given)] = own[numbers]
        return own[numbers]

    def _check_declared(self, race: int, backed: Combination) -> None:
        record = backed.tote_pool.record
        if record.declared(race, backed.numbers):
            return
        if record.repeats:
            if record.open[race]:
                raise GayauError(f"This race has no pair of runners in the brackets {backed.numbers}.")
            return
        absent = next(number for number in backed.numbers if not record.declared(race, (number,)))
        raise GayauError(f"This race has no runner {absent}. Bet on race.numbers, not on indices.")

    def _accept_tickets(
        self, race: int, parts: dict[BoxOrBanker | None, list[tuple[Combination, float]]]
    ) -> None:
        """Boxes and bankers that were handed in whole, and then what is left of the others."""
        loose = parts.pop(None, [])
        for ticket, bets in parts.items():
            assert ticket is not None
            if ticket.flexi:
                check_flexi(self._tote.rules)
            stakes = dict(bets)
            if len(stakes) == ticket.combinations and len(bets) % len(stakes) == 0:
                self._accept_ticket(race, list(stakes), sum(stake for _, stake in bets), ticket.flexi)
            else:
                loose += bets
        small: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
        for backed, stake in loose:
            if self._flexi and not self._whole_units(stake):
                small[backed.tote_pool.name][backed.numbers] += stake  # type: ignore[assignment]
            else:
                self._accept_ticket(race, [backed], stake, flexi=False)
        for pool, wanted in small.items():
            for selection in briefest(pool, wanted):
                covered = selection.combinations
                total = sum(wanted[numbers] for numbers in covered)
                self._accept_ticket(race, [self._known[pool][numbers] for numbers in covered], total, True)

    def _accept_ticket(self, race: int, backed: list[Combination], total: float, flexi: bool) -> None:
        """An ordinary ticket has whole units on each combination. A Flexi Bet has them only in all."""
        count, unit = len(backed), self.unit
        wanted = min(total, self.funds / 100)
        if flexi or self._flexi:
            stakes = [part for _, part in spread(self._whole_units(wanted), dict.fromkeys(backed, 1))]
        else:
            stakes = [self._whole_units(wanted / count)] * count
            if not stakes[0] and self._whole_units(total / count) and self.funds >= unit:
                # The funds cannot buy the whole ticket, so they buy what they can of it singly.
                for each in backed:
                    self._accept_ticket(race, [each], total / count, flexi=False)
                return
        if len(stakes) == count and all(stakes) and backed[0].open[race]:
            self.funds -= sum(stakes)
            self.entries.add(race, backed, stakes)
        elif total:
            self.skipped[self._why_not(race, backed[0])] += count

    def _in_cents(self, stake: float) -> int:
        if not isinstance(stake, Real | Decimal) or not 0 <= float(stake) <= MOST_MONEY:
            endless = isinstance(stake, float) and not math.isfinite(stake) and self.funds == math.inf
            cure = "To stake a part of the bankroll, give --bankroll." if endless else "Give a sum of money."
            raise GayauError(f"A bet cannot have a stake of {stake!s:.60}. {cure}")
        cents = self._cents[stake] = self._whole_units(float(stake))
        return cents

    def _whole_units(self, stake: float) -> int:
        return int(stake * 100 / self.unit + _ROUNDING) * self.unit

    def _why_not(self, race: int, backed: Combination) -> str:
        if self._pools and backed.tote_pool.name not in self._pools:
            return "in a pool that --pool leaves out"
        if not backed.open[race]:
            return "in a closed pool"
        return "with the bankroll spent" if self.funds < self.unit else "under the least stake"


def _is_whole(number: object) -> bool:
    return isinstance(number, Real) and float(number).is_integer()
