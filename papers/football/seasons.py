"""The article's method walked forward through bookmakers' prices, season by season."""

import numpy as np
import pandas as pd

from gayau.papers.football import bets, experiment
from gayau.papers.football.experiment import CROSS_ENTROPY, PROFIT_LOSS, PUBLISHED, Bets, Bettor, gain_claim
from gayau.papers.football.matches import PRICES, Matches, match_inputs
from gayau.papers.football.networks import Market, stake_for_profit
from gayau.papers.results import ProfitLoss
from gayau.support.jobs import Workers

_DERIVED = "profit loss at derived odds"
_LEAST_TRAINED = 150
"""As many matches as the article learnt from."""
_LEAST_TESTED = 20
_AUGUST = 8


def walk_seasons(matches: Matches, seed: int, workers: Workers) -> ProfitLoss:
    frame = matches.frame
    dates = frame["date"]
    step, starts = _refits(dates)
    experiment.need(
        len(starts) > 0, matches, f"{_LEAST_TRAINED} to learn from and {_LEAST_TESTED} in later months"
    )

    inputs, prices, result = match_inputs(matches), frame[PRICES].to_numpy(), frame["result"].to_numpy()
    quoted, derived = (Market(inputs, odds(prices), result) for odds in (bets.quoted_odds, bets.derived_odds))
    bettors = experiment.bettors_on(quoted) | {_DERIVED: Bettor(derived, stake_for_profit)}
    trained = experiment.train_all(bettors, [np.arange(start) for start in starts], seed, workers)
    tested = np.arange(starts[0], len(frame))
    latest = np.searchsorted(starts, tested, side="right") - 1
    walked = {name: own[latest, tested] for name, own in trained.items()}

    draw = bets.CHOICES.index("draw")
    real, gift = (Bets(market.gains[:, draw], np.ones(len(frame))) for market in (quoted, derived))
    rows = [
        walked[PROFIT_LOSS].row("Profit loss", PUBLISHED["validation"]),
        walked[CROSS_ENTROPY].row("Cross-entropy"),
        real.row("Always the draw"),
        walked[_DERIVED].row("Profit loss, derived odds"),
        gift.row("Always the draw, derived odds"),
    ]
    staked = walked[PROFIT_LOSS].staked.mean()
    where = f"over {len(tested):,} matches at the quoted prices"
    claims = (
        gain_claim("The network makes money on unseen matches", walked[PROFIT_LOSS].mean(), where),
        gain_claim(
            "It makes the published profit",
            walked[PROFIT_LOSS].mean(less=PUBLISHED["validation"]),
            f"against the published {PUBLISHED['validation']:+.2f}",
        ),
        gain_claim(
            "The profit loss beats cross-entropy",
            walked[PROFIT_LOSS].mean(less=walked[CROSS_ENTROPY].profit),
            where,
        ),
    )
    note = (
        f"No bookmaker offers the derived odds. Always backing the draw makes {gift.profit.mean():+.1%} "
        f"at them and {real.profit.mean():+.1%} at the quoted price."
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
        running=experiment.running(dates.iloc[tested], walked),
    )


def _refits(dates: pd.Series) -> tuple[str, np.ndarray]:
    """The first match of each season with enough before it or, failing any, of each such month."""
    seasons = (dates.dt.year - (dates.dt.month < _AUGUST)).to_numpy()
    for step, period in (("season", seasons), ("month", dates.dt.month.to_numpy())):
        starts = np.flatnonzero(np.diff(period)) + 1
        starts = starts[starts >= _LEAST_TRAINED]
        if starts.size and len(dates) - starts[0] >= _LEAST_TESTED:
            return step, starts
    return "", np.arange(0)
