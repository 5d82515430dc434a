"""What the two football experiments share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.model.metrics import Mean
from gayau.papers.football import bets, networks
from gayau.papers.football.matches import Matches
from gayau.papers.football.networks import Market
from gayau.papers.results import Claim, above
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers

PUBLISHED = {"train": 0.05, "validation": 0.08}
PROFIT_LOSS, CROSS_ENTROPY = "profit loss", "cross-entropy"
NETWORK = (
    f"Two hidden layers of {' and '.join(map(str, networks.HIDDEN))}, with batch normalisation and dropout "
    f"{networks.DROPOUT}. The cross-entropy network backs the best value, if there is any."
)


@dataclass(frozen=True, eq=False)
class Bettor:
    market: Market
    stake: Callable[[Market, np.ndarray, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Bets:
    """Each match's profit on a stake of 1, and how much of that stake was bet."""

    profit: np.ndarray
    staked: np.ndarray
    dependence: float = 1.0
    """How many times the variance of their mean is that of as many independent matches."""

    def __getitem__(self, matches: Any) -> "Bets":
        return replace(self, profit=self.profit[matches], staked=self.staked[matches])

    def mean(self, less: np.ndarray | float = 0.0) -> Mean:
        """The mean profit, or its lead over another."""
        mean = Mean.of(self.profit - less)
        return Mean(mean.value, mean.error * self.dependence**0.5)

    def row(self, experiment: str, published: float = np.nan) -> dict[str, Any]:
        mean = self.mean()
        low, high = mean.interval
        figures = {"profit": mean.value, "low": low, "high": high, "staked": self.staked.mean()}
        return {"experiment": experiment, "matches": len(self.profit), "published": published, **figures}


def bettors_on(market: Market) -> dict[str, Bettor]:
    return {
        PROFIT_LOSS: Bettor(market, networks.stake_for_profit),
        CROSS_ENTROPY: Bettor(market, networks.stake_on_value),
    }


def train_all(
    bettors: dict[str, Bettor], trains: Sequence[np.ndarray], seed: int, workers: Workers
) -> dict[str, Bets]:
    """Each bettor's bets on every match after learning from each set of matches, as `[sets, matches]`."""
    tasks = [(name, train, seed + index) for name in bettors for index, train in enumerate(trains)]
    done = dict(workers.run(_bet, bettors, tasks, f"Training {len(tasks)} networks"))
    results = np.array([done[index] for index in range(len(tasks))]).reshape(len(bettors), len(trains), 2, -1)
    return {name: Bets(own[:, 0], own[:, 1]) for name, own in zip(bettors, results, strict=True)}


def _bet(bettors: dict[str, Bettor], task: tuple[str, np.ndarray, int]) -> tuple[np.ndarray, np.ndarray]:
    name, train, seed = task
    market = bettors[name].market
    shares = bettors[name].stake(market, train, seed)
    return (shares * market.gains).sum(1), bets.staked(shares)


def need(enough: bool, matches: Matches, what: str) -> None:
    if not enough:
        raise GayauError(
            f"{len(matches.frame)} matches have a result and prices. The experiment needs {what}."
        )


def gain_claim(statement: str, mean: Mean, where: str) -> Claim:
    """The claim that a gain is above zero."""
    low, high = mean.interval
    return Claim(statement, above(mean), f"{mean.value:+.3f} a match ({low:+.3f} to {high:+.3f}) {where}.")


def conclusion(profitable: Claim) -> str:
    opening = {
        "holds": "The profit-loss network made money on matches that it had not seen",
        "fails": "The profit-loss network lost money on matches that it had not seen",
        "unproven": "No profit is shown on matches that the network had not seen",
    }
    return f"{opening[profitable.verdict]}: {profitable.evidence}"


def running(dates: pd.Series, results: dict[str, Bets]) -> pd.DataFrame:
    profits = pd.DataFrame({"date": dates.to_numpy(), **{name: own.profit for name, own in results.items()}})
    return profits.groupby("date").sum().cumsum().reset_index()
