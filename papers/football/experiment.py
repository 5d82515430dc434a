"""The training, scoring and wording that the two football experiments share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.model.metrics import Mean
from gayau.papers.football import bets, networks
from gayau.papers.football.matches import Matches
from gayau.papers.football.networks import Dataset
from gayau.papers.results import Claim, judge
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers

PUBLISHED = {"train": 0.05, "validation": 0.08}
"""The article's profit on a stake of 1 a match."""
PROFIT_LOSS, CROSS_ENTROPY = "profit loss", "cross-entropy"
NETWORK = (
    f"Two hidden layers of {' and '.join(map(str, networks.HIDDEN))}, with batch normalisation and dropout "
    f"{networks.DROPOUT}. The cross-entropy network backs the best value, if there is any."
)


@dataclass(frozen=True, eq=False)
class Bettor:
    """A way of staking, with the data that it is trained and scored on."""

    dataset: Dataset
    stake: Callable[[Dataset, np.ndarray, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Bets:
    """Each match's profit on a stake of 1, and how much of that stake was bet."""

    profit: np.ndarray
    staked: np.ndarray
    design_effect: float = 1.0
    """The variance of their mean, as a multiple of that of as many independent matches."""

    def __getitem__(self, matches: Any) -> "Bets":
        return replace(self, profit=self.profit[matches], staked=self.staked[matches])

    def mean(self, minus: np.ndarray | float = 0.0) -> Mean:
        """Return the mean profit, or its lead over another's."""
        mean = Mean.of(self.profit - minus)
        return Mean(mean.value, mean.error * self.design_effect**0.5)

    def row(self, experiment: str, published: float = np.nan) -> dict[str, Any]:
        mean = self.mean()
        low, high = mean.interval
        figures = {"profit": mean.value, "low": low, "high": high, "staked": self.staked.mean()}
        return {"experiment": experiment, "matches": len(self.profit), "published": published, **figures}


def bettors_for(dataset: Dataset) -> dict[str, Bettor]:
    return {
        PROFIT_LOSS: Bettor(dataset, networks.stake_for_profit),
        CROSS_ENTROPY: Bettor(dataset, networks.stake_on_value),
    }


def train_all(
    bettors: dict[str, Bettor], trains: Sequence[np.ndarray], seed: int, workers: Workers
) -> dict[str, Bets]:
    """Train each bettor on each set of matches, and return its bets on all matches as `[sets, matches]`."""
    tasks = [(name, train, seed + index) for name in bettors for index, train in enumerate(trains)]
    done = dict(workers.run(_bet, bettors, tasks, f"Training {len(tasks)} networks"))
    results = np.array([done[index] for index in range(len(tasks))]).reshape(len(bettors), len(trains), 2, -1)
    return {name: Bets(each[:, 0], each[:, 1]) for name, each in zip(bettors, results, strict=True)}


def _bet(bettors: dict[str, Bettor], task: tuple[str, np.ndarray, int]) -> tuple[np.ndarray, np.ndarray]:
    name, train, seed = task
    dataset = bettors[name].dataset
    shares = bettors[name].stake(dataset, train, seed)
    return (shares * dataset.gains).sum(1), bets.staked(shares)


def require_matches(enough: bool, matches: Matches, what: str) -> None:
    if not enough:
        raise GayauError(
            f"{len(matches.frame)} matches have a result and prices. The experiment needs {what}.", "no_data"
        )


def gain_claim(statement: str, mean: Mean, where: str) -> Claim:
    """Judge the claim that a gain is above zero."""
    low, high = mean.interval
    return Claim(statement, judge(mean), f"{mean.value:+.3f} a match ({low:+.3f} to {high:+.3f}) {where}.")


def conclusion(profitable: Claim) -> str:
    opening = {
        "holds": "The profit-loss network made money on matches that it had not seen",
        "fails": "The profit-loss network lost money on matches that it had not seen",
        "unproven": "No profit is shown on matches that the network had not seen",
    }
    return f"{opening[profitable.verdict]}: {profitable.evidence}"


def running_profit(dates: pd.Series, results: dict[str, Bets]) -> pd.DataFrame:
    """Return each network's cumulative profit by date."""
    profits = pd.DataFrame(
        {"date": dates.to_numpy(), **{name: each.profit for name, each in results.items()}}
    )
    return profits.groupby("date").sum().cumsum().reset_index()
