"""The article's six choices, their odds and what they made.

Prices are `[matches, 3]` in the order of `RESULTS`; odds and gains are `[matches, 6]` in that of `CHOICES`.
"""

import numpy as np

from gayau.papers.football.matches import RESULTS

CHOICES = ("home", "home or draw", "away", "away or draw", "draw", "no bet")
_COVERS = np.array([[result in choice for choice in CHOICES] for result in RESULTS])
"""Whether each choice wins on each result, as `[results, choices]`."""
_NO_BET = ~_COVERS.any(0)


def derived_odds(prices: np.ndarray) -> np.ndarray:
    """Return the article's odds, which give the draw the probability that home and away leave over.

    That is fair only in a market with no margin. A bookmaker's margin makes the draw's odds too long.
    """
    home, _, away = 1 / prices.T
    return _odds(np.column_stack([home, 1 - home - away, away]))


def quoted_odds(prices: np.ndarray) -> np.ndarray:
    """Return odds that were available: a double chance is a stake spread over two quoted prices."""
    return _odds(1 / prices)


def gains(odds: np.ndarray, result: np.ndarray) -> np.ndarray:
    """Return the profit of a stake of 1 on each choice. One that is not on offer makes 0, like no bet."""
    return expected_gains(odds, np.eye(len(RESULTS))[result])


def expected_gains(odds: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the expected profit of a stake of 1 on each choice, given each result's probability."""
    return np.nan_to_num((probabilities @ _COVERS) * odds - 1)


def best_value(odds: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the shares that put the whole stake on the most profitable choice, which may be no bet."""
    return np.eye(len(CHOICES))[expected_gains(odds, probabilities).argmax(1)]


def staked(shares: np.ndarray) -> np.ndarray:
    """Return the fraction of each match's stake that is bet."""
    return shares[:, ~_NO_BET].sum(1)


def after_commission(profit: np.ndarray, rate: float) -> np.ndarray:
    """Return the profit after an exchange's commission, which is charged on net winnings only."""
    return profit - rate * np.maximum(profit, 0)


def _odds(probabilities: np.ndarray) -> np.ndarray:
    covered = probabilities @ _COVERS
    return 1 / np.where(covered > 0, covered, np.nan)
