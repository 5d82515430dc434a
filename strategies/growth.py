"""The stakes on one race that make a bankroll grow fastest."""

from dataclasses import dataclass

import numpy as np

from gayau.backtest.pools.terms import Terms

_MOST_STEPS = 50
_MOST_HALVINGS = 30
_NEAR_ENOUGH = 0.02
"""In units."""
_SMALL_STEP = 0.03
"""Newton's error is squared at each step, so one that moves no stake by more than this part is the last."""
_TOWARDS_RUIN = 0.9
"""One step stakes no more than this part of what is left of the bankroll."""
_LEAST_RESERVE = 1e-6


def smoczynski_tomkins(probability: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The parts of a bankroll to stake on outcomes that exclude each other, at fixed odds.

    Outcomes are taken best first, for as long as the next returns more than the reserve that is kept back
    (Smoczynski and Tomkins, 2010). So a runner with a small expected loss may be backed as a hedge.
    """
    returns = probability * odds
    order = (-returns).argsort()
    chance_left, book_left = 1 - probability[order].cumsum(), 1 - (1 / odds[order]).cumsum()
    reserves = np.concatenate([[1], chance_left / np.maximum(book_left, _LEAST_RESERVE)])
    worthwhile = returns[order] > reserves[:-1]
    taken = len(order) if worthwhile.all() else worthwhile.argmin()
    return np.maximum(probability - max(reserves[taken], _LEAST_RESERVE) / odds, 0)


@dataclass(frozen=True, eq=False)
class Gamble:
    """Some bets on one race, in any pools, and the ways that the race can end. Each bet is a ticket."""

    chance: np.ndarray
    """Of each ending."""
    wins: np.ndarray
    """The part of its odds that an ending (a row) pays a bet (a column)."""
    odds: np.ndarray
    terms: Terms
    """With an entry for each bet, or one for all."""
    bankroll: float

    def growth(self, stakes: np.ndarray) -> float:
        """The expected log growth of the bankroll, at the prices and rebates that the tote would give."""
        if stakes.sum() >= self.bankroll:
            return -np.inf
        paid = self.wins @ (stakes * self.terms.price(self.odds, stakes))
        wealth = self.bankroll - stakes.sum() + paid + (self.wins == 0) @ self.terms.rebate_on(stakes)
        return float(self.chance @ np.log(wealth / self.bankroll))

    def best(self, stakes: np.ndarray) -> np.ndarray:
        """The stakes of greatest growth, by Newton's method from a guess.

        To keep the problem smooth, all of a stake dilutes and every loss earns the rebate.
        """
        thinness, crowding = 1 / self.terms.size, self.odds / self.terms.share
        # What each ending costs for a stake of 1, before any winnings.
        cost = 1 - (self.wins == 0) * self.terms.rebate

        def wealth_at(stakes: np.ndarray) -> np.ndarray:
            added = stakes * thinness
            winnings = stakes * self.odds * (1 + added) / (1 + added * crowding)
            return self.bankroll + self.wins @ winnings - cost @ stakes

        wealth, most = wealth_at(stakes), self.bankroll * (1 - _LEAST_RESERVE)
        for _ in range(_MOST_STEPS):
            added = stakes * thinness
            backed = 1 + crowding * added
            marginal = self.odds * (1 + added * (1 + backed)) / backed**2
            bend = 2 * thinness * self.odds * (crowding - 1) / backed**3
            effect = (self.wins * marginal - cost) / wealth[:, None]
            curvature = (effect.T * self.chance) @ effect
            curvature += np.diag(bend * ((self.chance / wealth) @ self.wins) + 1e-9 * curvature.diagonal())
            step = _step_within_bounds(curvature, self.chance @ effect, stakes)
            if (more := step.sum()) > (room := _TOWARDS_RUIN * max(most - stakes.sum(), 0)):
                step *= room / more
            elif (np.abs(step) < _NEAR_ENOUGH * self.terms.unit + _SMALL_STEP * stakes).all():
                return stakes + step
            for _ in range(_MOST_HALVINGS):
                if self.chance @ np.log((trial := wealth_at(stakes + step)) / wealth) > 0:
                    break
                step /= 2
            else:
                break
            stakes, wealth = stakes + step, trial
        return stakes


def _step_within_bounds(curvature: np.ndarray, slope: np.ndarray, stakes: np.ndarray) -> np.ndarray:
    """Newton's step, with each stake that it would take below zero stopped there."""
    free = (stakes > 0) | (slope > 0)
    while True:
        step = -stakes * ~free
        step[free] = np.linalg.solve(curvature[free][:, free], (slope - curvature @ step)[free])
        if not (negative := stakes + step < 0).any():
            return step
        free &= ~negative
