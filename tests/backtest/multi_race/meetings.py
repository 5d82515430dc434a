"""Invented meetings with pools over several races, and helpers for betting on them."""

import math
import re
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from gayau.backtest.engine import settle
from gayau.backtest.staking import Staking
from gayau.data.history import History
from gayau.data.rules import load_rules, parse_rules
from gayau.data.tables import Tables
from tests.backtest.racing import ODDS, choosing, run, tote

POOLS = "double", "treble", "double_trio", "triple_trio", "six_up"
LEGS = dict(zip(POOLS, (2, 3, 2, 3, 6), strict=True))
VAST = 1e12
"""A pool that no stake dilutes."""

_DIVIDEND_COLUMNS = ["race_no", "pool", "combination", "dividend", "legs"]
_MEETINGS = {}
"""Many tests ask for the same meeting, and building it takes most of their time."""


@cache
def rules_with(text="", size=VAST):
    """Return Hong Kong's rules with every pool at one size, and then overridden by the text."""
    sizes = "".join(f"pools.{name}.size = {size}\n" for name in [*load_rules().pools, *POOLS])
    return parse_rules(text, parse_rules(sizes, load_rules()))


def meeting(*paid, races=2, orders=None, odds=None, withdrawn=None, void=(), rules="", size=VAST, day=1):
    """Return one day's history. Unless told otherwise, eight horses are priced and finish in number order.

    `paid` holds rows of `race_no, pool, combination, dividend` and any `legs`. The others are by race number:
    `orders` lists the leaders, with a tuple for a dead heat, and `withdrawn` has a status for each number.
    """
    if (key := repr((paid, races, orders, odds, withdrawn, void, rules, size, day))) in _MEETINGS:
        return _MEETINGS[key]
    runners = []
    for race_no in range(1, races + 1):
        prices = dict(enumerate((odds or {}).get(race_no, ODDS), 1))
        out = dict.fromkeys(prices, "VOID") if race_no in void else (withdrawn or {}).get(race_no, {})
        placed = positions((orders or {}).get(race_no, ()), [each for each in prices if each not in out])
        runners += [(race_no, number, prices[number], place, "finished") for number, place in placed.items()]
        runners += [(race_no, number, np.nan, np.nan, status) for number, status in out.items()]
    runners = pd.DataFrame(runners, columns=["race_no", "number", "win_odds", "position", "status"])
    names = "HORSE " + runners["race_no"].astype(str) + "." + runners["number"].astype(str)
    dividends = pd.DataFrame([(*row, None)[:5] for row in paid], columns=_DIVIDEND_COLUMNS)
    tables = {
        "races": runners[["race_no"]].drop_duplicates(),
        "runners": runners.assign(horse_id=names, horse=names),
        "dividends": dividends,
    }
    when = {"date": pd.Timestamp(2022, 1, day), "venue": "ST"}
    tables = Tables.of(**{name: table.assign(**when) for name, table in tables.items()})
    _MEETINGS[key] = taken_as_sound(History.of(tables, rules=rules_with(rules, size)))
    return _MEETINGS[key]


@cache
def market_tote(history):
    return tote(history)


def positions(leaders, field):
    """Return each runner's position, when the rest of the field follows the leaders in number order."""
    placed = {}
    for tied in [*leaders, *field]:
        tied = [number for number in np.ravel(tied).tolist() if number not in placed]
        placed |= dict.fromkeys(tied, len(placed) + 1)
    return placed


def taken_as_sound(history):
    """The invented prices are chosen for round figures, and need not make a believable book."""
    state = history.races["state"].mask(history.fields.sizes > 0, "sound")
    return replace(history, races=history.races.assign(state=state))


def joined(*histories):
    """Return one history of several meetings, under the first one's rules."""
    each = [dict(history.tables()) for history in histories]
    tables = Tables.of(**{name: pd.concat([own[name] for own in each]) for name in each[0]})
    return taken_as_sound(History.of(tables, rules=histories[0].rules))


def in_race(race_no, bets, on_result=None):
    """Return a strategy that hands in these bets at each day's race of this number."""
    return choosing(lambda race: bets if race.race_no == race_no else None, on_result)


def replayed(history, bets, race_no=1, **staking):
    """Return the ledger of bets that are handed in at one race of each day."""
    return run(market_tote(history), in_race(race_no, bets), **staking).ledger


def journalled(history, pool, legs, *combinations, stake=10, race=0, **staking):
    """Return the ledger of bets that were really placed."""
    bets = pd.DataFrame(
        {"race": race, "pool": pool, "legs": legs, "combination": combinations, "stake": stake}
    )
    return settle(market_tote(history), bets, Staking.of(**staking))


def winnings(ledger):
    """Return the payout of each combination that has one."""
    return ledger[ledger["payout"] > 0].groupby("combination")["payout"].sum().to_dict()


def diluted(odds, stake, size, share):
    """Return the price once a stake has joined the pool, and the others' money on the winner."""
    return (size + stake) * share / (size * share / odds + stake)


def paid_by(leg, picks):
    """Return the combinations that one leg of a dividend names, such as `1-2>5,10`."""
    bankers, _, others = (tuple(map(int, re.findall(r"\d+", part))) for part in leg.rpartition(">"))
    return [tuple(sorted(bankers + rest)) for rest in combinations(others, picks - len(bankers))]


def with_dividends(history):
    """Add roughly what the five pools would pay if their bettors followed the final odds.

    Each opens as often as the day's races allow, from the first. Only Doubles overlap.
    """
    runners = history.starters.assign(chance=history.board("final").market).sort_values("position")
    leaders = {
        race: (own["number"].tolist()[:3], own["chance"].tolist()[:3])
        for race, own in runners.groupby("race")
    }

    def leg(race, kind):
        numbers, (a, b, c) = leaders[race]
        if kind == "trio":
            return "-".join(map(str, sorted(numbers))), 6 * a * b * c / (1 - (a + b + c) / 3) ** 3
        if kind == "first_two":
            return ",".join(map(str, sorted(numbers[:2]))), a + b
        return {"win": (str(numbers[0]), a), "second": (str(numbers[1]), b), "any": ("F", 1)}[kind]

    rows = []
    for _, races in history.races.groupby(["date", "venue"]).indices.items():
        for name in POOLS:
            count, pool = LEGS[name], history.rules.multi_race[name]
            for first in range(0, len(races) - count + 1, 1 if name == "double" else count):
                legs = races[first : first + count]
                for prize in (each for each in pool.prizes if each.share):
                    texts, chances = zip(*map(leg, legs, prize.wins), strict=True)
                    dividend = max(round(7.5 * prize.share / math.prod(chances)), 10.5)
                    rows.append((legs[-1], name, "/".join(texts), dividend))
    added = history.with_race_keys(pd.DataFrame(rows, columns=["race", *_DIVIDEND_COLUMNS[1:4]]))
    tables = dict(history.tables())
    tables["dividends"] = pd.concat([tables["dividends"], added])
    return History.of(Tables.of(**tables), rules=history.rules)
