"""The options of the commands that run a strategy, declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gayau.cli import options

Callback = Callable[..., None]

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
Stake = Annotated[float | None, typer.Option("--stake", metavar="MONEY", help="The stake. [default: 100]")]
Bankroll = Annotated[
    float | None,
    typer.Option(
        "--bankroll", metavar="MONEY", help="The money to start with. [default: no limit; kelly: 100000]"
    ),
]
Rebate = Annotated[bool, typer.Option("--rebate", help="Apply the tote's rebates on large losing tickets.")]
Flexi = Annotated[
    bool, typer.Option("--flexi", help="Spread a ticket's total over its combinations, at under a unit each.")
]
Commission = Annotated[
    float | None,
    typer.Option(metavar="FRACTION", help="An exchange's charge on net winnings. [default: the circuit's]"),
]
Blend = Annotated[bool, typer.Option("--blend", help="Blend your forecasts or model with ensemble.")]
Rules = Annotated[
    str | None,
    typer.Option(
        "--rules", metavar="NAME|FILE.toml", help="Other rules for this run. [default: the store's]"
    ),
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
        help="Break results down by season, month, odds, pool, or any column known before the off, such as "
        "draw, going or trainer. Repeatable.",
    ),
]


def _choices(
    settings: options.Set = None,
    model: options.ModelName = None,
    forecasts: options.ForecastsFile = None,
    blend: Blend = False,
    odds: options.Odds = None,
    at: options.At = None,
    start: options.From = None,
    end: options.To = None,
    venues: options.Venues = None,
    where: options.Where = None,
    pools: Pools = None,
    stake: Stake = None,
    bankroll: Bankroll = None,
    rebate: Rebate = False,
    flexi: Flexi = False,
    commission: Commission = None,
    rules: Rules = None,
) -> None:
    """Only its signature is used."""


def runs_a_strategy(*left_out: str) -> Callable[[Callback], Callback]:
    """Give a command the shared options in place of its `**choices`, which the API takes as they are."""
    shared = [each for each in inspect.signature(_choices).parameters.values() if each.name not in left_out]

    def decorate(command: Callback) -> Callback:
        @functools.wraps(command)
        def run(settings: list[str] | None, **given: Any) -> None:
            if odds := given.get("odds"):
                given["odds"] = odds.value
            command(settings=options.pairs(settings), **given)

        *own, _ = inspect.signature(command).parameters.values()
        after = next(at for at, each in enumerate(own) if each.name == "strategy") + 1
        merged = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own[:after], *shared, *own[after:])]
        run.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in merged}
        return run

    return decorate
