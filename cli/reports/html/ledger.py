"""The ledger as the page's script reads it: by column, with each distinct text written once."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

MOST_BETS = 500_000
"""A page with more would be too large to open."""

_COLUMNS = {
    "date": ("date", "text"),
    "race_no": ("race", "whole"),
    "venue": ("venue", "text"),
    "pool": ("pool", "text"),
    "combination": ("bet", "text"),
    "horse": ("first pick", "text"),
    "jockey": ("jockey", "text"),
    "odds": ("odds", "odds"),
    "probability": ("forecast", "chance"),
    "market": ("market", "chance"),
    "stake": ("stake", "money"),
    "payout": ("payout", "money"),
    "profit": ("profit", "gain"),
}
_DECIMALS = {"whole": 0, "odds": 2, "chance": 6, "money": 2, "gain": 2}


@dataclass(frozen=True, eq=False)
class Ledger:
    bets: pd.DataFrame
    currency: str

    def columns(self) -> list[dict[str, Any]]:
        bets = self.bets.head(MOST_BETS)
        return [
            {"heading": heading, "kind": kind, **_values(bets[name], kind)}
            for name, (heading, kind) in _COLUMNS.items()
            if name in bets
        ]


def _values(column: pd.Series, kind: str) -> dict[str, list[Any]]:
    if kind != "text":
        return {"values": column.round(_DECIMALS[kind]).tolist()}
    codes, words = pd.factorize(column)
    return {"values": codes.tolist(), "words": words.astype(str).tolist()}
