"""`gayau predict`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gayau.cli import options, run_options


@run_options.runs_a_strategy("start", "end", "forecasts", "odds")
def predict(
    card: Annotated[
        str, typer.Argument(metavar="CARD", help="A race card's file, or a date whose card to fetch.")
    ],
    odds_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Current Win odds: race, number, odds.")
    ] = None,
    strategy: run_options.StrategyName = "ev",
    races: Annotated[
        list[int] | None, typer.Option("--race", metavar="N", help="Only this race. Repeatable.")
    ] = None,
    mapping: options.Map = None,
    date_order: options.DateOrder = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Redraw whenever the odds file is saved, until Ctrl-C.")
    ] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the runners and stakes, as CSV or Parquet.")
    ] = None,
    json: options.Json = False,
    **choices: Any,
) -> None:
    """Probabilities, fair odds and stakes for races not yet run.

    A race without odds gets the form model's probabilities and no bets.

    \b
    Example:
      gayau predict card.json --odds-file odds.csv --strategy kelly
    """
    if watch and (json or not odds_file):
        raise typer.BadParameter("It needs --odds-file, and cannot go with --json.", param_hint="--watch")
    from gayau.api.predicting.race_day import RaceDay
    from gayau.cli.reports import predict as report
    from gayau.cli.reports.files import Files

    files = Files(export, reading=[card, odds_file])
    day = RaceDay.open(
        card,
        strategy=strategy,
        races=races or (),
        mapping=options.pairs(mapping, "--map"),
        date_order=date_order,
        **choices,
    )
    if watch and odds_file:
        report.follow(day.watch(odds_file), odds_file, files)
        return
    result = day.predict(odds_file)
    files.write(result, result.runners)
    (report.show_json if json else report.show)(result)
