"""The article's random split of its own matches, repeated many times, and a split by date."""

import numpy as np
import pandas as pd

from gayau.papers.football import bets, experiment
from gayau.papers.football.experiment import CROSS_ENTROPY, PROFIT_LOSS, PUBLISHED, Bets, gain_claim
from gayau.papers.football.matches import PRICES, Matches, match_inputs
from gayau.papers.football.networks import Market
from gayau.papers.results import ProfitLoss
from gayau.support.jobs import Workers

_TRAINED = 0.75
"""The article leaves the split to scikit-learn, and this is its default."""
_LEAST_MATCHES = 40


def rerun_article(
    matches: Matches, seed: int, splits: int, commission: float, workers: Workers
) -> ProfitLoss:
    frame = matches.frame
    dates, count = frame["date"], int(len(frame) * _TRAINED)
    earlier = (dates < dates.iloc[count]).to_numpy() if count else np.zeros(0, bool)
    enough = len(frame) >= _LEAST_MATCHES and earlier.sum() >= _LEAST_MATCHES / 2
    experiment.need(enough, matches, f"at least {_LEAST_MATCHES}, over several days")

    odds = bets.derived_odds(frame.reindex(columns=PRICES).to_numpy())
    market = Market(match_inputs(matches), odds, frame["result"].to_numpy())
    random = np.random.default_rng(seed)
    seen = np.array([random.permutation(len(frame)) < count for _ in range(splits)])
    trains = [np.flatnonzero(chosen) for chosen in (*seen, earlier)]
    results = experiment.train_all(experiment.bettors_on(market), trains, seed, workers)

    gross = {name: own[:-1] for name, own in results.items()}
    net = {
        name: Bets(bets.after_commission(own.profit, commission), own.staked) for name, own in gross.items()
    }
    unseen, unseen_net = (
        {name: _by_match(own, ~seen) for name, own in kind.items()} for kind in (gross, net)
    )
    by_date = {name: own[-1, ~earlier] for name, own in results.items()}
    ours = gross[PROFIT_LOSS]
    rows = [
        ours[0, seen[0]].row("One split, training", PUBLISHED["train"]),
        ours[0, ~seen[0]].row("One split, validation", PUBLISHED["validation"]),
        unseen[PROFIT_LOSS].row(f"{splits} splits, validation"),
        unseen_net[PROFIT_LOSS].row("The same after commission"),
        by_date[PROFIT_LOSS].row("Split by date"),
        unseen[CROSS_ENTROPY].row(f"Cross-entropy, {splits} splits"),
        unseen_net[CROSS_ENTROPY].row("Cross-entropy after commission"),
        by_date[CROSS_ENTROPY].row("Cross-entropy by date"),
    ]
    spread = pd.concat(
        pd.DataFrame(
            {
                "split": np.arange(splits),
                "network": name,
                "train": own.profit.mean(1, where=seen),
                "validation": own.profit.mean(1, where=~seen),
                "after_commission": net[name].profit.mean(1, where=~seen),
            }
        )
        for name, own in gross.items()
    ).reset_index(drop=True)
    over = f"over {splits} random splits"
    claims = (
        gain_claim("The network makes money on unseen matches", unseen[PROFIT_LOSS].mean(), over),
        gain_claim(
            f"It does so after {100 * commission:g}% commission", unseen_net[PROFIT_LOSS].mean(), over
        ),
        gain_claim("It does so on later matches", by_date[PROFIT_LOSS].mean(), "when split by date"),
        gain_claim(
            "The profit loss beats cross-entropy",
            unseen[PROFIT_LOSS].mean(less=unseen[CROSS_ENTROPY].profit),
            over,
        ),
    )
    return ProfitLoss(
        label="the article's matches",
        matches=len(frame),
        left_out=matches.left_out,
        first=dates.iloc[0].date(),
        last=dates.iloc[-1].date(),
        seed=seed,
        method=f"{experiment.NETWORK} Each split trains on {count} matches, at the article's derived odds.",
        verdict=f"{experiment.conclusion(claims[0])} {_luck(spread)}",
        claims=claims,
        notes=_notes(matches),
        published=PUBLISHED,
        table=pd.DataFrame(rows),
        splits=spread,
        running=experiment.running(dates[~earlier], by_date),
    )


def _by_match(results: Bets, held: np.ndarray) -> Bets:
    """Each match's mean over the splits that held it out. Splits reuse matches, so they add no evidence."""
    times = held.sum(0)
    profit, staked = (
        (values * held).sum(0) / np.maximum(times, 1) for values in (results.profit, results.staked)
    )
    # Each match helps to train the networks that bet on the others, which can double the variance.
    return Bets(profit, staked, dependence=2)[times > 0]


def _luck(spread: pd.DataFrame) -> str:
    profits = spread.loc[spread["network"] == PROFIT_LOSS, "validation"]
    published = PUBLISHED["validation"]
    return (
        f"Of those splits, {(profits >= published).mean():.0%} reach the published {published:+.2f} "
        f"and {(profits < 0).mean():.0%} lose."
    )


def _notes(matches: Matches) -> tuple[str, ...]:
    late = matches.frame["late_odds"].mean()
    note = f"In {late:.0%} of the matches the odds are dated after the match, so may be hindsight."
    return (note,) if late else ()
