"""`gayau audit`"""

from typing import Annotated

import typer

from gayau.cli import options, staking_options


def audit(
    strategy: staking_options.StrategyName = "ev",
    model: options.ModelName = None,
    forecasts: options.ForecastsFile = None,
    odds: options.Odds = options.BoardChoice.preoff,
    pools: staking_options.Pools = None,
    stake: staking_options.Stake = None,
    bankroll: staking_options.Bankroll = None,
    settings: options.Set = None,
    columns: options.Columns = None,
    features: options.FeaturesFile = None,
    cuts: Annotated[int, typer.Option(metavar="N", help="How many cut points to try.")] = 4,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Look for look-ahead in features, forecasts and bets.

    The future is replaced by nonsense at several cut points, and nothing before them may move. With
    --column or --features, only those are audited. Exits 1 if anything is found.

    \b
    Example:
      gayau audit --strategy my_idea.py
    """
    from gayau import api
    from gayau.cli.reports import audit as report

    result = api.audit(
        strategy,
        model=model,
        forecasts=forecasts,
        odds=odds.value,
        pools=pools,
        stake=stake,
        bankroll=bankroll,
        settings=options.pairs(settings),
        columns=columns or (),
        features=features,
        cuts=cuts,
        jobs=jobs,
    )
    (report.show_json if json else report.show)(result)
    raise typer.Exit(0 if result.clean else 1)
