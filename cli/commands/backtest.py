"""`gayau backtest`"""

from gayau.cli import options, staking_options


def backtest(
    strategy: staking_options.StrategyName,
    model: options.ModelName = None,
    forecasts: options.ForecastsFile = None,
    start: options.From = None,
    end: options.To = None,
    pools: staking_options.Pools = None,
    stake: staking_options.Stake = None,
    bankroll: staking_options.Bankroll = None,
    odds: options.Odds = options.BoardChoice.preoff,
    settings: options.Set = None,
    rebate: staking_options.Rebate = False,
    rules: staking_options.Rules = None,
    late_money: staking_options.LateMoney = 0.02,
    by: staking_options.By = None,
    export: staking_options.LedgerFile = None,
    html: options.Html = None,
    json: options.Json = False,
) -> None:
    """Replay a strategy against the tote, and judge the result.

    \b
    Example:
      gayau backtest --strategy ev --set threshold=0.1 --by odds --html ev.html
    """
    from gayau import api
    from gayau.cli.reports import backtest as report
    from gayau.cli.reports.files import Files

    files = Files(export, html, reading=[forecasts])
    result = api.backtest(
        strategy,
        model=model,
        forecasts=forecasts,
        start=start,
        end=end,
        pools=pools,
        stake=stake,
        bankroll=bankroll,
        odds=odds.value,
        settings=options.pairs(settings),
        rebate=rebate,
        rules=rules,
        late_money=late_money,
        by=by,
    )
    files.write(result, result.export())
    (report.show_json if json else report.show)(result)
