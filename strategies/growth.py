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
_RIDGE = 1e-9
"""Keeps the equations solvable where two bets win in just the same endings."""


def smoczynski_tomkins(probability: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The parts of a bankroll to stake on outcomes that exclude each other, at fixed odds.

    Outcomes are taken best first, for as long as the next returns more than the reserve that is kept back
    (Smoczynski and Tomkins, 2010). So a runner with a small expected loss may be backed as a hedge.
    """
    reserve = chance_left = book_left = 1.0
    for at in (probability * odds).argsort()[::-1]:
        chance, price = probability.item(at), odds.item(at)
        if chance * price <= reserve:
            break
        chance_left, book_left = chance_left - chance, book_left - 1 / price
        reserve = chance_left / max(book_left, _LEAST_RESERVE)
    return np.maximum(probability - max(reserve, _LEAST_RESERVE) / odds, 0)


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
        chance, wins, odds, thinness = self.chance, self.wins, self.odds, 1 / self.terms.size
        crowding = odds * (thinness / self.terms.share)
        # What each ending costs for a stake of 1, before any winnings.
        cost = 1 - (wins == 0) * self.terms.rebate

        def outcome(stakes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """The bets' prices, how far they swell the money on their combinations, and the wealths."""
            swollen = 1 + crowding * stakes
            prices = odds * (1 + thinness * stakes) / swollen
            return prices, swollen, self.bankroll + (wins * prices - cost).dot(stakes)

        (prices, swollen, wealth), most = outcome(stakes), self.bankroll * (1 - _LEAST_RESERVE)
        for _ in range(_MOST_STEPS):
            # Each further unit of stake lowers its own price by `fall`.
            fall = odds * (crowding - thinness) / (swollen * swollen)
            effect, weight = wins * (prices - stakes * fall) - cost, chance / wealth
            curvature = (effect.T * (weight / wealth)).dot(effect)
            diagonal = curvature.ravel()[:: len(stakes) + 1]
            diagonal += 2 * fall / swollen * weight.dot(wins) + _RIDGE * diagonal
            step = _step_within_bounds(curvature, weight.dot(effect), stakes)
            staked, moves = stakes.tolist(), step.tolist()
            if (more := sum(moves)) > (room := _TOWARDS_RUIN * max(most - sum(staked), 0)):
                step *= room / more
            elif all(
                abs(move) < _NEAR_ENOUGH * self.terms.unit + _SMALL_STEP * stake
                for move, stake in zip(moves, staked, strict=True)
            ):
                return stakes + step
            for _ in range(_MOST_HALVINGS):
                if chance.dot(np.log((trial := outcome(stakes + step))[2] / wealth)) > 0:
                    break
                step /= 2
            else:
                break
            stakes, (prices, swollen, wealth) = stakes + step, trial
        return stakes


def _step_within_bounds(curvature: np.ndarray, slope: np.ndarray, stakes: np.ndarray) -> np.ndarray:
    """Newton's step, with each stake that it would take below zero stopped there."""
    free = np.maximum(stakes, slope) > 0
    while True:
        if np.count_nonzero(free) == len(free):
            step = np.linalg.solve(curvature, slope) if len(free) > 1 else slope / curvature[0]
        else:
            step = -stakes * ~free
            step[free] = np.linalg.solve(curvature[free][:, free], (slope - curvature.dot(step))[free])
        if not np.count_nonzero(negative := stakes + step < 0):
            return step
        free &= ~negative
