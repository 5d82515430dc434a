"""`gayau predict`"""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports


def predict(
    card: Annotated[
        str, typer.Argument(metavar="CARD", help="A race card's file, or a date whose card to fetch.")
    ],
    odds_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Current odds in any pool, typed or pasted.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Follow the circuit's live odds, race by race, and record them.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Redraw whenever the odds file is saved, until Ctrl-C.")
    ] = False,
    journal: Annotated[
        bool, typer.Option("--journal", help="Record the advised tickets in the journal.")
    ] = False,
    races: Annotated[
        list[str] | None, typer.Option("--race", metavar="N", help="Only this race. Repeatable.")
    ] = None,
    form: Annotated[
        bool, typer.Option("--form", help="Show each runner's last runs, rating and age.")
    ] = False,
    strategy: options.StrategyName = "ev",
    settings: options.Set = None,
    model: options.ModelName = None,
    forecasts: options.ForecastsFile = None,
    blend: options.Blend = False,
    odds: options.Odds = None,
    at: options.At = None,
    venues: options.Venues = None,
    where: options.Where = None,
    pools: options.Pools = None,
    stake: options.Stake = None,
    bankroll: options.Bankroll = None,
    rebate: options.Rebate = False,
    tickets: options.Tickets = None,
    flexi: options.Flexi = False,
    commission: options.Commission = None,
    rules: options.Rules = None,
    mapping: options.Map = None,
    date_order: options.DateOrder = None,
    legs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="POOL=4/5", help="The legs of a pool over several races, if not the usual. Repeatable."
        ),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the runners and stakes, as CSV or Parquet.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Probabilities and tickets for races not yet run, as the backtest would have bet them.

    It advises from the card alone, and better as odds arrive.

    \b
    Examples:
      gayau predict card.json --odds-file odds.txt --strategy kelly
      gayau predict 2026-07-15 --live --journal
    """
    keywords = options.api_keywords(locals(), "odds_file", "live", "watch", "form", "card")
    if watch and (json or not odds_file):
        raise typer.BadParameter("It needs --odds-file, and cannot go with --json.", param_hint="--watch")
    if live and (odds_file or mapping or date_order is not None):
        raise typer.BadParameter(
            "The feed gives the card and the odds, so name no file.", param_hint="--live"
        )
    if live and legs:
        raise typer.BadParameter("The feed states the legs.", param_hint="--legs")
    files = reports.Files(export, reading=[card, odds_file, forecasts])
    rewrite = partial(files.write, None, quietly=True)
    if live:
        with closing(api.predict_live(card, **keywords)) as night:
            if not json:
                reports.predict.follow(night, "Ctrl-C stops.", rewrite, form)
                return
            result = next(night)
        if isinstance(result, api.GayauError):
            raise result
    else:
        day = api.RaceDay.open(card, **keywords)
        if watch and odds_file:
            hint = f"Save {odds_file} to redraw; Ctrl-C stops."
            reports.predict.follow(day.watch(odds_file), hint, rewrite, form)
            return
        result = day.predict(odds_file)
    files.write(result, result.runners)
    if json:
        reports.show(reports.predict.figures(result))
    else:
        reports.predict.show(result, form)
