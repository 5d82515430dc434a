"""The article's random split of its own matches, repeated many times, and a split by date."""

import numpy as np
import pandas as pd

from gayau.papers.football import bets, experiment
from gayau.papers.football.experiment import CROSS_ENTROPY, PROFIT_LOSS, PUBLISHED, Bets, gain_claim
from gayau.papers.football.matches import PRICES, Matches, match_inputs
from gayau.papers.football.networks import Dataset
from gayau.papers.results import ProfitLoss
from gayau.support.jobs import Workers

_TRAIN_FRACTION = 0.75
"""The article leaves the split to scikit-learn, and this is its default."""
_MIN_MATCHES = 40
"""A judgement: fewer would leave under ten matches to validate on."""


def rerun_article(
    matches: Matches, seed: int, splits: int, commission: float, workers: Workers
) -> ProfitLoss:
    """Train and score both networks on random splits of the article's matches, and on one by date."""
    frame = matches.frame
    dates, count = frame["date"], int(len(frame) * _TRAIN_FRACTION)
    earlier = (dates < dates.iloc[count]).to_numpy() if count else np.zeros(0, bool)
    enough = len(frame) >= _MIN_MATCHES and earlier.sum() >= _MIN_MATCHES / 2
    experiment.require_matches(enough, matches, f"at least {_MIN_MATCHES}, over several days")

    odds = bets.derived_odds(frame.reindex(columns=PRICES).to_numpy())
    dataset = Dataset(match_inputs(matches), odds, frame["result"].to_numpy())
    random = np.random.default_rng(seed)
    in_train = np.array([random.permutation(len(frame)) < count for _ in range(splits)])
    trains = [np.flatnonzero(chosen) for chosen in (*in_train, earlier)]
    results = experiment.train_all(experiment.bettors_for(dataset), trains, seed, workers)

    gross = {name: each[:-1] for name, each in results.items()}
    net = {
        name: Bets(bets.after_commission(each.profit, commission), each.staked)
        for name, each in gross.items()
    }
    held_out, held_out_net = (
        {name: _mean_over_splits(each, ~in_train) for name, each in kind.items()} for kind in (gross, net)
    )
    by_date = {name: each[-1, ~earlier] for name, each in results.items()}
    profit_loss = gross[PROFIT_LOSS]
    rows = [
        profit_loss[0, in_train[0]].row("One split, training", PUBLISHED["train"]),
        profit_loss[0, ~in_train[0]].row("One split, validation", PUBLISHED["validation"]),
        held_out[PROFIT_LOSS].row(f"{splits} splits, validation"),
        held_out_net[PROFIT_LOSS].row("The same after commission"),
        by_date[PROFIT_LOSS].row("Split by date"),
        held_out[CROSS_ENTROPY].row(f"Cross-entropy, {splits} splits"),
        held_out_net[CROSS_ENTROPY].row("Cross-entropy after commission"),
        by_date[CROSS_ENTROPY].row("Cross-entropy by date"),
    ]
    spread = pd.concat(
        pd.DataFrame(
            {
                "split": np.arange(splits),
                "network": name,
                "train": each.profit.mean(1, where=in_train),
                "validation": each.profit.mean(1, where=~in_train),
                "after_commission": net[name].profit.mean(1, where=~in_train),
            }
        )
        for name, each in gross.items()
    ).reset_index(drop=True)
    over = f"over {splits} random splits"
    claims = (
        gain_claim("The network makes money on unseen matches", held_out[PROFIT_LOSS].mean(), over),
        gain_claim(
            f"It does so after {100 * commission:g}% commission", held_out_net[PROFIT_LOSS].mean(), over
        ),
        gain_claim("It does so on later matches", by_date[PROFIT_LOSS].mean(), "when split by date"),
        gain_claim(
            "The profit loss beats cross-entropy",
            held_out[PROFIT_LOSS].mean(minus=held_out[CROSS_ENTROPY].profit),
            over,
        ),
    )
    late = frame["late_odds"].mean()
    hindsight = f"In {late:.0%} of the matches the odds are dated after the match, so may be hindsight."
    return ProfitLoss(
        label="the article's matches",
        matches=len(frame),
        left_out=matches.left_out,
        first=dates.iloc[0].date(),
        last=dates.iloc[-1].date(),
        seed=seed,
        method=f"{experiment.NETWORK} Each split trains on {count} matches, at the article's derived odds.",
        verdict=f"{experiment.conclusion(claims[0])} {_describe_splits(spread)}",
        claims=claims,
        notes=(hindsight,) if late else (),
        published=PUBLISHED,
        table=pd.DataFrame(rows),
        splits=spread,
        running=experiment.running_profit(dates[~earlier], by_date),
    )


def _mean_over_splits(results: Bets, is_held_out: np.ndarray) -> Bets:
    """Return each match's mean over the splits that held it out. Splits reuse matches, so are no new data."""
    times = is_held_out.sum(0)
    profit, staked = (
        (values * is_held_out).sum(0) / np.maximum(times, 1) for values in (results.profit, results.staked)
    )
    # Each match helps to train the networks that bet on the others, which can double the variance.
    return Bets(profit, staked, design_effect=2)[times > 0]


def _describe_splits(spread: pd.DataFrame) -> str:
    profits = spread.loc[spread["network"] == PROFIT_LOSS, "validation"]
    published = PUBLISHED["validation"]
    return (
        f"Of those splits, {(profits >= published).mean():.0%} reach the published {published:+.2f} "
        f"and {(profits < 0).mean():.0%} lose."
    )
