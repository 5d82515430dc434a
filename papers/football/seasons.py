"""The article's method walked forward through bookmakers' prices, season by season."""

import numpy as np
import pandas as pd

from gayau.papers.football import bets, experiment
from gayau.papers.football.experiment import CROSS_ENTROPY, PROFIT_LOSS, PUBLISHED, Bets, Bettor, gain_claim
from gayau.papers.football.matches import PRICES, Matches, match_inputs
from gayau.papers.football.networks import Dataset, stake_for_profit
from gayau.papers.results import ProfitLoss
from gayau.support.jobs import Workers

_DERIVED = "profit loss at derived odds"
_MIN_TRAINING_MATCHES = 150
"""The article trained on this many matches."""
_MIN_TEST_MATCHES = 20
"""A judgement: two rounds of a league of twenty teams."""
_FIRST_MONTH_OF_SEASON = 8


def walk_seasons(matches: Matches, seed: int, workers: Workers) -> ProfitLoss:
    """Walk both networks forward at the quoted prices, and the profit loss at derived odds too."""
    frame = matches.frame
    dates = frame["date"]
    step, starts = _refits(dates)
    needed = f"{_MIN_TRAINING_MATCHES} to learn from and {_MIN_TEST_MATCHES} in later months"
    experiment.require_matches(len(starts) > 0, matches, needed)

    inputs, prices, result = match_inputs(matches), frame[PRICES].to_numpy(), frame["result"].to_numpy()
    quoted = Dataset(inputs, bets.quoted_odds(prices), result)
    derived = Dataset(inputs, bets.derived_odds(prices), result)
    bettors = experiment.bettors_for(quoted) | {_DERIVED: Bettor(derived, stake_for_profit)}
    trained = experiment.train_all(bettors, [np.arange(start) for start in starts], seed, workers)
    tested = np.arange(starts[0], len(frame))
    latest = np.searchsorted(starts, tested, side="right") - 1
    walked = {name: each[latest, tested] for name, each in trained.items()}

    draw = bets.CHOICES.index("draw")
    draws, derived_draws = (
        Bets(dataset.gains[:, draw], np.ones(len(frame))) for dataset in (quoted, derived)
    )
    rows = [
        walked[PROFIT_LOSS].row("Profit loss", PUBLISHED["validation"]),
        walked[CROSS_ENTROPY].row("Cross-entropy"),
        draws.row("Always the draw"),
        walked[_DERIVED].row("Profit loss, derived odds"),
        derived_draws.row("Always the draw, derived odds"),
    ]
    staked = walked[PROFIT_LOSS].staked.mean()
    where = f"over {len(tested):,} matches at the quoted prices"
    claims = (
        gain_claim("The network makes money on unseen matches", walked[PROFIT_LOSS].mean(), where),
        gain_claim(
            "It makes the published profit",
            walked[PROFIT_LOSS].mean(minus=PUBLISHED["validation"]),
            f"against the published {PUBLISHED['validation']:+.2f}",
        ),
        gain_claim(
            "The profit loss beats cross-entropy",
            walked[PROFIT_LOSS].mean(minus=walked[CROSS_ENTROPY].profit),
            where,
        ),
    )
    note = (
        f"No bookmaker offers the derived odds. Always backing the draw makes "
        f"{derived_draws.profit.mean():+.1%} at them and {draws.profit.mean():+.1%} at the quoted price."
    )
    return ProfitLoss(
        label="football-data.co.uk seasons",
        matches=len(frame),
        left_out=matches.left_out,
        first=dates.iloc[0].date(),
        last=dates.iloc[-1].date(),
        seed=seed,
        method=f"{experiment.NETWORK} They see the prices and earlier goals, and are refitted each {step}.",
        verdict=f"{experiment.conclusion(claims[0])} It bet {staked:.0%} of its stakes.",
        claims=claims,
        notes=(note,),
        published=PUBLISHED,
        table=pd.DataFrame(rows),
        splits=pd.DataFrame(columns=["split", "network", "train", "validation", "after_commission"]),
        running=experiment.running_profit(dates.iloc[tested], walked),
    )


def _refits(dates: pd.Series) -> tuple[str, np.ndarray]:
    """Return how often to refit, by season or else by month, and the first match of each such period."""
    seasons = (dates.dt.year - (dates.dt.month < _FIRST_MONTH_OF_SEASON)).to_numpy()
    for step, period in (("season", seasons), ("month", dates.dt.month.to_numpy())):
        starts = np.flatnonzero(np.diff(period)) + 1
        starts = starts[starts >= _MIN_TRAINING_MATCHES]
        if starts.size and len(dates) - starts[0] >= _MIN_TEST_MATCHES:
            return step, starts
    return "", np.arange(0)
