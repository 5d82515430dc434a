"""`kelly`: the growth-optimal stakes on all of a race's outcomes together."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.events import RaceCard
from gayau.backtest.pools import combinations
from gayau.backtest.pools.terms import Terms
from gayau.backtest.quotes import Quotes
from gayau.backtest.strategy import Strategy
from gayau.strategies.growth import Gamble, smoczynski_tomkins
from gayau.strategies.units import in_units
from gayau.support.errors import GayauError

_MOST_BETS = 100
"""Only so many of a race's combinations, those with the largest stakes, are weighed against each other."""

Shortlist = list[tuple[Quotes, np.ndarray]]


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

    default_bankroll: ClassVar[float] = 100_000
    default_odds: ClassVar[str] = "preoff"

    _day: datetime.date | None = field(default=None, init=False, repr=False)
    _left_today: float = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("fraction", "race_cap", "day_cap"):
            if not 0 < getattr(self, name) <= 1:
                raise GayauError(f"{name} must be above 0 and at most 1, not {getattr(self, name):g}.")

    def on_race(self, race: RaceCard, bankroll: float) -> Iterator[Bet]:
        if race.date != self._day:
            self._day, self._left_today = race.date, self.day_cap * bankroll
        cap = min(self.race_cap * bankroll, self._left_today)
        pools = [race.pool(name) for name in self.pools]
        plans: list[tuple[float, list[Bet]]] = [(0, [])]
        if any(quotes.value.max(initial=0) > 0 for quotes in pools):
            plans.append(self._plan(race, pools, self.fraction * bankroll, cap, rebate=False))
        if self.rebate and cap >= race.rules.rebate_least_loss:
            plans.append(self._plan(race, pools, self.fraction * bankroll, cap, rebate=True))
        bets = max(plans, key=lambda plan: plan[0])[1]
        self._left_today -= sum(bet.stake for bet in bets)
        yield from bets

    def _plan(
        self, race: RaceCard, pools: list[Quotes], bankroll: float, cap: float, rebate: bool
    ) -> tuple[float, list[Bet]]:
        """The best bets when playing for the rebate, or when ignoring it, and the growth that they bring."""
        shortlist, guess = _shortlist(pools, bankroll, rebate)
        if not shortlist:
            return 0, []
        gamble = _gamble(race, shortlist, bankroll, rebate)
        choices = [gamble.best(guess)]
        if rebate:
            # A ticket too small for a rebate may be worth raising until it earns one.
            ticket = np.bincount(gamble.ticket, choices[0])[gamble.ticket]
            least = gamble.terms.rebate_least_loss * (gamble.terms.rebate > 0)
            choices.append(choices[0] * np.maximum(1, least / ticket.clip(min=gamble.terms.unit / 2)))
        unit = gamble.terms.unit
        choices = [in_units(it.clip(max=self.stake), min(cap, bankroll - unit / 2), unit) for it in choices]
        growth, stakes = max(((gamble.growth(stakes), stakes) for stakes in choices), key=lambda it: it[0])
        bets = []
        for ticket_number, (quotes, chosen) in enumerate(shortlist):
            own = stakes[gamble.ticket == ticket_number]
            bets += quotes.bets(chosen[own > 0], own[own > 0])
        return growth, bets

    def why_no_bets(self) -> str:
        return "No race had an edge worth the least stake, at this bankroll and fraction."


def _shortlist(pools: list[Quotes], bankroll: float, rebate: bool) -> tuple[Shortlist, np.ndarray]:
    """The combinations that could deserve a stake, and a first guess at their stakes."""
    offers, staked = [], 0.0
    for quotes in pools:
        # With part of each loss given back, the same winnings are had for less at risk.
        odds = 1 + (quotes.odds - 1) / (1 - quotes.terms.rebate) if rebate else quotes.odds
        parts = np.zeros(len(odds))
        if (quotes.probability * odds > 1).any():
            winners = math.comb(quotes.kind.places, quotes.kind.picks)
            parts = winners * smoczynski_tomkins(quotes.probability / winners, odds * winners)
            staked += parts.sum()
        offers.append((quotes, odds, parts))

    if not staked:
        return [], np.empty(0)

    candidates = []
    for pool, (quotes, odds, parts) in enumerate(offers):
        # No bet can help unless it returns more than the part of the bankroll that is kept back.
        most = bankroll * (quotes.probability - max(1 - staked, 0) / odds) / (1 - 1 / odds).clip(min=1e-9)
        (at,) = (most > quotes.terms.unit / 4).nonzero()
        # However large the bankroll, dilution makes the expected profit peak at about this stake.
        backed = quotes.terms.size * quotes.terms.share / odds[at]
        peak = backed * (np.sqrt(quotes.probability[at] * odds[at]) - 1).clip(min=0)
        guess = np.minimum(bankroll * parts[at] / max(1, 2 * staked), peak)
        candidates.append([np.full(len(at), pool), at, quotes.value[at], guess])
    pools_of, at, value, guess = map(np.concatenate, zip(*candidates, strict=True))
    best = np.sort(np.lexsort([-value, -guess])[:_MOST_BETS])
    chosen = [(quotes, at[best][pools_of[best] == pool]) for pool, quotes in enumerate(pools)]
    return [entry for entry in chosen if entry[1].size], guess[best]


def _gamble(race: RaceCard, shortlist: Shortlist, bankroll: float, rebate: bool) -> Gamble:
    depth = max(quotes.kind.places for quotes, _ in shortlist)
    paid = [combinations.winners(quotes.kind, len(quotes.numbers), depth) for quotes, _ in shortlist]
    pays = np.zeros(paid[0].shape[1], dtype=bool)
    for (quotes, chosen), winners in zip(shortlist, paid, strict=True):
        pays |= np.bincount(chosen, minlength=len(quotes.odds))[winners].any(axis=0)
    chance = race.orders(depth)[pays]
    wins = np.hstack(
        [
            (winners[:, pays, None] == chosen).any(axis=0)
            for (_, chosen), winners in zip(shortlist, paid, strict=True)
        ]
    )
    if len(chance) > _MOST_BETS:
        # Orders that pay the same bets are one ending.
        packed = np.packbits(wins, axis=1)
        _, first, same = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        chance, wins = np.bincount(same, chance), wins[first]
    ticket = np.repeat(np.arange(len(shortlist)), [len(chosen) for _, chosen in shortlist])
    size, share, rate, least_loss, least_odds, _ = np.array([each.terms for each, _ in shortlist])[ticket].T
    return Gamble(
        # The last ending is every order in which all of the bets lose.
        chance=np.append(chance, max(1 - chance.sum(), 0)),
        wins=np.vstack([wins, np.zeros(len(ticket))]),
        odds=np.concatenate([quotes.odds[chosen] for quotes, chosen in shortlist]),
        terms=Terms(size, share, rate * rebate, least_loss[0], least_odds, race.rules.unit),
        ticket=ticket,
        bankroll=bankroll,
    )
