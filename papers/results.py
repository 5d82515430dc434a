"""The results of the two reproductions."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import pandas as pd

from gayau.data.source import Source
from gayau.model.metrics import Mean
from gayau.support.notebook import Displayed

Finding = Literal["holds", "fails", "unproven"]


@dataclass(frozen=True)
class Claim:
    """A paper's statement, with what the reproduction found and the figures behind that."""

    statement: str
    verdict: Finding
    evidence: str


def judge(difference: Mean, threshold: float = 0.0) -> Finding:
    """Judge whether a difference is above the threshold, by its 95% interval."""
    low, high = difference.interval
    return "holds" if low > threshold else "fails" if high < threshold else "unproven"


@dataclass(frozen=True, eq=False)
class GaYau(Displayed):
    """The result of `reproduce ga-yau`."""

    source: Source
    """The dev and test races."""
    seed: int
    seeds: int
    races: dict[str, int]
    """The number of races in `train`, `dev` and `test`."""
    verdict: str
    claims: tuple[Claim, ...]
    table: pd.DataFrame
    """For each `part` and `model`: `accuracy`, `top3` and `log_loss`, each with the ends of its 95% interval
    (`_low`, `_high`), beside `published_accuracy` and `published_top3`."""
    curves: pd.DataFrame
    """For each `model` and `epoch`, the `train` and `dev` losses, averaged over the seeds."""
    agreement: Mean
    """The share of test races in which DH_v1 picks the favourite."""
    published_agreement: float


@dataclass(frozen=True, eq=False)
class ProfitLoss(Displayed):
    """The result of `reproduce profit-loss`."""

    label: str
    matches: int
    left_out: int
    """The number of rows that had no result or no prices."""
    first: date
    last: date
    seed: int
    method: str
    verdict: str
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    published: dict[str, float]
    table: pd.DataFrame
    """For each `experiment`: its `matches`, the mean `profit` on a stake of 1 a match with its 95% interval
    (`low`, `high`), the part of the stakes that was `staked`, and any `published` profit."""
    splits: pd.DataFrame
    """For each random `split` and `network`, the profit in `train`, `validation` and `after_commission`."""
    running: pd.DataFrame
    """By `date`, each network's total profit so far on matches later than those it learnt from."""
