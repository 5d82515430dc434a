"""A backtest on one screen, ending with its verdict."""

import math
from collections.abc import Iterator

import pandas as pd
from rich.console import RenderableType
from rich.table import Table

from gayau.api.backtesting import Backtest
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.sketch import Sketch
from gayau.cli.reports.terminal import console, describe, labelled, print_json, table, title, warn
from gayau.support.words import counted

_FEW_SEASONS = 8
_SEASON_WIDTH = 40


def show(result: Backtest) -> None:
    title(heading(result))
    describe(result.source)
    console.print(*setup(result), sep="\n")
    for block in _blocks(result):
        console.line()
        console.print(block)
    console.line()
    warn(result.warnings)
    console.print(parts.verdict(result.summary.verdict.word, sentence(result)))


def show_json(result: Backtest) -> None:
    print_json(result.figures())


def heading(result: Backtest) -> str:
    return f"Backtest of {result.run.strategy} on {result.source.label}"


def setup(result: Backtest) -> list[str]:
    """What was run, and on which board."""
    run, final = result.run, result.source.races - result.run.preoff_races
    choices = [f"{'Pools' if run.pools[1:] else 'Pool'}: {', '.join(run.pools)}"]
    if run.bankroll:
        choices.append(f"Bankroll: {Money(result.source.currency)(run.bankroll)}")
    if run.rules:
        choices.append(f"Rules: {run.rules}")
    if settings := {key: value for key, value in run.settings.items() if parts.is_set(value)}:
        choices.append(f"Settings: {parts.listed(settings)}")
    board = f"pre-off odds in {counted(run.preoff_races, 'race')}, final odds in {count(final)}"
    if not (final and run.preoff_races):
        board = f"{'final' if final else 'pre-off'} odds in every race"
    fit = f" ({parts.listed(run.fit)})" if run.fit else ""
    return [f"Model: {run.model}{fit}. Board: {board}.", ". ".join(choices) + "."]


def sentence(result: Backtest) -> str:
    return f"No bets. {result.no_bets}" if result.no_bets else result.summary.verdict.sentence


def totals(result: Backtest) -> Table:
    ours = ("strategy", result.summary.totals, result.summary.verdict)
    return parts.compared([ours, ("favourite", result.favourite.totals, None)], Money(result.source.currency))


def pools(result: Backtest) -> Table:
    rows = [
        [
            row.pool,
            count(row.closed),
            count(row.bets),
            Money(result.source.currency)(round(row.staked)),
            percent(row.predicted, signed=True),
            parts.roi(row.realised),
        ]
        for row in result.pools.itertuples()
    ]
    return table(["pool", "races closed", "bets", "staked", "predicted ROI", "realised ROI"], rows)


def notes(result: Backtest) -> Iterator[tuple[str, str]]:
    """What else bears on the verdict, each under a label."""
    favourite = result.favourite
    ours = f"Accuracy {percent(result.accuracy)}, top-3 {percent(result.top3)}"
    yield "Top pick", f"{ours}; the favourite's {percent(favourite.accuracy)}, {percent(favourite.top3)}."
    if len(result.pools) == 1:
        yield from _only_pool(result)
    if result.no_bets:
        return
    if result.at_listed_odds:
        bets = counted(result.at_listed_odds, "bet")
        yield "Settled", f"{bets} at the listed odds, which underpay, for want of dividends."
    if result.skipped:
        yield "Not bet", "; ".join(f"{count(bets)} {why}" for why, bets in result.skipped.items()) + "."
    yield from parts.summary_notes(
        result.summary, result.run.rebate, result.ruin, Money(result.source.currency)
    )
    yield from parts.tries(result.run_id, result.tried)


def _only_pool(result: Backtest) -> Iterator[tuple[str, str]]:
    pool = next(result.pools.itertuples())
    if pool.bets:
        predicted, realised = percent(pool.predicted, signed=True), percent(pool.realised, signed=True)
        before = " before rebates" if result.run.rebate else ""
        yield "Predicted", f"An ROI of {predicted} by the forecasts; they made {realised}{before}."
    if pool.closed:
        yield (
            "Closed",
            f"No dividends for {pool.pool} in {counted(pool.closed, 'race')}, so no bets there.",
        )


def _blocks(result: Backtest) -> list[RenderableType]:
    blocks: list[RenderableType] = [totals(result)]
    money = Money(result.source.currency)
    if len(result.summary.curve) > 1:
        name = "bankroll" if result.run.bankroll else "running profit"
        blocks.append(
            Sketch(name, *parts.running(result.summary.curve, result.source, result.run.bankroll), money)
        )
    if not result.no_bets:
        asked = {groups.columns[0]: groups for groups in result.breakdowns.values()}
        if "season" not in asked:
            blocks.append(_seasons(result.seasons, money))
        blocks += (parts.breakdown(groups, money) for groups in asked.values())
    if len(result.pools) > 1:
        blocks.append(pools(result))
    return [*blocks, labelled(notes(result))]


def _seasons(seasons: pd.DataFrame, money: Money) -> Table:
    """Many seasons stand side by side, with fewer figures."""
    if len(seasons) <= _FEW_SEASONS:
        return parts.breakdown(seasons, money)
    rows = [
        (row.season, count(row.bets), parts.gain(round(row.profit), money), parts.roi(row.roi))
        for row in seasons.itertuples()
    ]
    depth = math.ceil(len(rows) / min(max(console.width // _SEASON_WIDTH, 1), 3))
    headings = ["season", "bets", "profit", "ROI"]
    abreast = Table.grid(padding=(0, 4))
    abreast.add_row(*(table(headings, rows[at : at + depth]) for at in range(0, len(rows), depth)))
    return abreast
