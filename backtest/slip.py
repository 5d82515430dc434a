"""Bets as tickets: in a betting slip's order, with boxes and bankers where they say the same more briefly."""

from collections import defaultdict

import pandas as pd

from gayau.backtest.pools.combinations import numbers_in
from gayau.backtest.tickets import Numbers, briefest
from gayau.data.tables import POOLS, RACE_KEY


def on_slip(bets: pd.DataFrame, join: bool = True) -> pd.DataFrame:
    """A ledger's bets by race and pool, with the slip's own `ticket` numbers and each one's `selection`.

    A strategy's box or banker stays its own ticket. With `join`, single bets of one stake become one where
    they can, except on one runner, where each has a price of its own to watch.
    """
    alone = ~bets.duplicated(["race", "ticket"], keep=False).to_numpy()
    groups: dict[tuple, dict[Numbers, int]] = defaultdict(dict)
    columns = (bets[name].tolist() for name in ("race", "pool", "stake", "ticket", "combination"))
    for row, (race, pool, stake, ticket, written) in enumerate(zip(*columns, strict=True)):
        numbers, key = numbers_in(written), (race, pool, stake, None)
        if not (join and alone[row]) or len(numbers) == 1 or numbers in groups[key]:
            # The odd cents of a Flexi Bet make its stakes differ.
            key = race, pool, None, ticket
        groups[key][numbers] = row

    order = list(POOLS)
    lines = sorted(
        (race, order.index(pool), selection, [rows[numbers] for numbers in selection.combinations])
        for (race, pool, *_), rows in groups.items()
        for selection in briefest(pool, rows)
    )
    slip = bets.take([row for *_, rows in lines for row in rows]).reset_index(drop=True)
    return slip.assign(
        ticket=pd.array(
            [number for number, line in enumerate(lines, 1) for _ in line[-1]], "int64"
        ).to_numpy(),
        selection=pd.array([str(selection) for *_, selection, rows in lines for _ in rows], "str"),
    )


def tickets(bets: pd.DataFrame, **figures: tuple[str, str]) -> pd.DataFrame:
    """One row a ticket, with its `combinations`, the stake on `each` and its `stake` in all."""
    return bets.groupby("ticket", as_index=False, sort=False).agg(
        **{name: (name, "first") for name in [*RACE_KEY, "pool", "selection"]},
        combinations=("stake", "size"),
        each=("stake", "mean"),
        stake=("stake", "sum"),
        **figures,
    )
