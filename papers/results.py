"""What a reproduction found."""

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
    statement: str
    verdict: Finding
    evidence: str


def above(difference: Mean, least: float = 0.0) -> Finding:
    """Whether the difference is above `least`, going by its 95% interval."""
    low, high = difference.interval
    return "holds" if low > least else "fails" if high < least else "unproven"


@dataclass(frozen=True, eq=False)
class GaYau(Displayed):
    source: Source
    """The dev and test races."""
    seed: int
    seeds: int
    races: dict[str, int]
    """How many are in `train`, `dev` and `test`."""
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
    label: str
    matches: int
    left_out: int
    """Rows without a result or without prices."""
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
