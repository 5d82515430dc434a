"""Each strategy in each pool on the stored races, with and without rebates, as a Markdown table.

    python benchmarks/returns.py [--model NAME] [--from DATE] [--strategy NAME ...] [--multi-race]

A rebate needs a loss of $10,000 in one race and pool, which ordinary stakes never make. So the pools that
give one are run twice more at large stakes, with and without it.
"""

import argparse
from typing import Any

from gayau.api import Backtest, backtest
from gayau.data.rules import load_rules
from gayau.research.stored_races import open_races
from gayau.strategies import BUILT_IN

HEADER = (
    "strategy",
    "pool",
    "bets",
    "predicted",
    "realised",
    "verdict",
    "large stakes",
    "large stakes, with rebates",
)
MULTI_RACE_HEADER = (
    "strategy",
    "pool",
    "tickets",
    "bets",
    "predicted",
    "realised",
    "not on record",
    "unwon",
    "verdict",
)
LARGE_STAKE, LARGE_BANKROLL = 10_000, 10_000_000


def roi(result: Backtest) -> str:
    if result.no_bets:
        return "no bets"
    verdict = result.summary.verdict
    return f"{result.summary.totals.roi:+.1%} ({verdict.roi_low:+.1%} to {verdict.roi_high:+.1%})"


def row(strategy: str, pool: str, ordinary: Backtest, options: dict[str, Any]) -> list[str]:
    large = {"bankroll": LARGE_BANKROLL} if strategy == "kelly" else {"stake": LARGE_STAKE}
    rebates = ["", ""]
    if any(load_rules().pools[pool].rebate.values):
        runs = (backtest(strategy, pools=pool, rebate=on, **large, **options) for on in (False, True))
        rebates = [roi(run) for run in runs]
    predicted = "" if ordinary.no_bets else f"{ordinary.pools['predicted'].item():+.1%}"
    totals, verdict = ordinary.summary.totals, ordinary.summary.verdict
    return [
        f"`{strategy}`",
        f"`{pool}`",
        f"{totals.bets:,}",
        predicted,
        roi(ordinary),
        verdict.word,
        *rebates,
    ]


def multi_race_row(strategy: str, pool: str, result: Backtest) -> list[str]:
    unpaid, predicted = (
        result.summary.unpaid,
        "" if result.no_bets else f"{result.pools['predicted'].item():+.0%}",
    )
    missing = f"{unpaid.unrecorded_roi:.0%}" if unpaid and unpaid.unrecorded_bets else ""
    counts = f"{result.summary.workload.tickets:,}", f"{result.summary.totals.bets:,}"
    unwon = str(unpaid.unwon_tickets or "") if unpaid else ""
    return [
        f"`{strategy}`",
        f"`{pool}`",
        *counts,
        predicted,
        roi(result),
        missing,
        unwon,
        result.summary.verdict.word,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model")
    parser.add_argument("--from", dest="start", metavar="DATE")
    parser.add_argument("--strategy", action="append", choices=BUILT_IN)
    parser.add_argument("--multi-race", action="store_true", help="the pools over several races instead")
    options = vars(parser.parse_args())
    multi_race, rules = options.pop("multi_race"), open_races().history.rules
    strategies = options.pop("strategy") or [
        name for name in BUILT_IN if not (multi_race and BUILT_IN[name].only_pools)
    ]

    header = MULTI_RACE_HEADER if multi_race else HEADER
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for strategy in strategies:
        for pool in rules.multi_race if multi_race else rules.pools:
            ordinary = backtest(strategy, pools=pool, **options)
            cells = (
                multi_race_row(strategy, pool, ordinary)
                if multi_race
                else row(strategy, pool, ordinary, options)
            )
            print(f"| {' | '.join(cells)} |", flush=True)
    source, run = ordinary.source, ordinary.run
    print(
        f"\n{source.races:,} {source.label}, {source.first} to {source.last}; "
        f"{run.preoff_races - run.card_races:,} of them had a pre-off board."
    )


if __name__ == "__main__":
    main()
