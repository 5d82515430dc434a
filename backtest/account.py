"""A bettor's account with the tote: it checks and accepts bets, and settles them. Money is whole cents."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real

from gayau.backtest.bets import Bet
from gayau.backtest.pools.combinations import canonical, pool_name
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.staking import MOST_DOLLARS, Staking
from gayau.backtest.tote import Tote
from gayau.support.errors import GayauError

_MOST_BETS = 10_000_000
_ROUNDING = 1e-6
"""In units. 0.1 + 0.2 dollars must make three units of 0.1, and so must 0.7 - 0.4."""


@dataclass(frozen=True, eq=False, slots=True)
class Selection:
    """A combination in a pool, read once however many races it is backed in."""

    tote_pool: TotePool
    numbers: tuple[int, ...]
    open: list[bool]
    dividends: dict[int, float]


@dataclass
class LedgerDraft:
    """The ledger while it is being written: one entry a combination backed, and its returns if any."""

    races: list[int] = field(default_factory=list)
    selections: list[Selection] = field(default_factory=list)
    stakes: list[int] = field(default_factory=list)
    payouts: dict[int, int] = field(default_factory=dict)
    rebates: dict[int, int] = field(default_factory=dict)


Slip = dict[Selection, int]
"""One race's bets, each with its place in the entries."""


class Account:
    def __init__(self, tote: Tote, staking: Staking, bankroll: float | None) -> None:
        self.funds: float = math.inf if bankroll is None else round(bankroll * 100)
        self.unit = round(tote.rules.unit * 100)
        self.entries = LedgerDraft()
        self.skipped: Counter[str] = Counter()
        self._tote, self._pools, self._rebate = tote, staking.pools, staking.rebate
        self._starters = tote.starters
        self._cents: dict[float, int] = {}
        self._selections: dict[tuple[str, tuple[int, ...]], Selection] = {}
        self._open: dict[str, list[bool]] = {}
        self._refunds = False

    @property
    def pools(self) -> tuple[str, ...]:
        """Those in which a bet has been asked for."""
        return tuple(self._open)

    def accept(self, race: int, bets: Iterable[Bet]) -> Slip:
        """Take the stakes, cut to whole units and to the funds. Stakes on one combination are added up."""
        slip: Slip = {}
        for bet in bets:
            try:
                selection, stake = self._selections[bet.pool, bet.combination], bet.stake
            except (KeyError, TypeError, AttributeError):
                selection, stake = self._read(bet), bet.stake
            try:
                cents = self._cents[stake]
            except (KeyError, TypeError):
                cents = self._in_cents(stake)
            if not self._starters[race].issuperset(selection.numbers):
                self._check_withdrawn(race, selection)
            if cents > self.funds:
                cents = int(self.funds // self.unit) * self.unit
            if not (cents and selection.open[race]):
                if stake:
                    self.skipped[self._why_not(race, selection)] += 1
                continue
            self.funds -= cents
            entries = self.entries
            if selection in slip:
                entries.stakes[slip[selection]] += cents
            else:
                slip[selection] = len(entries.stakes)
                entries.races.append(race)
                entries.selections.append(selection)
                entries.stakes.append(cents)
        return slip

    def settle(self, race: int, slip: Slip) -> None:
        """Pay the bets' dividends, refunds and rebates."""
        stakes = self.entries.stakes
        for selection in slip:
            if race in selection.dividends:
                entry = slip[selection]
                self._pay(entry, selection.tote_pool.payout(race, selection.dividends[race], stakes[entry]))
            elif self._refunds and not self._starters[race].issuperset(selection.numbers):
                self._pay(slip[selection], stakes[slip[selection]])
        if self._rebate:
            self._pay_rebates(race, slip)
        if len(stakes) > _MOST_BETS:
            raise GayauError(f"The run has made over {_MOST_BETS:,} bets. Bet less, or on a shorter period.")

    def _pay(self, entry: int, cents: int) -> None:
        self.entries.payouts[entry] = cents
        self.funds += cents

    def _pay_rebates(self, race: int, slip: Slip) -> None:
        """A ticket is all of a race's bets in one pool. Its rebate is spread over its losing bets."""
        entries = self.entries
        tickets: dict[TotePool, dict[int, int]] = {}
        for selection, entry in slip.items():
            loss = entries.stakes[entry] - entries.payouts.get(entry, 0)
            tickets.setdefault(selection.tote_pool, {})[entry] = loss
        for tote_pool, losses in tickets.items():
            rebate = round(100 * tote_pool.terms(race).rebate_on(sum(losses.values()) / 100))
            self.funds += rebate
            lost = sum(loss for loss in losses.values() if loss > 0)
            for entry, loss in losses.items():
                if loss > 0 and rebate:
                    entries.rebates[entry] = part = rebate * loss // lost
                    rebate, lost = rebate - part, lost - loss

    def _read(self, bet: Bet) -> Selection:
        if not isinstance(bet, Bet):
            hint = " Use 'yield from' for a box or a banker." if isinstance(bet, list) else ""
            raise GayauError(f"on_race must give Bet objects, and gave {bet!r:.60}.{hint}")
        tote_pool = self._tote.pools[pool_name(bet.pool)]
        given = list(bet.combination) if isinstance(bet.combination, Iterable) else [bet.combination]
        if not all(isinstance(number, Real) and float(number).is_integer() for number in given):
            raise GayauError(f"A bet names runners by their numbers, one each, not by {given!r:.60}.")
        numbers = canonical(tote_pool.kind, map(int, given))
        if not len(numbers) == len(set(numbers)) == tote_pool.kind.picks:
            raise GayauError(
                f"A {tote_pool.name} bet names {tote_pool.kind.picks} different runners, not {numbers}."
            )
        if tote_pool.name not in self._open:
            self._open[tote_pool.name] = (
                tote_pool.open & (not self._pools or tote_pool.name in self._pools)
            ).tolist()
        selection = self._selections.get((tote_pool.name, numbers)) or Selection(
            tote_pool, numbers, self._open[tote_pool.name], tote_pool.dividends.get(numbers, {})
        )
        self._selections[tote_pool.name, numbers] = self._selections[bet.pool, tuple(given)] = selection
        return selection

    def _in_cents(self, stake: float) -> int:
        if not isinstance(stake, Real | Decimal) or not 0 <= float(stake) <= MOST_DOLLARS:
            endless = isinstance(stake, float) and not math.isfinite(stake) and self.funds == math.inf
            cure = "To stake a part of the bankroll, give --bankroll." if endless else "Give it in dollars."
            raise GayauError(f"A bet cannot have a stake of {stake!s:.60}. {cure}")
        cents = self._cents[stake] = int(float(stake) * 100 / self.unit + _ROUNDING) * self.unit
        return cents

    def _check_withdrawn(self, race: int, selection: Selection) -> None:
        for number in selection.numbers:
            if number not in self._starters[race] and (race, number) not in self._tote.withdrawn:
                raise GayauError(f"This race has no runner {number}. Bet on race.numbers, not on indices.")
        self._refunds = True

    def _why_not(self, race: int, selection: Selection) -> str:
        if self._pools and selection.tote_pool.name not in self._pools:
            return "in a pool that --pool leaves out"
        if not selection.open[race]:
            return "in a closed pool"
        return "with the bankroll spent" if self.funds < self.unit else "under the least stake"
