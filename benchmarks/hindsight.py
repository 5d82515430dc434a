"""What is lost without the final odds, on the stored races, as Markdown tables.

    python benchmarks/hindsight.py [--from DATE]

A few seasons' results are too noisy to compare. So bets are also valued by the forecast and the dividends to
expect at the final odds, which is their worth.
"""

import argparse

import numpy as np
import pandas as pd

from gayau.backtest.closing import as_closed
from gayau.backtest.engine import replay
from gayau.backtest.staking import Staking
from gayau.backtest.statistics.money import totals
from gayau.backtest.statistics.verdict import reach_verdict
from gayau.backtest.tote import Tote
from gayau.model.metrics import score
from gayau.research.paired import mean_by_day
from gayau.research.pipeline import Pipeline
from gayau.research.stored_races import open_races
from gayau.strategies.ev import ExpectedValue
from gayau.support.arguments import as_day

POOLS = ("win", "place", "quinella", "quinella_place")


def figures(bets: pd.DataFrame, races: int) -> list[str]:
    verdict = reach_verdict(bets, races)
    return [
        f"{len(bets):,}",
        f"{(bets['probability'] * bets['odds']).mean() - 1:+.1%}",
        f"{bets['worth'].mean() - 1:+.1%}",
        f"{totals(bets).roi:+.1%} ({verdict.roi_low:+.1%} to {verdict.roi_high:+.1%})",
    ]


def compare(totes: dict[str, Tote], races: np.ndarray) -> None:
    history = totes["final"].forecasts.history
    market = score(history, history.board("final").market, races)["log_loss"]
    print(f"\n{len(races):,} races, {history.days[races[0]]} to {history.days[races[-1]]}.\n")
    for odds, tote in totes.items():
        gain = mean_by_day(
            market - score(history, tote.forecasts.probability, races)["log_loss"], history.days[races]
        )
        print(f"Gain on the final market with --odds {odds}: {gain.value:+.4f} ± {gain.error:.4f}")
    print("\n| pool | `--odds` | bets | predicted | worth | made |\n|---|---|--:|--:|--:|--:|")
    for pool in POOLS:
        for odds, tote in totes.items():
            bets = replay(tote, ExpectedValue(), races, Staking.of(pool, tote.rules.unit)).ledger
            print("", f"`{pool}`", f"`{odds}`", *figures(as_closed(tote, bets), len(races)), "", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--from", dest="start", metavar="DATE")
    stored = open_races()
    totes = {odds: Tote(Pipeline.of(stored, odds=odds).forecasts()) for odds in ("final", "none", "preoff")}
    preoff = totes["preoff"].forecasts
    races = preoff.races(as_day(parser.parse_args().start))
    compare({odds: totes[odds] for odds in ("final", "none")}, races)
    if (read := races[preoff.history.fields.sum(preoff.board.market)[races] > 0]).size:
        compare(totes, read)


if __name__ == "__main__":
    main()
