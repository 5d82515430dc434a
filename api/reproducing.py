"""`reproduce`: each paper's experiment, beside its published figures."""

from pathlib import Path

from gayau.api.parameters import with_shared_keywords
from gayau.papers.football.matches import read_matches
from gayau.papers.ga_yau.experiment import rerun_ga_yau
from gayau.papers.results import Claim as Claim
from gayau.papers.results import GaYau as GaYau
from gayau.papers.results import ProfitLoss as ProfitLoss
from gayau.research.stored_races import open_races
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers


@with_shared_keywords
def reproduce_ga_yau(
    seed: int = 0, seeds: int = 5, jobs: int | None = None, scheduler: str | None = None
) -> GaYau:
    """Rerun "Ga Yau" on the stored races and final odds, and return its scores and findings.

    Args:
        seed: The seed of the split into dev and test, and of training.
        seeds: How many times to train each DH_v1, each from another seed.
    """
    if seeds < 2:
        raise GayauError(f"--seeds must be at least 2, not {seeds}: one run cannot tell a gain from luck.")
    workers = Workers(jobs, scheduler)
    return rerun_ga_yau(open_races().history, seed, seeds, workers)


@with_shared_keywords
def reproduce_profit_loss(
    file: str | Path,
    seed: int = 0,
    splits: int = 100,
    commission: float = 0.05,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> ProfitLoss:
    """Rerun the profit-loss article on football matches, and return its profits and findings.

    Args:
        file: The article's CSV file, or football-data.co.uk seasons as a CSV file, folder or zip archive.
        seed: The seed of the splits and of training.
        splits: How many random splits to make of the article's matches. Seasons are walked forward instead.
        commission: An exchange's share of net winnings on the article's matches, as a fraction.
    """
    if splits < 10:
        raise GayauError(f"--splits must be at least 10, not {splits}: fewer show no spread.")
    if not 0 <= commission < 1:
        raise GayauError(f"--commission cannot be {commission:g}. Give a fraction, such as 0.05 for 5%.")
    workers, matches = Workers(jobs, scheduler), read_matches(file)
    # These import torch, which a mistaken file should not have to wait for.
    from gayau.papers.football.article import rerun_article
    from gayau.papers.football.seasons import walk_seasons

    if matches.from_article:
        return rerun_article(matches, seed, splits, commission, workers)
    return walk_seasons(matches, seed, workers)
