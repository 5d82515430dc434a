"""The stakes on one race that make a bankroll grow fastest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gayau.backtest.pools.terms import Terms

_MOST_STEPS = 50
_MOST_HALVINGS = 30
_NEAR_ENOUGH = 0.02
"""In units."""
_TOWARDS_RUIN = 0.9
"""One step stakes no more than this part of what is left of the bankroll."""
_LEAST_RESERVE = 1e-6


def smoczynski_tomkins(probability: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The parts of a bankroll to stake on outcomes that exclude each other, at fixed odds.

    Outcomes are taken best first, for as long as the next returns more than the reserve that is kept back
    (Smoczynski and Tomkins, 2010). So a runner with a small expected loss may be backed as a hedge.
    """
    returns = probability * odds
    order = np.argsort(-returns)
    chance_left, book_left = 1 - np.cumsum(probability[order]), 1 - np.cumsum(1 / odds[order])
    reserves = np.append(1, chance_left.clip(min=0) / book_left.clip(min=_LEAST_RESERVE))
    taken = np.append(returns[order] > reserves[:-1], False).argmin()
    return (probability - max(reserves[taken], _LEAST_RESERVE) / odds).clip(min=0)


@dataclass(frozen=True, eq=False)
class Gamble:
    """Some bets on one race, in any pools, and the ways that the race can end."""

    chance: np.ndarray
    """Of each ending."""
    wins: np.ndarray
    """1 where an ending (a row) pays a bet (a column)."""
    odds: np.ndarray
    terms: Terms
    """With an entry for each bet."""
    ticket: np.ndarray
    """For each bet, the number of its pool among these, counting up from 0."""
    bankroll: float

    def growth(self, stakes: np.ndarray) -> float:
        """The expected log growth of the bankroll, at the prices and rebates that the tote would give."""
        net = self._net(stakes, self.terms.price(self.odds, stakes))
        return self._mean_log((net + self._tickets.rebate_on(-net)).sum(axis=1), stakes)

    def best(self, stakes: np.ndarray) -> np.ndarray:
        """The stakes of greatest growth, by Newton's method from a guess.

        To keep the problem smooth, all of a stake dilutes and every loss earns the rebate.
        """
        size, crowding = self.terms.size, self.odds / self.terms.share
        smooth = self.terms._replace(unit=0)

        def outcome(stakes: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            net = self._net(stakes, self.odds * smooth.kept(self.odds, stakes))
            felt = 1 - self._tickets.rebate * (net < 0)
            profit = (net * felt).sum(axis=1)
            return self._mean_log(profit, stakes), felt, self.bankroll + profit

        growth, felt, wealth = outcome(stakes)
        for _ in range(_MOST_STEPS):
            backed = size + crowding * stakes
            marginal = self.odds * (size**2 + stakes * (size + backed)) / backed**2
            bend = 2 * self.odds * size**2 * (crowding - 1) / backed**3
            effect = (self.wins * marginal - 1) * (felt / wealth[:, None])[:, self.ticket]
            slope = self.chance @ effect
            curvature = (effect.T * self.chance) @ effect
            curvature += np.diag(bend * ((self.chance / wealth) @ self.wins) + 1e-9 * curvature.diagonal())
            step = _step_within_bounds(curvature, slope, stakes)
            if step.sum() > (room := _TOWARDS_RUIN * (self.bankroll - stakes.sum())):
                step *= room / step.sum()
            if np.abs(step).max() < _NEAR_ENOUGH * self.terms.unit:
                return stakes + step
            for _ in range(_MOST_HALVINGS):
                if (trial := outcome(stakes + step))[0] > growth:
                    break
                step /= 2
            else:
                break
            stakes, (growth, felt, wealth) = stakes + step, trial
        return stakes

    def _net(self, stakes: np.ndarray, prices: np.ndarray) -> np.ndarray:
        """What each ticket (a column) makes in each ending (a row)."""
        staked = np.eye(self.ticket[-1] + 1)[self.ticket] * stakes[:, None]
        return self.wins @ (staked * prices[:, None]) - staked.sum(axis=0)

    def _mean_log(self, profit: np.ndarray, stakes: np.ndarray) -> float:
        if stakes.sum() >= self.bankroll:
            return -np.inf
        return float(self.chance @ np.log1p(profit / self.bankroll))

    @cached_property
    def _tickets(self) -> Terms:
        """The terms, with one rebate for each ticket."""
        return self.terms._replace(
            rebate=np.bincount(self.ticket, self.terms.rebate) / np.bincount(self.ticket)
        )


def _step_within_bounds(curvature: np.ndarray, slope: np.ndarray, stakes: np.ndarray) -> np.ndarray:
    """Newton's step, with each stake that it would take below zero stopped there."""
    free = (stakes > 0) | (slope > 0)
    while True:
        step = -stakes * ~free
        step[free] = np.linalg.solve(curvature[free][:, free], (slope - curvature @ step)[free])
        if not (negative := stakes + step < 0).any():
            return step
        free &= ~negative
