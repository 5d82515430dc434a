"""The journal on one screen: as a backtest is reported, and then its two questions."""

import math
from collections.abc import Iterator

import pandas as pd
from rich.console import RenderableType
from rich.table import Table

from gayau.cli.reports import answers as questions
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.answers import Answer
from gayau.cli.reports.figures import Money, percent
from gayau.cli.reports.race_day import slip
from gayau.cli.reports.sketch import Sketch
from gayau.cli.reports.terminal import console, describe, labelled, print_json, table, title, warn
from gayau.raceday.journal.questions import Expected, Moves
from gayau.raceday.journal.report import JournalReport
from gayau.research.races import open_store
from gayau.support.words import counted

EMPTY = "The journal is empty. 'gayau predict --journal' and 'gayau journal add' write in it."

_MOST_OPEN_SHOWN = 30
_FEW_RACES = 200


def show(result: JournalReport, listed: bool) -> None:
    title(heading(result))
    summary, tickets = result.summary, result.tickets
    if result.source:
        describe(result.source)
        money = Money(result.rules.currency)
        blocks: list[RenderableType] = [totals(result)]
        if len(summary.curve) > 1:
            blocks.append(Sketch("running profit", *parts.running(summary.curve, result.source, None), money))
        for block in [*blocks, *parts.breakdowns(result.breakdowns.values(), money), labelled(notes(result))]:
            console.line()
            console.print(block)
    shown = tickets if listed else tickets[tickets["returned"].isna()].tail(_MOST_OPEN_SHOWN)
    if len(shown):
        console.line()
        console.print(ticket_table(shown, result))
    console.line()
    console.print(*standing(result), sep="\n")
    warn(result.warnings)
    if result.source:
        console.print(labelled([*(each.note for each in asked(result)), *answers(result)], style="bold"), "")
        console.print(parts.verdict(summary.verdict.word, summary.verdict.sentence))


def show_json(result: JournalReport) -> None:
    print_json(result.figures() | {"tickets": slip.records(result.tickets)})


def show_changed(how: str, tickets: pd.DataFrame, json: bool) -> None:
    if json:
        print_json({how: slip.records(tickets)})
        return
    rules = open_store().rules()
    for ticket in tickets.itertuples():
        console.print(
            f"{how.title()} ticket {ticket.ticket}: {', '.join(slip.cells(ticket, rules, dated=True))}."
        )


def heading(result: JournalReport) -> str:
    return "Journal of bets on SIMULATED races" if result.source and result.source.simulated else "Journal"


def standing(result: JournalReport) -> list[str]:
    if result.bets.empty:
        others = f"No bets in this period. The journal has {counted(result.outside, 'ticket')} on other days."
        return [others if result.outside else EMPTY]
    waiting = result.open
    if waiting.empty:
        return ["Every bet is settled."]
    staked = result.rules.money(waiting["stake"].sum())
    return [f"Open: {counted(len(waiting), 'bet')}, {staked} in all, until their dividends are stored."]


def totals(result: JournalReport) -> Table:
    summaries = {"journal": result.summary, "in time": result.in_time}
    rows = [(name, each.totals, each.verdict) for name, each in summaries.items() if each]
    return parts.compared(rows, Money(result.rules.currency))


def notes(result: JournalReport) -> list[tuple[str, str]]:
    return parts.summary_notes(
        result.summary, bool(result.summary.totals.rebates), Money(result.rules.currency)
    )


def asked(result: JournalReport) -> list[Answer]:
    """What is asked of a backtest, except whether bets that were placed could have been."""
    usual = questions.answers(
        result.in_time or result.summary, Money(result.rules.currency), None, None, None
    )
    return [each for each in usual if each.question != questions.PLACEABLE]


def answers(result: JournalReport) -> Iterator[tuple[str, str]]:
    for each in result.expected:
        yield "As expected?", _expected(each)
    yield "Prices?", _moves(result.moves)


def ticket_table(tickets: pd.DataFrame, result: JournalReport) -> Table:
    rows = (
        [
            f"{ticket.ticket} (late)" if ticket.hindsight else str(ticket.ticket),
            *slip.cells(ticket, result.rules, dated=True),
            "open" if math.isnan(ticket.returned) else result.rules.money(ticket.returned),
        ]
        for ticket in tickets.itertuples()
    )
    return table(["ticket", *slip.HEADINGS, "returned"], rows, left=4)


def _expected(each: Expected) -> str:
    whose = f"{each.strategy}'s" if each.strategy else "Your own"
    made = f"{whose} {counted(each.bets, 'bet')} made {percent(each.roi, signed=True)}"
    if each.word == "unknown":
        return f"No backtest to compare with. {made}. {each.why_unknown}"
    answer = {"within": "Yes", "below": "No, worse", "above": "No, better"}[each.word]
    few = " So few races can show little." * (each.races < _FEW_RACES and each.word == "within")
    return (
        f"{answer}. {made}. Its backtest made {percent(each.backtest_roi, signed=True)}, and 19 times in 20 "
        f"makes {parts.interval(each.low, each.high)} in {counted(each.races, 'race')}.{few}"
    )


def _moves(moves: Moves | None) -> str:
    if moves is None:
        return "Not known: no settled bet has a price from when it was made. Give 'journal add' its --odds."
    answer = {"for": "For these bets", "against": "Against these bets", "neither": "No clear move"}[
        moves.word
    ]
    span = "" if math.isnan(moves.low) else f" ({parts.interval(moves.low, moves.high)})"
    said = (
        f"{answer}. {moves.shortened:.0%} of {counted(moves.bets, 'bet')} shortened by the close, and their "
        f"prices moved {percent(moves.change, signed=True)} on average{span}."
    )
    if math.isnan(moves.against_expected):
        return said
    return f"{said} They closed {percent(moves.against_expected, signed=True)} from what the advice expected."
