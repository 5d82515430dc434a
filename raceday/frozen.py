"""Frozen tickets, which are taken as placed. They stand, and any further bets are additions to them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.engine import settle
from gayau.backtest.pools.combinations import numbers_in
from gayau.backtest.tote import Tote
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.store.journal import PRICES, Ticket, as_bets
from gayau.raceday.meeting import Meeting

OFF = "The race is off"

_BET = ["race", "pool", "combination"]


def among(tickets: list[Ticket], now: datetime, race: Any, history: History) -> list[Ticket]:
    """Those of a race's tickets that are taken to have been placed. `race` is its row in a prediction.

    A ticket is frozen once its off time has come, even if the race is then put back. It is also frozen once
    its cut-off has come, unless there is final advice on the same runners and off time to replace it.
    """
    starters = horses_in(history, race.Index, withdrawn=False).keys() if tickets else ()

    def is_frozen(ticket: Ticket) -> bool:
        if ticket.frozen or (ticket.off_time or datetime.max) <= now:
            return True
        same_time = ticket.off_time == race.off_time or pd.isna(race.off_time)
        as_informed = race.advised and race.priced >= ticket.on_board
        gives_way = as_informed and same_time and ticket.horses.keys() == starters
        return (ticket.cut_off or datetime.max) <= now and not gives_way

    return list(filter(is_frozen, tickets))


def obstacle(held: list[Ticket], race: Any) -> str | None:
    """Why nothing may be added to a race's frozen tickets."""
    if held and race.off:
        return OFF
    # A file of odds that is saved after the cut-off no longer has the board that was bet on.
    return "Its odds are no longer known" if any(each.on_board > race.priced for each in held) else None


def bets(tote: Tote, held: Mapping[int, list[Ticket]]) -> pd.DataFrame:
    """The frozen tickets of each race as bets on a slip, at the prices they were advised at.

    Each has a `refund`, which is its stake if it names a runner that has since been scratched.
    """
    listed = [(race, ticket) for race, tickets in held.items() for ticket in tickets]
    if not listed:
        return pd.DataFrame(columns=[*_BET, "stake", "refund"])
    placed = as_bets(replace(ticket, number=number) for number, (_, ticket) in enumerate(listed))
    placed["race"] = [listed[number][0] for number in placed["ticket"]]
    placed["addition"] = [listed[number][1].addition for number in placed["ticket"]]
    ledger = settle(tote, placed[[*_BET, "ticket", "stake"]])
    out = [not _stands(tote, *bet) for bet in ledger[_BET].itertuples(index=False)]
    return ledger.assign(
        **placed[[*PRICES, "selection", "addition"]], frozen=True, refund=ledger["stake"].where(out, 0.0)
    )


def _stands(tote: Tote, race: int, pool: str, combination: str) -> bool:
    record = tote.pool(pool).record
    return record.running[race].issuperset(record.needs(numbers_in(combination)))


def further_bets(
    meeting: Meeting, tote: Tote, races: np.ndarray, staked: float, placed: pd.DataFrame
) -> pd.DataFrame:
    """The ledger of the strategy's bets on combinations that are not yet `placed`.

    Placed money that the strategy would no longer bet is still at risk, so it is asked again with that much
    less to spend, until its bets fit.
    """
    wanted, placed = meeting.bets(tote, races, staked), placed[placed["race"].isin(races)]
    if placed.empty:
        return wanted
    at_risk = placed.assign(stake=placed["stake"] - placed["refund"]).groupby(_BET)["stake"].sum()
    committed = 0.0
    while True:
        still_wanted = wanted.groupby(_BET)["stake"].sum().reindex(at_risk.index, fill_value=0)
        if (unwanted := round((at_risk - still_wanted).clip(lower=0).sum(), 2)) <= committed:
            break
        committed = unwanted
        wanted = meeting.bets(tote, races, staked, committed)
    further = wanted[~pd.MultiIndex.from_frame(wanted[_BET]).isin(at_risk.index)]
    # What is left of a Flexi Bet may be under the least stake.
    return further[further.groupby("ticket")["stake"].transform("sum").round(2) >= tote.rules.unit]


def with_further(placed: pd.DataFrame, further: pd.DataFrame, freezing: np.ndarray) -> pd.DataFrame:
    """One slip, with each race's placed tickets first. Further ones freeze in the `freezing` races."""
    further = further.assign(
        frozen=further["race"].isin(freezing), addition=further["race"].isin(placed["race"]), refund=0.0
    )
    if placed.empty:
        return further
    later = further.assign(ticket=further["ticket"] + placed["ticket"].max())
    slip = pd.concat([placed[further.columns], later]).sort_values(["race", "ticket"], ignore_index=True)
    return slip.assign(ticket=slip["ticket"].factorize()[0] + 1)
