"""The article's six choices, their odds and what they made.

Prices are `[matches, 3]` in the order of `RESULTS`; odds and gains are `[matches, 6]` in that of `CHOICES`.
"""

import numpy as np

from gayau.papers.football.matches import RESULTS

CHOICES = ("home", "home or draw", "away", "away or draw", "draw", "no bet")
_COVERS = np.array([[result in choice for choice in CHOICES] for result in RESULTS])
"""`[results, choices]`: whether the choice wins on that result."""
_NO_BET = ~_COVERS.any(0)


def derived_odds(prices: np.ndarray) -> np.ndarray:
    """The article's odds, which give the draw whatever chance the home and away prices leave over.

    That is fair only in a market with no margin. A bookmaker's margin becomes a gift on the draw.
    """
    home, _, away = 1 / prices.T
    return _odds(np.column_stack([home, 1 - home - away, away]))


def quoted_odds(prices: np.ndarray) -> np.ndarray:
    """Odds that could be had: a double chance is a stake spread over two quoted prices."""
    return _odds(1 / prices)


def gains(odds: np.ndarray, result: np.ndarray) -> np.ndarray:
    """What a stake of 1 on each choice made. One that is not on offer makes nothing, like no bet."""
    return expected_gains(odds, np.eye(len(RESULTS))[result])


def expected_gains(odds: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """What a stake of 1 on each choice is worth, given the chance of each result."""
    return np.nan_to_num((chances @ _COVERS) * odds - 1)


def best_value(odds: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The shares that put the whole stake on the choice worth most, which may be no bet."""
    return np.eye(len(CHOICES))[expected_gains(odds, chances).argmax(1)]


def staked(shares: np.ndarray) -> np.ndarray:
    """The part of each match's stake that is bet."""
    return shares[:, ~_NO_BET].sum(1)


def after_commission(profit: np.ndarray, rate: float) -> np.ndarray:
    """An exchange charges on a match's net winnings, and refunds nothing on a loss."""
    return profit - rate * np.maximum(profit, 0)


def _odds(chances: np.ndarray) -> np.ndarray:
    covered = chances @ _COVERS
    return 1 / np.where(covered > 0, covered, np.nan)
