"""Options of the commands that run a strategy."""

from pathlib import Path
from typing import Annotated

import typer

StrategyName = Annotated[
    str,
    typer.Option(
        "--strategy", metavar="NAME|FILE.py", help="top-pick, ev, profit-loss, kelly, or a file of your own."
    ),
]
Pools = Annotated[
    list[str] | None,
    typer.Option("--pool", metavar="POOL", help="A pool to bet in. Repeatable. [default: win]"),
]
Stake = Annotated[float | None, typer.Option("--stake", metavar="DOLLARS", help="The stake. [default: 100]")]
Bankroll = Annotated[
    float | None,
    typer.Option(
        "--bankroll", metavar="DOLLARS", help="The money to start with. [default: no limit; kelly: 100000]"
    ),
]
Rebate = Annotated[bool, typer.Option("--rebate", help="Apply the tote's rebates on large losing tickets.")]
Rules = Annotated[
    Path | None,
    typer.Option("--rules", metavar="FILE.toml", help="Another tote's rules. [default: Hong Kong's]"),
]
LateMoney = Annotated[
    float,
    typer.Option(
        "--late-money",
        metavar="FRACTION",
        help="The cut that a profit must survive in the returns of bets chosen on final odds.",
    ),
]
By = Annotated[
    list[str] | None,
    typer.Option(
        "--by",
        metavar="WHAT",
        help="Break results down by season, month, venue, class, distance, odds, pool, jockey or trainer. "
        "Repeatable.",
    ),
]
LedgerFile = Annotated[
    Path | None, typer.Option("--export", metavar="FILE", help="Write the ledger, as CSV or Parquet.")
]
