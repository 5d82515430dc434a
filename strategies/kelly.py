"""`kelly`: the growth-optimal stakes on all of a race's outcomes together."""

import datetime
import math
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.card.events import RaceCard
from gayau.backtest.card.quotes import Quotes
from gayau.backtest.pools.terms import Terms
from gayau.backtest.strategy import Strategy
from gayau.strategies.growth import Gamble, smoczynski_tomkins
from gayau.strategies.units import in_units
from gayau.support.errors import GayauError

_MOST_BETS = 100
"""Only so many of a race's combinations, those with the largest stakes, are weighed against each other."""
_FEW_UNITS = 5


class _Shortlisted(NamedTuple):
    """The combinations of one pool that could deserve a stake, and a first guess at their stakes."""

    quotes: Quotes
    chosen: np.ndarray
    guess: np.ndarray


class _Plan(NamedTuple):
    shortlist: list[_Shortlisted]
    gamble: Gamble
    stakes: np.ndarray

    def growth(self) -> float:
        return self.gamble.growth(self.stakes)


@dataclass
class Kelly(Strategy):
    fraction: float = 0.25
    """Stake as if the bankroll were this part of itself."""
    race_cap: float = 0.05
    """The most to stake on a race, as a part of the bankroll."""
    day_cap: float = 0.2
    """The most to stake in a day, as a part of the bankroll that the day began with."""
    stake: float = math.inf
    """The most for one bet."""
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
        best = max(plans, key=_Plan.growth) if plans[1:] else plans[0]
        shortlist, gamble, stakes = best
        # Only rounding to whole units, or a raise for a rebate, can make the best stakes worse than none.
        doubtful = self.rebate or max(stakes.tolist()) <= _FEW_UNITS * gamble.terms.step
        if doubtful and best.growth() <= 0:
            return []
        bets: list[Bet] = []
        for quotes, chosen, _ in shortlist:
            own, stakes = stakes[: len(chosen)], stakes[len(chosen) :]
            bets += (bet for bet in quotes.batch(chosen, own).bets() if bet.stake)
        self._left_today -= sum(bet.stake for bet in bets)
        return bets

    def _plans(
        self, race: RaceCard, pools: list[Quotes], funds: float, cap: float, rebate: bool
    ) -> list[_Plan]:
        """The stakes worth comparing when playing for rebates, or when ignoring them."""
        if not (shortlist := _shortlist(pools, funds, rebate)):
            return []
        gamble = _gamble(race, shortlist, funds, rebate)
        terms = gamble.terms
        choices = [best := gamble.best(np.concatenate([each.guess for each in shortlist]))]
        if rebate:
            # A bet too small for its rebate is either raised until it earns one, or staked without.
            least, choices = terms.rebate_least_loss, []
            for enough in (least, least / 2):
                earning = (best >= enough) * terms.rebate
                stakes = replace(gamble, terms=terms._replace(rebate=earning)).best(best)
                choices.append(np.maximum(stakes, (earning > 0) * least))
        return [
            _Plan(shortlist, gamble, in_units(np.minimum(each, self.stake), cap, terms.step))
            for each in choices
        ]

    def why_no_bets(self) -> str:
        if self.already_staked:
            return "No race had an edge worth the least stake, within what is left of the day's cap."
        return "No race had an edge worth the least stake, at this bankroll and fraction."


def _shortlist(pools: list[Quotes], funds: float, rebate: bool) -> list[_Shortlisted]:
    offers, staked = [], 0.0
    for quotes in pools:
        # With part of each loss given back, the same winnings are had for less at risk.
        odds = 1 + (quotes.odds - 1) / (1 - quotes.terms.rebate) if rebate else quotes.odds
        parts = None
        if quotes.best_value > 0 or (rebate and (quotes.probability * odds > 1).any()):
            winners = quotes.layout.paid
            parts = winners * smoczynski_tomkins(quotes.probability / winners, odds * winners)
            staked += parts.sum()
        offers.append((quotes, odds, parts))
    if not staked:
        return []

    shortlist = []
    for quotes, odds, parts in offers:
        # No bet can help unless it returns more than the part of the bankroll that is kept back.
        # Lays are the exception: nearly all of their stakes come back, whatever wins.
        surplus = quotes.probability * odds - (0 if quotes.pool == "lay" else max(1 - staked, 0))
        (at,) = ((funds * surplus > quotes.terms.step / 4 * (odds - 1)) & (odds > 1)).nonzero()
        guess = np.zeros(len(at)) if parts is None else parts[at] * (funds / max(1, 2 * staked))
        # Dilution alone would hold a stake to this, whatever the funds. The guess is under both.
        reach = np.maximum(np.sqrt(quotes.probability[at] * odds[at]) - 1, 1e-3) / odds[at]
        guess /= 1 + guess / (quotes.terms.size * quotes.terms.share * reach)
        if at.size:
            shortlist.append(_Shortlisted(quotes, at, guess))
    return shortlist if sum(len(each.chosen) for each in shortlist) <= _MOST_BETS else _largest(shortlist)


def _largest(shortlist: list[_Shortlisted]) -> list[_Shortlisted]:
    value = np.concatenate([quotes.value[chosen] for quotes, chosen, _ in shortlist])
    kept = np.zeros(len(value), bool)
    kept[np.lexsort([-value, -np.concatenate([each.guess for each in shortlist])])[:_MOST_BETS]] = True
    masks = np.split(kept, np.cumsum([len(each.chosen) for each in shortlist[:-1]], dtype=int))
    return [
        _Shortlisted(quotes, chosen[mask], guess[mask])
        for (quotes, chosen, guess), mask in zip(shortlist, masks, strict=True)
        if mask.any()
    ]


def _gamble(race: RaceCard, shortlist: list[_Shortlisted], funds: float, rebate: bool) -> Gamble:
    depth = max(each.quotes.kind.places for each in shortlist)
    paid, chance = [each.quotes.layout.winners(depth) for each in shortlist], race.orders(depth)
    if many := len(chance) > _MOST_BETS:
        pays = np.zeros(len(chance), bool)
        for (quotes, chosen, _), winners in zip(shortlist, paid, strict=True):
            pays |= np.bincount(chosen, minlength=len(quotes.odds)).astype(bool)[winners].any(axis=0)
        paid, chance = [winners[:, pays] for winners in paid], chance[pays]
    # For each bet, the orders that pay it and then, since each way pays a winner more, those that it heads.
    hits = [winners[:, :, None] == each.chosen for each, winners in zip(shortlist, paid, strict=True)]
    wins = np.concatenate([hit.any(axis=0) for hit in hits], axis=1)
    endings: slice | np.ndarray = slice(None)
    if many:
        # Orders that pay the same bets are one ending, and the last is every order in which they all lose.
        heads = [hit[0] for each, hit in zip(shortlist, hits, strict=True) if each.quotes.pool == "each_way"]
        packed = np.packbits(np.concatenate([wins, *heads], axis=1), axis=1)
        _, endings, same = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        chance = np.append(np.bincount(same, chance), max(1 - chance.sum(), 0))
    parts, first = np.zeros((len(chance), wins.shape[1])), 0
    parts[: len(chance) - many] = wins[endings]
    for (quotes, chosen, _), hit in zip(shortlist, hits, strict=True):
        if quotes.pool == "each_way":
            _pay_winners_more(parts[: len(chance) - many, first:], hit[0][endings], race, quotes, chosen)
        elif quotes.pool == "place":
            # Final Place odds move a runner's chance of a place, which the orders know nothing of.
            own = parts[:, first : first + len(chosen)]
            own *= quotes.probability[chosen] / np.maximum(chance @ own, 1e-12)
        first += len(chosen)

    terms = shortlist[0].quotes.terms
    if shortlist[1:]:
        sizes = [len(each.chosen) for each in shortlist]
        size, share, rate, _, least_odds, *_ = np.repeat(
            [each.quotes.terms for each in shortlist], sizes, 0
        ).T
        terms = Terms(size, share, rate, terms.rebate_least_loss, least_odds, terms.unit, terms.step)
    odds = np.concatenate([quotes.odds[chosen] for quotes, chosen, _ in shortlist])
    return Gamble(chance, parts, odds, terms if rebate else terms._replace(rebate=0), funds)


def _pay_winners_more(
    parts: np.ndarray, won: np.ndarray, race: RaceCard, quotes: Quotes, chosen: np.ndarray
) -> None:
    """Each-way odds are the mean over winning and being only placed, which differ by half the Win odds."""
    gap = race.pool("win").odds[chosen] / 2 / quotes.odds[chosen]
    parts[:, : len(chosen)] *= 1 + gap * (won - race.probability[chosen] / quotes.probability[chosen])
