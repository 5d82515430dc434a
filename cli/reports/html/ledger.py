"""Encoding a ledger for the page's script: by column, with each distinct text written once."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import pandas as pd

_COLUMNS = {
    "date": ("date", "text"),
    "venue": ("venue", "text"),
    "race_no": ("race", "number"),
    "ticket": ("ticket", "number"),
    "pool": ("pool", "text"),
    "legs": ("legs", "text"),
    "selection": ("selection", "text"),
    "combinations": ("bets", "number"),
    "horses": ("horses", "text"),
    "jockey": ("jockey", "text"),
    "odds": ("odds", "odds"),
    "probability": ("forecast", "chance"),
    "market": ("market", "chance"),
    "outcome": ("result", "text"),
    "dividend": ("paid", "odds"),
    "stake": ("stake", "money"),
    "payout": ("payout", "money"),
    "rebate": ("rebate", "money"),
    "profit": ("profit", "gain"),
}
_DECIMALS = {"number": 0, "odds": 2, "chance": 6, "money": 2, "gain": 2}
_RANGES = {"date": ("date", "from", "to"), "odds": ("number", "odds from", "odds to")}
_MOST_CHOICES = 30
"""A column with more values than this is filtered by typing, and not from a list."""


class Filter(NamedTuple):
    """An input that keeps the bets whose column is equal to its value, or at least or at most that."""

    label: str
    column: str
    test: Literal["equal", "least", "most"]
    box: str
    """`select`, or the type of an input."""
    choices: list[str]


def ledger_columns(bets: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each column's heading, kind and values, as `ledger.js` reads them."""
    return [
        {"heading": heading, "kind": kind, **_values(bets[name], kind)}
        for name, (heading, kind) in _COLUMNS.items()
        if name not in ("rebate", "legs") or bets[name].any()
    ]


def ledger_filters(columns: list[dict[str, Any]]) -> Iterator[Filter]:
    """Yield the inputs that filter the ledger: a range for dates and odds, and one value for the others."""
    for column in columns:
        name, texts = column["heading"], column.get("words", ())
        words = list(dict.fromkeys(word for text in texts for word in text.split(" / ") if word))
        if name in _RANGES:
            box, least, most = _RANGES[name]
            yield from (Filter(least, name, "least", box, []), Filter(most, name, "most", box, []))
        elif column["kind"] == "number":
            yield Filter(name, name, "equal", "number", [])
        elif words:
            yield Filter(name, name, "equal", "search" if len(words) > _MOST_CHOICES else "select", words)


def _values(column: pd.Series, kind: str) -> dict[str, list[Any]]:
    if kind != "text":
        return {"values": column.round(_DECIMALS[kind]).astype(object).where(column.notna(), None).tolist()}
    codes, words = pd.factorize(column, use_na_sentinel=False)
    words = words.astype(str).fillna("")
    # The codes sort as their words should, with 2-10 after 2-9.
    order = words.str.replace(r"\d+", lambda digits: digits[0].zfill(9), regex=True).argsort()
    return {"values": order.argsort()[codes].tolist(), "words": words[order].tolist()}
