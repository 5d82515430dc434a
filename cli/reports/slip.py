"""Printing tickets as a betting slip lists them: race, pool, selection and stake."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gayau.api.results import POOLS, RACE_KEY, Rules, local_name
from gayau.cli.reports.figures import percent
from gayau.cli.reports.terminal import console, table, title
from gayau.support.messages import plural

if TYPE_CHECKING:
    from gayau.api.predicting import Prediction
HEADINGS = ["race", "pool", "selection", "stake"]

_MOST_SHOWN = 60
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
        + (passing if tickets["pass_at"].notna().any() else "")
    )
    if not result.fixed:
        console.print(_NO_PRICE_TO_PASS)


def _show_tickets(tickets: pd.DataFrame, result: "Prediction") -> None:
    rules = result.rules
    shown, dated = tickets.head(_MOST_SHOWN), result.source.first != result.source.last
    rows = [
        [*cells(ticket, rules, dated), percent(ticket.expected_return, signed=True), _likely_range(ticket)]
        for ticket in shown.itertuples()
    ]
    optional = {}
    if tickets["pass_at"].notna().any():
        optional["pass below"] = [_pass_price(ticket) for ticket in shown.itertuples()]
    if tickets["journal"].notna().any():
        optional["journal"] = ["-" if pd.isna(number) else str(number) for number in shown["journal"]]
    rows = [[*row, *extra] for row, *extra in zip(rows, *optional.values(), strict=True)]
    console.print(table([*HEADINGS, "return", "likely close", *optional], rows, left=3))
    if len(tickets) > _MOST_SHOWN:
        console.print(f"And {len(tickets) - _MOST_SHOWN:,} more, which --export and --json list.")
    for ticket in shown[shown["refund"] > 0].itertuples():
        race, pool, selection, _ = cells(ticket, rules, dated)
        refund = f"{race} {pool} {selection}: {rules.money(ticket.refund)} is refunded after a scratching."
        console.print(refund, style="yellow")


def cells(ticket: Any, rules: Rules, dated: bool) -> list[str]:
    """Return a ticket's cells under `HEADINGS`."""
    stake, units = rules.money(ticket.stake), ticket.each / rules.unit
    if ticket.combinations > 1:
        whole = math.isclose(units, round(units))
        stake = f"{ticket.combinations} x {rules.money(ticket.each)}" if whole else f"Flexi {stake}"
    race = f"{ticket.venue} {ticket.race_no}".strip()
    if dated:
        race = f"{ticket.date:%Y-%m-%d} {race}"
    return [race, local_name(ticket.pool), ticket.selection, stake]


def with_days(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table with no time in its `date`, for JSON."""
    return frame.assign(date=frame["date"].dt.date)


def _likely_range(ticket: Any) -> str:
    unpriced = math.isnan(ticket.low) or math.isclose(ticket.refund, ticket.stake)
    return "-" if unpriced else "-".join(dict.fromkeys(map(_odds, (ticket.low, ticket.high))))


def _pass_price(ticket: Any) -> str:
    if math.isnan(ticket.pass_at):
        return "-"
    return f"above {_odds(ticket.pass_at)}" if POOLS[ticket.pool].against else _odds(ticket.pass_at)


def _odds(odds: float) -> str:
    return format(odds, ".1f" if odds < 9.95 else ",.0f")
