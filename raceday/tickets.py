"""A prediction's bets and tickets. Frozen tickets count as placed, and further bets are additions to them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gayau.backtest.closing import odds_to_watch
from gayau.backtest.engine import settle
from gayau.backtest.pools.combinations import parse_combination
from gayau.backtest.tickets import ticket_table
from gayau.backtest.tote import Tote
from gayau.data.store.journal import PRICES, Ticket, as_bets
from gayau.raceday.meeting import Meeting

_BET_KEY = ["race", "pool", "combination"]


def placed_bets(tote: Tote, frozen: Mapping[int, list[Ticket]]) -> pd.DataFrame:
    """Return each race's frozen tickets as bets on a slip, at the prices at which they were advised.

    A bet's `refund` is its stake if it names a runner that has since been scratched.
    """
    listed = [(race, ticket) for race, tickets in frozen.items() for ticket in tickets]
    if not listed:
        return pd.DataFrame(columns=[*_BET_KEY, "stake", "refund"])
    placed = as_bets(replace(ticket, number=number) for number, (_, ticket) in enumerate(listed))
    placed["race"] = [listed[number][0] for number in placed["ticket"]]
    placed["addition"] = [listed[number][1].addition for number in placed["ticket"]]
    ledger = settle(tote, placed[[*_BET_KEY, "ticket", "stake"]])
    scratched = [
        not tote.pool(pool).is_running(race, parse_combination(combination))
        for race, pool, combination in ledger[_BET_KEY].itertuples(index=False)
    ]
    refund = ledger["stake"].where(scratched, 0.0)
    return ledger.assign(**placed[[*PRICES, "selection", "addition"]], frozen=True, refund=refund)


def new_bets(
    meeting: Meeting, tote: Tote, races: np.ndarray, staked: float, placed: pd.DataFrame
) -> pd.DataFrame:
    """Return the ledger of the strategy's bets on combinations that are not yet `placed`.

    Placed money that the strategy would no longer bet is still at risk. So the strategy is run again with
    that much less to spend, until its bets fit.
    """
    wanted, placed = meeting.bets(tote, races, staked), placed[placed["race"].isin(races)]
    if placed.empty:
        return wanted
    at_risk = placed.assign(stake=placed["stake"] - placed["refund"]).groupby(_BET_KEY)["stake"].sum()
    committed = 0.0
    while True:
        still_wanted = wanted.groupby(_BET_KEY)["stake"].sum().reindex(at_risk.index, fill_value=0)
        unwanted = round((at_risk - still_wanted).clip(lower=0).sum(), 2)
        if unwanted <= committed:
            break
        committed = unwanted
        wanted = meeting.bets(tote, races, staked, committed)
    new = wanted[~pd.MultiIndex.from_frame(wanted[_BET_KEY]).isin(at_risk.index)]
    # What is left of a Flexi Bet may be under the least stake.
    return new[new.groupby("ticket")["stake"].transform("sum").round(2) >= tote.rules.unit]


def merge_bets(placed: pd.DataFrame, new: pd.DataFrame, freezing: np.ndarray) -> pd.DataFrame:
    """Return one slip, with each race's placed tickets first. New ones freeze in the `freezing` races."""
    new = new.assign(frozen=new["race"].isin(freezing), addition=new["race"].isin(placed["race"]), refund=0.0)
    if placed.empty:
        return new
    later = new.assign(ticket=new["ticket"] + placed["ticket"].max())
    merged = pd.concat([placed[new.columns], later]).sort_values(["race", "ticket"], ignore_index=True)
    return merged.assign(ticket=merged["ticket"].factorize()[0] + 1)


def with_prices_to_watch(tote: Tote, bets: pd.DataFrame, fixed: bool) -> pd.DataFrame:
    """Add each bet's expected return, likely closing odds and, for `fixed` probabilities, break-even odds."""
    prices = odds_to_watch(tote, bets)
    return bets.join(prices[["low", "high"]]).assign(
        expected_return=bets["probability"] * bets["odds"] - 1,
        pass_at=prices["pass_at"].where(fixed & (bets["refund"] == 0)),
    )


def summarise_tickets(bets: pd.DataFrame) -> pd.DataFrame:
    """Return one row a ticket. The range of a box or banker spans those of all its combinations."""
    figures = {"expected_return": "mean", "low": "min", "high": "max", "pass_at": "max"}
    figures |= {"frozen": "first", "addition": "first", "refund": "sum"}
    table = ticket_table(bets, **{name: (name, how) for name, how in figures.items()})
    return table.assign(
        pass_at=table["pass_at"].where(table["combinations"] == 1), journal=pd.Series(dtype="Int64")
    )
