"""`kelly` chooses the growth-optimal stakes on all of a race's outcomes together."""

import datetime
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.pools.catalogue import pool_class
from gayau.backtest.quotes import Quotes
from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import Tickets, round_stakes, round_tickets, round_up
from gayau.backtest.strategy import Strategy
from gayau.backtest.tickets.choice import Choice, Wanted
from gayau.backtest.tickets.slip import best_choices, is_limited, within_pools, write_slip
from gayau.strategies.built_in import DEFAULT_TICKETS, split_pools
from gayau.strategies.growth import Portfolio, smoczynski_tomkins
from gayau.strategies.multi_race_kelly import kelly_tickets
from gayau.strategies.outcomes import portfolio_of
from gayau.support.errors import GayauError

_MAX_BETS = 100
"""Only a race's largest single bets are optimised together. A judgement: the cost grows with their cube."""
_FEW_UNITS = 5
"""A judgement: rounding a larger stake than this cannot cancel its growth."""
_SMALLEST_TICKET = 1 / 5000
"""Of the bankroll. A judgement: a smaller ticket is not worth the time that it takes to place."""
_TINY_PART = 1 / 25_000
"""Of a pool. A judgement: a ticket this large is placed however rich the bettor is."""


class _Plan(NamedTuple):
    choices: list[Choice]
    portfolio: Portfolio

    def growth(self) -> float:
        return self.portfolio.growth(np.concatenate([choice.stakes for choice in self.choices]))


@dataclass
class Kelly(Strategy):
    fraction: float = 0.25
    """Stakes are chosen as if the bankroll were this fraction of itself."""
    race_cap: float = 0.05
    """The maximum stake on a race, as a fraction of the bankroll."""
    day_cap: float = 0.2
    """The maximum stake in a day, as a fraction of the bankroll that the day began with."""
    stake: float = math.inf
    """The maximum stake on one combination."""
    shrink: bool = True

    default_bankroll: ClassVar[float] = 100_000
    default_tickets: ClassVar[Tickets] = DEFAULT_TICKETS

    _day: datetime.date | None = field(default=None, init=False, repr=False)
    _morning: float = field(default=0, init=False, repr=False)
    _staked_today: float = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("fraction", "race_cap", "day_cap"):
            if not 0 < getattr(self, name) <= 1:
                raise GayauError(f"{name} must be above 0 and at most 1, not {getattr(self, name):g}.")

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet] | None:
        if (day := race.date) != self._day:
            self._morning, self._staked_today = bankroll, 0 if self._day else self.already_staked
            self._day = day
        # The day's winnings are staked only from the next day, so that a card's advice is what is backtested.
        bankroll = min(bankroll, self._morning - self._staked_today)
        funds, left_today = self.fraction * bankroll, self.day_cap * self._morning - self._staked_today
        if (cap := min(self.race_cap * bankroll, left_today, funds - race.rules.unit / 2)) <= 0:
            return None
        single, spanning = split_pools(self.pools)
        choices = self._choices(race, funds, cap) if single else []
        slip, staked = write_slip(race, choices), sum(choice.total for choice in choices)
        for pool in spanning:
            tickets = kelly_tickets(race, pool, funds, cap - staked, self.stake)
            slip, staked = slip + tickets, staked + sum(each.stake * each.selection.count for each in tickets)
        self._staked_today += staked
        return slip or None

    def _choices(self, race: RaceCard, funds: float, cap: float) -> list[Choice]:
        """Return the tickets in the single-race pools."""
        plans = self._plans(race, funds, cap, rebate=False)
        most = min(cap, math.inf if is_limited(race) else self.stake)
        if self.rebate and most >= race.rules.rebate_least_loss:
            plans += self._plans(race, funds, cap, rebate=True)
        if not plans:
            return []
        best = max(plans, key=_Plan.growth) if len(plans) > 1 else plans[0]
        # Only rounding to whole units, or a raise for a rebate, can make the best stakes worse than none.
        largest = max(max(choice.stakes.tolist()) for choice in best.choices)
        if (self.rebate or largest <= _FEW_UNITS * best.portfolio.terms.unit) and best.growth() <= 0:
            return []
        return best.choices

    def _plans(self, race: RaceCard, funds: float, cap: float, rebate: bool) -> list[_Plan]:
        """Return the plans to compare, when playing for rebates or when ignoring them."""
        pools, _ = split_pools(self.pools)
        if limited := is_limited(race):
            # Tickets change little with the funds, so they are chosen for the nearest power of two.
            wants = _Wants(pools, 2.0 ** round(math.log2(funds)), self.stake, rebate)
            shortlist = [choice for choice in best_choices(race, wants) if choice.chosen.size]
        else:
            shortlist = _singles([race.pool(name) for name in pools], funds, rebate)
        if not shortlist:
            return []
        portfolio = portfolio_of(race, shortlist, funds, rebate)
        terms, counts = portfolio.terms, portfolio.counts
        guess = np.concatenate([choice.stakes for choice in shortlist])
        options = [best := portfolio.optimise(guess / max(1, 2 * guess.dot(counts) / funds))]
        if rebate:
            # A ticket too small for its rebate is either raised until it earns one, or staked without.
            least, options = terms.rebate_threshold / counts, []
            least = round_up(least, counts, terms) if limited else least
            for enough in (least, least / 2):
                earning = (best >= enough) * (least <= self.stake) * terms.rebate
                stakes = replace(portfolio, terms=terms._replace(rebate=earning)).optimise(best)
                options.append(np.maximum(stakes, (earning > 0) * least))

        # Where the pool or `stake` is what holds the stakes down, a small ticket is the best there is.
        smallest = np.minimum(
            min(_SMALLEST_TICKET * funds / self.fraction, self.stake), _TINY_PART * terms.size
        )
        plans = []
        for stakes in options:
            stakes = np.minimum(stakes, self.stake)
            if limited:
                stakes *= stakes * counts >= smallest
                stakes = np.minimum(round_tickets(stakes, counts, cap, terms), self.stake)
            else:
                stakes = round_stakes(stakes, cap, terms.step)
            plans.append(_Plan(within_pools(race, _with_stakes(shortlist, stakes)), portfolio))
        return plans

    def why_no_bets(self) -> str:
        if self.already_staked:
            return "No race had an edge worth the least stake, within what is left of the day's cap."
        return "No race had an edge worth the least stake, at this bankroll and fraction."


@dataclass(frozen=True)
class _Wants:
    """The worth of a stake on each combination, to second order, were its pool the only one."""

    pools: tuple[str, ...]
    funds: float
    stake: float
    rebate: bool

    def __call__(self, race: RaceCard) -> list[Wanted]:
        wanted = []
        for quotes in map(race.pool, self.pools):
            if _has_edge(quotes, _odds(quotes, self.rebate)):
                odds, terms = quotes.odds, quotes.terms
                # One term is the risk, and the other the stake's effect on its own price.
                dilution = odds * (quotes.value + 1) * (2 / (terms.size * terms.share))
                curvature = (odds - 1) / self.funds + dilution
                wanted.append(Wanted(quotes, quotes.value, self.stake, curvature, seeks_rebates=self.rebate))
        return wanted


def _has_edge(quotes: Quotes, odds: np.ndarray) -> bool:
    return quotes.best_value > 0 or (odds is not quotes.odds and bool((quotes.probability * odds > 1).any()))


def _odds(quotes: Quotes, rebate: bool) -> np.ndarray:
    """Return the odds. With part of each loss given back, the same winnings are had for less at risk."""
    return 1 + (quotes.odds - 1) / (1 - quotes.terms.rebate) if rebate else quotes.odds


def _alone(quotes: Quotes, odds: np.ndarray) -> np.ndarray:
    """Return the fractions of the funds to stake in this pool alone, at fixed odds."""
    if not _has_edge(quotes, odds):
        return np.zeros(len(odds))
    winners = quotes.layout.winner_count
    return winners * smoczynski_tomkins(quotes.probability / winners, odds * winners)


def _singles(pools: list[Quotes], funds: float, rebate: bool) -> list[Choice]:
    """Return the single bets that could deserve a stake, with a first guess at their stakes."""
    offers = [(quotes, odds := _odds(quotes, rebate), _alone(quotes, odds)) for quotes in pools]
    if not (staked := sum(fractions.sum() for *_, fractions in offers)):
        return []
    shortlist = []
    for quotes, odds, fractions in offers:
        # No bet can help unless it returns more than the fraction of the bankroll that is held in reserve.
        reserve = 0 if pool_class(quotes.pool).usually_returns_stake else max(1 - staked, 0)
        surplus = quotes.probability * odds - reserve
        (at,) = ((funds * surplus > quotes.terms.step / 4 * (odds - 1)) & (odds > 1)).nonzero()
        guess = fractions[at] * funds
        # Dilution alone would hold a stake to this, whatever the funds. The guess is under both.
        diluted_optimum = np.maximum(np.sqrt(quotes.probability[at] * odds[at]) - 1, 1e-3) / odds[at]
        guess /= 1 + guess / (quotes.terms.size * quotes.terms.share * diluted_optimum)
        if at.size:
            shortlist.append(Choice.singles(quotes, at, guess))
    return shortlist if sum(len(each.chosen) for each in shortlist) <= _MAX_BETS else _largest(shortlist)


def _largest(shortlist: list[Choice]) -> list[Choice]:
    """Keep the `_MAX_BETS` single bets with the largest stakes."""
    value = np.concatenate([each.quotes.value[each.chosen] for each in shortlist])
    kept = np.zeros(len(value), bool)
    kept[np.lexsort([-value, -np.concatenate([each.stakes for each in shortlist])])[:_MAX_BETS]] = True
    return [
        Choice.singles(each.quotes, each.chosen[mask], each.stakes[mask])
        for each, (*_, mask) in zip(shortlist, _with_stakes(shortlist, kept), strict=True)
        if mask.any()
    ]


def _with_stakes(choices: list[Choice], stakes: np.ndarray) -> list[Choice]:
    """Deal out one array of stakes to the tickets of each pool in turn."""
    staked = []
    for quotes, chosen, counts, _ in choices:
        staked.append(Choice(quotes, chosen, counts, stakes[: len(counts)]))
        stakes = stakes[len(counts) :]
    return staked
