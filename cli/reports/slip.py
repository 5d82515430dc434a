"""Printing tickets as a betting slip lists them: race, pool, selection and stake."""

import math
import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.cells import cell_len
from rich.text import Text

from gayau.api.results import POOLS, RACE_KEY, Rules, local_name
from gayau.cli.reports.figures import percent
from gayau.cli.reports.terminal import console, title
from gayau.support.messages import plural

if TYPE_CHECKING:
    from gayau.api.predicting import Prediction
HEADINGS = ["race", "pool", "selection", "stake"]

_MOST_SHOWN = 150
"""Enough for a meeting at which every race has as many tickets as a person can place."""
_INDENT = _GAP = "  "
_ROOMY = 44
"""The characters that hold nearly any selection, once it is shortened."""
_NO_PRICE_TO_PASS = (
    "There is no price below which to pass: these chances move with the odds, so a runner that shortens "
    "is that much more likely to win, and the bet is worth about the same."
)


def show_advice(result: "Prediction") -> None:
    if result.no_bets:
        console.print(f"No bets. {result.no_bets}")
        return
    tickets = result.tickets.merge(result.races[[*RACE_KEY, "off"]], how="left", on=RACE_KEY)
    headings = np.select(
        [tickets["off"], tickets["addition"]], ["Too late to place", "To place in addition"], "To place"
    )
    for (heading, frozen), group in tickets.groupby([headings, "frozen"], sort=False):
        total = f"{plural(len(group), 'ticket')}, {result.rules.money(group['stake'].sum())} in all"
        title(f"{heading}: {total}{' (final)' if frozen else ''}")
        _show_tickets(group, result)
    passing = " Below its 'pass below' odds a bet loses money, by your chances."
    console.print(
        "A price closes within its likely range four times in five."
        + (passing if result.bets["pass_at"].notna().any() else "")
    )
    if not result.fixed:
        console.print(_NO_PRICE_TO_PASS)


def _show_tickets(tickets: pd.DataFrame, result: "Prediction") -> None:
    rules, dated = result.rules, result.source.first != result.source.last
    shown = list(tickets.head(_MOST_SHOWN).itertuples())
    figures = {
        "pass below": [_pass_prices(ticket, result.bets) for ticket in shown],
        "journal": ["-" if pd.isna(ticket.journal) else str(ticket.journal) for ticket in shown],
        "return": [percent(ticket.expected_return, signed=True) for ticket in shown],
        "likely close": list(map(_likely_range, shown)),
    }
    rows = [cells(ticket, rules, dated) for ticket in shown]
    console.print(listing(rows, figures))
    if len(tickets) > _MOST_SHOWN:
        console.print(f"And {len(tickets) - _MOST_SHOWN:,} more, which --json lists.")
    for ticket, (*named, _) in zip(shown, rows, strict=True):
        if ticket.refund > 0:
            refund = f"{' '.join(named)}: {rules.money(ticket.refund)} is refunded after a scratching."
            console.print(refund, style="yellow")


def listing(rows: list[list[str]], figures: dict[str, list[str]], always: bool = False) -> Text:
    """Return a line for each ticket's `cells`, under its race and pool.

    The `figures` are further columns, the most important first. Unless they are wanted `always`, those that
    would leave a selection too little of the screen are left out.
    """
    races, pools, selections, stakes = zip(*rows, strict=True)
    columns = [["stake", *stakes]]
    room = console.width - len(_INDENT + _GAP) - max(map(cell_len, columns[0]))
    for heading, values in figures.items():
        needed = len(_GAP) + max(map(cell_len, [heading, *values]))
        if set(values) != {"-"} and (always or room - needed >= min(max(map(len, selections)), _ROOMY)):
            columns.append([heading, *values])
            room -= needed
    header, *tails = map(_GAP.join, zip(*map(_right_aligned, columns), strict=True))
    # A short stake leaves its own selection more room.
    fitted = [
        _fit(each, room + len(tail) - len(tail.lstrip()))
        for each, tail in zip(selections, tails, strict=True)
    ]
    width = min(max(len(line) for lines in fitted for line in lines), room) + len(_GAP)

    groups: dict[str, list[str]] = {}
    for race, pool, (*first, last), tail in zip(races, pools, fitted, tails, strict=True):
        padding = width + len(tail) - len(tail.lstrip()) - len(last)
        line = last + " " * max(padding, 1) + tail.lstrip()
        groups.setdefault(f"{race}{_GAP}{pool}", []).extend([*first, line])
    text = Text().append(_INDENT + " " * width + header, "dim")
    for heading, lines in groups.items():
        text.append(f"\n{heading}", "bold").append("".join(f"\n{_INDENT}{line}" for line in lines))
    return text


def _fit(selection: str, width: int) -> list[str]:
    """Return a selection's lines. One that is too long is first shortened, in ways that still read back."""
    tight = selection.replace(", ", ",")
    for text in (selection, tight, re.sub(r"\bbankers? ", "", tight).replace(" > ", ">")):
        if len(text) <= width:
            return [text]
    lines = [""]
    for place in re.split(r"(?= > | with |/)", tight):
        # A list of runners is broken only if it fills a line by itself.
        if lines[-1] and len(lines[-1] + place) > width:
            lines.append(_INDENT[1:])
        for part in re.split(r"(?<=,)", place):
            if len(lines[-1] + part) > width and lines[-1].strip():
                lines.append(_INDENT)
            lines[-1] += part
    return lines


def _right_aligned(column: list[str]) -> list[str]:
    width = max(map(cell_len, column))
    return [" " * (width - cell_len(cell)) + cell for cell in column]


def cells(ticket: Any, rules: Rules, dated: bool) -> list[str]:
    """Return a ticket's cells under `HEADINGS`."""
    stake, units = rules.money(ticket.stake), ticket.each / rules.unit
    if ticket.combinations > 1:
        whole = math.isclose(units, round(units)) or not rules.flexi
        stake = f"{ticket.combinations} x {rules.money(ticket.each)}" if whole else f"Flexi {stake}"
    race = f"{ticket.venue or 'Race'} {ticket.race_no}"
    if dated:
        race = f"{ticket.date:%Y-%m-%d} {race}"
    legs = f", races {ticket.legs}" if pd.notna(ticket.legs) else ""
    return [race, local_name(ticket.pool, rules) + legs, ticket.selection, stake]


def with_days(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table with no time in its `date`, for JSON."""
    return frame.assign(date=frame["date"].dt.date)


def _likely_range(ticket: Any) -> str:
    unpriced = math.isnan(ticket.low) or math.isclose(ticket.refund, ticket.stake)
    return "-" if unpriced else "-".join(dict.fromkeys(map(_odds, (ticket.low, ticket.high))))


def _pass_prices(ticket: Any, bets: pd.DataFrame) -> str:
    """Return the odds at which a ticket breaks even, or those of each runner on a ticket of several."""
    shape, prices = POOLS.get(ticket.pool), [ticket.pass_at]
    if shape and shape.picks == 1 and ticket.combinations > 1:
        prices = bets["pass_at"][bets["ticket"] == ticket.ticket].tolist()
    if any(map(math.isnan, prices)):
        return "-"
    return ("above " if shape and shape.against else "") + ", ".join(map(_odds, prices))


def _odds(odds: float) -> str:
    return format(odds, ".1f" if odds < 9.95 else ",.0f")
