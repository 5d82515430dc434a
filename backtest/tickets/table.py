"""A ledger's bets as a table of tickets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.backtest.outcomes import LOST, REFUNDED, WON
from gayau.backtest.pools.catalogue import several_can_win
from gayau.data.tables import RACE_KEY, TEXT

_SEPARATOR = " / "


def ticket_table(bets: pd.DataFrame, **figures: tuple[str, str]) -> pd.DataFrame:
    """Return a row for each ticket, with its `combinations`, the stake on `each` and its total `stake`.

    A ticket in two pools has both in `pool`, joined by +, and counts its combinations in both.
    """
    table = bets.groupby("ticket", as_index=False, sort=False).agg(
        **{name: (name, "first") for name in [*RACE_KEY, "pool", "selection"]},
        legs=("legs", "first"),
        last_legs=("legs", "last"),
        combinations=("stake", "size"),
        each=("stake", "mean"),
        stake=("stake", "sum"),
        last_pool=("pool", "last"),
        **figures,
    )
    if (formulas := table["ticket"][table["legs"].fillna("") != table.pop("last_legs").fillna("")]).size:
        # Each of an All Up's parlays has some of its legs, and the first ones have the earliest.
        parlays = bets[bets["ticket"].isin(formulas)].groupby("ticket")["legs"].unique()
        whole = parlays.map(lambda legs: "/".join(dict.fromkeys("/".join(legs).split("/"))))
        table["legs"] = table["ticket"].map(whole).fillna(table["legs"]).astype(TEXT)
    first, last = table["pool"], table.pop("last_pool")
    return table.assign(pool=first.where(first == last, first + "+" + last), stake=table["stake"].round(2))


def settled_tickets(ledger: pd.DataFrame, *named: str) -> pd.DataFrame:
    """Return `ticket_table` with each ticket's prices and result, and all the names in the `named` columns.

    A ticket has won if any of its bets has. It has no prices if several of its bets can win together.
    """
    live = ledger["outcome"] != REFUNDED
    parts = {"probability": ledger["probability"] * live, "market": ledger["market"] * live}
    parts |= {"returns": parts["probability"] * ledger["odds"] * ledger["stake"], "live": live}
    bets = ledger.assign(**parts, won=ledger["outcome"] == WON)
    table = ticket_table(
        bets, **{name: (name, "sum") for name in [*parts, "won", "payout", "rebate", "profit"]}
    )
    returns, live, won = (table.pop(name) for name in ("returns", "live", "won"))
    pools = table["pool"]
    exclusive = pools.isin([pool for pool in pools.unique() if "+" not in pool and not several_can_win(pool)])
    if "together" in ledger:
        exclusive &= ~table["ticket"].isin(ledger["ticket"][ledger["together"] > 1])
    priced = (live == 1) | (exclusive & (live > 0))
    return table.round({"payout": 2, "rebate": 2, "profit": 2}).assign(
        odds=(returns / table["probability"] / table["stake"]).where(priced),
        probability=table["probability"].where(priced),
        market=table["market"].where(priced),
        outcome=np.select([won > 0, live > 0], [WON, LOST], REFUNDED),
        dividend=table["payout"] / table["stake"],
        **{name: _all_names(ledger["ticket"], ledger[name]) for name in named},
    )


def _all_names(tickets: pd.Series, names: pd.Series) -> pd.api.extensions.ExtensionArray:
    """Join the distinct names on each ticket, in the order in which they first appear."""
    lists = pc.split_pattern(pa.array(names.fillna("").astype(TEXT), pa.large_string()), _SEPARATOR)
    each = pa.table(
        {"ticket": pc.take(tickets.to_numpy(), pc.list_parent_indices(lists)), "name": pc.list_flatten(lists)}
    )
    distinct = each.group_by(["ticket", "name"], use_threads=False).aggregate([])
    joined = distinct.group_by("ticket", use_threads=False).aggregate([("name", "list")])
    text = pd.Series(
        pc.binary_join(joined["name_list"], pa.scalar(_SEPARATOR, pa.large_string())), dtype=TEXT
    )
    return text.str.strip(_SEPARATOR).set_axis(joined["ticket"].to_numpy())[tickets.unique()].array
