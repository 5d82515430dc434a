"""The profit-loss article's experiment, on its own matches or on whole seasons."""

from pathlib import Path

from gayau.api.jobs import Workers
from gayau.api.reproducing.results import ProfitLoss
from gayau.data.errors import GayauError
from gayau.data.football import read_matches


def reproduce_profit_loss(
    file: str | Path,
    seed: int = 0,
    splits: int = 100,
    commission: float = 0.05,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> ProfitLoss:
    """Rerun the article on its own file, over many random splits, or walk football-data.co.uk seasons.

    `splits` and `commission`, an exchange's share of net winnings, apply to the article's file.
    """
    if splits < 10:
        raise GayauError(f"--splits must be at least 10, not {splits}: fewer show no spread.")
    if not 0 <= commission < 1:
        raise GayauError(f"--commission cannot be {commission:g}. Give a fraction, such as 0.05 for 5%.")
    workers, matches = Workers(jobs, scheduler), read_matches(file)
    # These import torch, which a mistaken file should not have to wait for.
    from gayau.api.reproducing.article import rerun_article
    from gayau.api.reproducing.seasons import walk_seasons

    if matches.from_article:
        return rerun_article(matches, seed, splits, commission, workers)
    return walk_seasons(matches, seed, workers)
