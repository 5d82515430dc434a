"""`kelly` chooses the growth-optimal stakes on all of a race's outcomes together."""

import datetime
import math
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import ClassVar, NamedTuple

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.pools.catalogue import pool_class
from gayau.backtest.pools.pool import Prices
from gayau.backtest.pools.terms import Terms
from gayau.backtest.quotes import Quotes
from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import round_stakes
from gayau.backtest.strategy import Strategy
from gayau.strategies.growth import Portfolio, smoczynski_tomkins
from gayau.support.errors import GayauError

_MAX_BETS = 100
"""Only a race's largest bets are optimised together. A judgement: the cost grows with their cube."""
_MAX_UNMERGED_ORDERS = 100
"""A judgement: with fewer finishing orders, merging those that pay alike costs more than it saves."""
_FEW_UNITS = 5
"""A judgement: rounding a larger stake than this cannot cancel its growth."""


class _Candidates(NamedTuple):
    """The combinations of one pool that could deserve a stake, and a first guess at their stakes."""

    quotes: Quotes
    chosen: np.ndarray
    guess: np.ndarray


class _Plan(NamedTuple):
    shortlist: list[_Candidates]
    portfolio: Portfolio
    stakes: np.ndarray

    def growth(self) -> float:
        return self.portfolio.growth(self.stakes)


@dataclass
class Kelly(Strategy):
    fraction: float = 0.25
    """Stakes are chosen as if the bankroll were this fraction of itself."""
    race_cap: float = 0.05
    """The maximum stake on a race, as a fraction of the bankroll."""
    day_cap: float = 0.2
    """The maximum stake in a day, as a fraction of the bankroll that the day began with."""
    stake: float = math.inf
    """The maximum stake of one bet."""
    shrink: bool = True

    default_bankroll: ClassVar[float] = 100_000

    _day: datetime.date | None = field(default=None, init=False, repr=False)
    _left_today: float = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("fraction", "race_cap", "day_cap"):
            if not 0 < getattr(self, name) <= 1:
                raise GayauError(f"{name} must be above 0 and at most 1, not {getattr(self, name):g}.")

    def on_race(self, race: RaceCard, bankroll: float) -> list[Bet]:
        if (day := race.date) != self._day:
            self._left_today = self.day_cap * bankroll - (0 if self._day else self.already_staked)
            self._day = day
        funds, pools = self.fraction * bankroll, [race.pool(name) for name in self.pools]
        cap = min(self.race_cap * bankroll, self._left_today, funds - race.rules.unit / 2)
        plans = self._plans(race, pools, funds, cap, rebate=False)
        if self.rebate and min(cap, self.stake) >= race.rules.rebate_least_loss:
            plans += self._plans(race, pools, funds, cap, rebate=True)
        if not plans:
            return []
        best = max(plans, key=_Plan.growth) if len(plans) > 1 else plans[0]
        shortlist, portfolio, stakes = best
        # Only rounding to whole units, or a raise for a rebate, can make the best stakes worse than none.
        doubtful = self.rebate or max(stakes.tolist()) <= _FEW_UNITS * portfolio.terms.step
        if doubtful and best.growth() <= 0:
            return []
        bets: list[Bet] = []
        for quotes, chosen, _ in shortlist:
            own, stakes = stakes[: len(chosen)], stakes[len(chosen) :]
            bets += (bet for bet in quotes.bets(chosen, own) if bet.stake)
        self._left_today -= sum(bet.stake for bet in bets)
        return bets

    def _plans(
        self, race: RaceCard, pools: list[Quotes], funds: float, cap: float, rebate: bool
    ) -> list[_Plan]:
        """Return the plans to compare, when playing for rebates or when ignoring them."""
        if not (shortlist := _shortlist(pools, funds, rebate)):
            return []
        portfolio = _portfolio(race, shortlist, funds, rebate)
        terms = portfolio.terms
        choices = [best := portfolio.optimise(np.concatenate([each.guess for each in shortlist]))]
        if rebate:
            # A bet too small for its rebate is either raised until it earns one, or staked without.
            threshold, choices = terms.rebate_threshold, []
            for enough in (threshold, threshold / 2):
                earning = (best >= enough) * terms.rebate
                stakes = replace(portfolio, terms=terms._replace(rebate=earning)).optimise(best)
                choices.append(np.maximum(stakes, (earning > 0) * threshold))
        return [
            _Plan(shortlist, portfolio, round_stakes(np.minimum(each, self.stake), cap, terms.step))
            for each in choices
        ]

    def why_no_bets(self) -> str:
        if self.already_staked:
            return "No race had an edge worth the least stake, within what is left of the day's cap."
        return "No race had an edge worth the least stake, at this bankroll and fraction."


def _shortlist(pools: list[Quotes], funds: float, rebate: bool) -> list[_Candidates]:
    """Return each pool's candidates, from the exact solution for that pool alone at fixed odds."""
    offers, staked = [], 0.0
    for quotes in pools:
        # With part of each loss given back, the same winnings are had for less at risk.
        odds = 1 + (quotes.odds - 1) / (1 - quotes.terms.rebate) if rebate else quotes.odds
        fractions = None
        if quotes.best_value > 0 or (rebate and (quotes.probability * odds > 1).any()):
            winners = quotes.layout.winner_count
            fractions = winners * smoczynski_tomkins(quotes.probability / winners, odds * winners)
            staked += fractions.sum()
        offers.append((quotes, odds, fractions))
    if not staked:
        return []

    shortlist = []
    for quotes, odds, fractions in offers:
        # No bet can help unless it returns more than the fraction of the bankroll that is held in reserve.
        reserve = 0 if pool_class(quotes.pool).usually_returns_stake else max(1 - staked, 0)
        surplus = quotes.probability * odds - reserve
        (at,) = ((funds * surplus > quotes.terms.step / 4 * (odds - 1)) & (odds > 1)).nonzero()
        guess = np.zeros(len(at)) if fractions is None else fractions[at] * (funds / max(1, 2 * staked))
        # Dilution alone would hold a stake to this, whatever the funds. The guess is under both.
        diluted_optimum = np.maximum(np.sqrt(quotes.probability[at] * odds[at]) - 1, 1e-3) / odds[at]
        guess /= 1 + guess / (quotes.terms.size * quotes.terms.share * diluted_optimum)
        if at.size:
            shortlist.append(_Candidates(quotes, at, guess))
    return shortlist if sum(len(each.chosen) for each in shortlist) <= _MAX_BETS else _largest(shortlist)


def _largest(shortlist: list[_Candidates]) -> list[_Candidates]:
    """Keep the `_MAX_BETS` candidates with the largest guesses."""
    value = np.concatenate([quotes.value[chosen] for quotes, chosen, _ in shortlist])
    kept = np.zeros(len(value), bool)
    kept[np.lexsort([-value, -np.concatenate([each.guess for each in shortlist])])[:_MAX_BETS]] = True
    masks = np.split(kept, np.cumsum([len(each.chosen) for each in shortlist[:-1]], dtype=int))
    return [
        _Candidates(quotes, chosen[mask], guess[mask])
        for (quotes, chosen, guess), mask in zip(shortlist, masks, strict=True)
        if mask.any()
    ]


def _portfolio(race: RaceCard, shortlist: list[_Candidates], funds: float, rebate: bool) -> Portfolio:
    chance, wins, firsts = _outcomes(race, shortlist)
    payouts, odds = [], []
    for (quotes, chosen, _), own_wins, own_firsts in zip(shortlist, wins, firsts, strict=True):
        pool, own = pool_class(quotes.pool), _prices(quotes, chosen)
        win = _prices(race.pool("win"), chosen) if pool.pays_more_for_first else None
        payouts.append(pool.payout_factors(own_wins, own_firsts, chance, own, win))
        odds.append(own.odds)

    terms = shortlist[0].quotes.terms
    if len(shortlist) > 1:
        counts = [len(each.chosen) for each in shortlist]
        each_bet = Terms(*np.repeat([each.quotes.terms for each in shortlist], counts, axis=0).T)
        terms = each_bet._replace(rebate_threshold=terms.rebate_threshold, unit=terms.unit, step=terms.step)
    payout_matrix = np.concatenate(payouts, axis=1, dtype=float)
    if not rebate:
        terms = terms._replace(rebate=0)
    return Portfolio(chance, payout_matrix, np.concatenate(odds), terms, funds)


def _outcomes(
    race: RaceCard, shortlist: list[_Candidates]
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """Return the probability of each outcome, and for each pool the `wins` and `firsts` of `payout_factors`.

    An outcome is a finishing order. Where there are many, those that pay the same bets are merged.
    """
    depth = max(each.quotes.layout.shape.places for each in shortlist)
    winners, chance = [each.quotes.layout.winners(depth) for each in shortlist], race.orders(depth)
    merging = len(chance) > _MAX_UNMERGED_ORDERS
    if merging:
        pays = np.zeros(len(chance), bool)
        for (quotes, chosen, _), paid in zip(shortlist, winners, strict=True):
            pays |= np.bincount(chosen, minlength=len(quotes.odds)).astype(bool)[paid].any(axis=0)
        winners, chance = [paid[:, pays] for paid in winners], chance[pays]
    hits = [paid[:, :, None] == each.chosen for each, paid in zip(shortlist, winners, strict=True)]
    wins, firsts = [hit.any(axis=0) for hit in hits], [hit[0] for hit in hits]
    if not merging:
        return chance, wins, firsts

    first_matters = [pool_class(each.quotes.pool).pays_more_for_first for each in shortlist]
    packed = np.packbits(np.concatenate([*wins, *compress(firsts, first_matters)], axis=1), axis=1)
    rows = packed.view(f"V{packed.shape[1]}").ravel()
    _, distinct, outcome = np.unique(rows, return_index=True, return_inverse=True)

    def merge(matrix: np.ndarray) -> np.ndarray:
        """Keep a row for each distinct outcome, and add one for all the orders in which every bet loses."""
        return np.concatenate([matrix[distinct], np.zeros((1, matrix.shape[1]), bool)])

    chance = np.append(np.bincount(outcome, chance), max(1 - chance.sum(), 0))
    return chance, list(map(merge, wins)), list(map(merge, firsts))


def _prices(quotes: Quotes, chosen: np.ndarray) -> Prices:
    return Prices(quotes.probability[chosen], quotes.market[chosen], quotes.odds[chosen])
