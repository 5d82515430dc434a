"""A backtest on one screen, ending with its verdict."""

import math
from collections.abc import Iterator

import pandas as pd
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gayau.api.backtesting import Backtest
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.answers import Answer, answers
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.sketch import Sketch
from gayau.cli.reports.terminal import (
    basis,
    console,
    describe,
    labelled,
    print_json,
    show_blocks,
    table,
    title,
    warn,
)
from gayau.support.words import counted

_FEW_SEASONS = 8
_SEASON_WIDTH = 40


def show(result: Backtest) -> None:
    title(heading(result))
    describe(result.source)
    console.print(*setup(result), sep="\n")
    show_blocks([*_blocks(result), labelled((each.note for each in asked(result)), style="bold")])
    warn(result.warnings)
    console.print(parts.verdict(result.summary.verdict.word, sentence(result)))


def show_json(result: Backtest) -> None:
    print_json(result.figures())


def heading(result: Backtest) -> str:
    return f"Backtest of {result.run.strategy} on {result.source.label}"


def setup(result: Backtest) -> list[str]:
    """What was run, and on which odds."""
    run = result.run
    fit = f" ({parts.listed(run.fit)})" if run.fit else ""
    choices = [f"Model: {run.model}{fit}", f"{'Pools' if run.pools[1:] else 'Pool'}: {', '.join(run.pools)}"]
    if run.bankroll:
        choices.append(f"Bankroll: {Money(result.source.currency)(run.bankroll)}")
    choices += parts.charges(run.flexi, run.commission)
    if run.rules:
        choices.append(f"Rules: {run.rules}")
    if settings := {key: value for key, value in run.settings.items() if parts.is_set(value)}:
        choices.append(f"Settings: {parts.listed(settings)}")
    return [*basis(run, result.source), ". ".join(choices) + "."]


def asked(result: Backtest) -> list[Answer]:
    if result.no_bets:
        return [Answer("What to try?", "No bets.", "yellow", " ".join(_to_try(result)))]
    money = Money(result.source.currency)
    return list(answers(result.summary, money, result.run.bankroll, result.ruin, result.tried))


def sentence(result: Backtest) -> str:
    return f"No bets. {result.no_bets}" if result.no_bets else result.summary.verdict.sentence


def totals(result: Backtest) -> Table:
    ours = ("strategy", result.summary.totals, result.summary.verdict)
    return parts.compared([ours, ("favourite", result.favourite.totals, None)], Money(result.source.currency))


def pools(result: Backtest) -> Table:
    money = Money(result.source.currency)
    rows = [
        [
            row.pool,
            count(row.bets),
            money(round(row.staked)),
            parts.gain(round(row.profit), money),
            percent(row.predicted, signed=True),
            percent(row.worth, signed=True),
            parts.roi(row.realised),
        ]
        for row in result.pools.itertuples()
    ]
    return table(["pool", "bets", "staked", "profit", "predicted", "worth", "realised"], rows)


def pools_note(result: Backtest) -> str:
    return (
        "Predicted is the ROI forecast when betting; worth, the same given the final odds; "
        f"realised, what they made.{_before(result)}"
    )


def notes(result: Backtest) -> Iterator[tuple[str, str]]:
    """What else bears on the verdict, each under a label."""
    favourite, pool = result.favourite, next(result.pools.itertuples())
    ours, theirs = f"Won {percent(result.accuracy)}", percent(favourite.accuracy)
    # The two are equal where the data says only who won.
    if favourite.top3 > favourite.accuracy:
        ours, theirs = f"{ours}, top three {percent(result.top3)}", f"{theirs}, {percent(favourite.top3)}"
    yield "Top pick", f"{ours}; the favourite {theirs}."
    if len(result.pools) == 1 and pool.bets:
        predicted, worth, realised = (
            percent(roi, True) for roi in (pool.predicted, pool.worth, pool.realised)
        )
        at_the_close = "" if math.isnan(pool.worth) else f" worth {worth} at the final odds;"
        yield "Predicted", f"ROI {predicted};{at_the_close} realised {realised}.{_before(result)}"
    if closed := [
        f"{row.pool} in {counted(row.closed, 'race')}" for row in result.pools.itertuples() if row.closed
    ]:
        yield "Closed", f"No dividends for {', '.join(closed)}, so no bets there."
    if result.no_bets:
        return
    if result.at_listed_odds:
        yield (
            "Settled",
            f"{counted(result.at_listed_odds, 'bet')} at the listed odds, which underpay: no dividend.",
        )
    if result.skipped:
        yield "Not bet", "; ".join(f"{count(bets)} {why}" for why, bets in result.skipped.items()) + "."
    yield from parts.summary_notes(result.summary, result.run.rebate, Money(result.source.currency))
    yield from parts.tries(result.run_id, result.tried)


def _before(result: Backtest) -> str:
    return " These leave out rebates." * result.run.rebate


def _to_try(result: Backtest) -> Iterator[str]:
    run, settings = result.run, result.run.settings
    if (result.pools["closed"] == result.source.races).all():
        yield "Import this pool's dividends, or choose another with --pool. 'gayau data info' lists them."
        return
    if result.skipped:
        yield "Change --pool, --stake or --bankroll, whichever the verdict points to."
        return
    if run.model == "market":
        yield "The market sees no edge in its own odds: leave out --model market, or use --strategy top-pick."
        return
    if isinstance(threshold := settings.get("threshold"), int | float) and threshold > 0:
        yield "Ask for less with --set threshold=0."
    if settings.get("min_odds", 1) != 1 or parts.is_set(settings.get("max_odds")):
        yield "Widen min_odds and max_odds."
    if run.bankroll:
        yield "A larger --bankroll makes smaller edges worth the least stake."
    if run.card_races:
        yield "Races without a board have no odds to see; --odds any shows them the final ones, in hindsight."
    yield f"Try {'fewer conditions, ' * bool(run.where)}more races or another --pool."
    yield "'gayau evaluate' says whether the forecasts add anything to the market."


def _blocks(result: Backtest) -> list[RenderableType]:
    if result.no_bets:
        return [totals(result), labelled(notes(result))]
    blocks: list[RenderableType] = [totals(result)]
    money, curve, bankroll = Money(result.source.currency), result.summary.curve, result.run.bankroll
    if len(curve) > 1:
        name = "bankroll" if bankroll else "running profit"
        blocks.append(Sketch(name, *parts.running(curve, result.source, bankroll), money))
    wanted = {groups.columns[0]: groups for groups in result.breakdowns.values()}
    if "season" not in wanted and len(result.seasons) > _FEW_SEASONS:
        blocks.append(_seasons(result.seasons, money))
    elif len(result.seasons) > 1:
        wanted = {"season": result.seasons} | wanted
    blocks += parts.breakdowns(wanted.values(), money)
    if len(result.pools) > 1:
        blocks.append(Group(pools(result), Text(pools_note(result), "dim")))
    return [*blocks, labelled(notes(result))]


def _seasons(seasons: pd.DataFrame, money: Money) -> Table:
    """Many seasons stand side by side, with fewer figures."""
    rows = [
        (row.season, count(row.bets), parts.gain(round(row.profit), money), parts.roi(row.roi))
        for row in seasons.itertuples()
    ]
    depth = math.ceil(len(rows) / min(max(console.width // _SEASON_WIDTH, 1), 3))
    headings = ["season", "bets", "profit", "ROI"]
    abreast = Table.grid(padding=(0, 4))
    abreast.add_row(*(table(headings, rows[at : at + depth]) for at in range(0, len(rows), depth)))
    return abreast
