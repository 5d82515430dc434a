"""Writing in the journal: tickets as they are advised, and as they were really placed."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gayau.api.races import open_races
from gayau.api.spec import RunSpec
from gayau.api.strategies import settings_of, strategy_name
from gayau.backtest.pools.combinations import pool_name, written
from gayau.backtest.settlement import spread
from gayau.backtest.slip import tickets
from gayau.backtest.staking import MOST_MONEY
from gayau.backtest.tickets import Selection
from gayau.data.cells import conditions
from gayau.data.cells.numbers import RACE_NO
from gayau.data.cells.text import BadCell
from gayau.data.history import History
from gayau.data.locating import find_races
from gayau.data.store.journal import PRICES, Adviser, Journal, Race, Ticket
from gayau.data.tables import RACE_KEY
from gayau.strategies import BUILT_IN
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError, unknown

_RECENT_RACES = 200


def journal_add(
    day: Day,
    race: int | str,
    pool: str,
    selection: str | int | Iterable[int],
    stake: float,
    *,
    venue: str | None = None,
    odds: float | None = None,
    flexi: bool = False,
) -> pd.DataFrame:
    """Record a ticket that was placed, and give it back as one row with its `ticket` number.

    `selection` is in the slip's words: 7, 3-7, 'box 1, 3, 7' or 'banker 3 with 1, 7'. `stake` is on each
    combination or, with `flexi`, on the whole ticket. `odds` are those that were on show.
    """
    stored, pool = open_races(), pool_name(pool)
    rules, journal = stored.history.rules, Journal.of(stored.store)
    if pool not in rules.pools:
        raise unknown(f"pool of {rules.title}", pool, rules.pools)
    words = selection if isinstance(selection, str) else written(np.ravel(selection).tolist())  # type: ignore[arg-type]
    backed = Selection.read(pool, words)
    count = len(backed.combinations)
    total = stake if flexi else stake * count
    if not (0.01 * count <= total <= MOST_MONEY and math.isclose(stake * 100, round(stake * 100))):
        raise GayauError(f"A ticket cannot have a stake of {stake:g}. Give the sum that was bet.")
    if odds is not None and not (count == 1 and 1 <= odds < math.inf):
        raise GayauError("--odds is the price of a single combination, such as 4.5.")
    key = _race(stored.history, journal, day, race, venue)
    evenly = dict.fromkeys(map(written, backed.combinations), 1)
    stakes = {combination: [cents / 100] for combination, cents in spread(round(total * 100), evenly)}
    asked = pd.DataFrame([key], columns=RACE_KEY).astype({"date": "datetime64[us]"})
    asked = asked.merge(pd.DataFrame({"pool": pool, "combination": list(stakes)}), how="cross")
    if strangers(stored.history, find_races(asked, stored.history.races), asked).any():
        raise GayauError(f"That race has no such runner as {backed}. Check the race and the numbers.")
    number = journal.add(Ticket(key, pool, str(backed), stakes, odds))
    return tickets(journal.bets(key[0]).query("ticket == @number", local_dict={"number": number}))


def journal_remove(*numbers: int) -> pd.DataFrame:
    """Strike out tickets that were not placed, and give them back. `predict` will not record them again."""
    journal = Journal.of(open_races().store)
    standing = journal.bets()
    journal.remove(numbers)
    return tickets(standing[standing["ticket"].isin(numbers)])


def strangers(history: History, races: np.ndarray, bets: pd.DataFrame) -> np.ndarray:
    """Whether each bet names a runner that its race lacks. A race that is not stored, below 0, lacks none."""
    listed = pd.concat([history.starters[["race", "number"]], history.withdrawn[["race", "number"]]])
    fields = listed[listed["race"].isin(races)].astype({"number": "str"}).groupby("race")["number"].agg(set)
    return np.array(
        [
            race in fields and not set(combination.split("-")) <= fields[race]
            for race, combination in zip(races.tolist(), bets["combination"], strict=True)
        ],
        dtype=bool,
    )


def adviser(spec: RunSpec) -> Adviser:
    """Who gives a run's advice, and how to backtest the same run from any folder."""
    name, staking = strategy_name(spec.strategy), spec.staking
    named = isinstance(spec.given, str | Path)
    choices: dict[str, Any] = {
        "strategy": _anywhere(spec.given) if named else name if name in BUILT_IN else None,
        "settings": dict(spec.settings) if named else settings_of(spec.strategy),
        "model": _anywhere(spec.model),
        "forecasts": None if isinstance(spec.forecasts, pd.DataFrame) else _anywhere(spec.forecasts),
        "blend": spec.blend,
        "odds": spec.odds,
        "at": spec.at,
        "where": list(spec.race_filter.conditions),
        "pools": staking.pools and list(staking.pools),
        "rules": _anywhere(spec.rules_file),
        **{name: getattr(staking, name) for name in ("stake", "bankroll", "rebate", "flexi", "commission")},
    }
    if isinstance(spec.forecasts, pd.DataFrame):
        choices["strategy"] = None
    return Adviser(name, tuple(spec.staked().pools), choices)


def as_tickets(race: Race, bets: pd.DataFrame) -> list[Ticket]:
    """One race's bets, as `on_slip` gives them."""
    found: dict[int, Ticket] = {}
    for bet in bets.itertuples():
        ticket = found.setdefault(bet.ticket, Ticket(race, bet.pool, bet.selection, {}))
        ticket.bets[bet.combination] = [getattr(bet, name) for name in ("stake", *PRICES)]
    return list(found.values())


def _anywhere(name: object) -> str | None:
    """A name as it is, or a file's whole path."""
    if name is None:
        return None
    path = Path(str(name)).expanduser()
    return str(path.absolute()) if path.suffix else str(name)


def _race(history: History, journal: Journal, day: Day, race: int | str, venue: str | None) -> Race:
    try:
        when, race_no = as_day(day), RACE_NO(str(race))
    except BadCell as error:
        raise GayauError(f"'{race}' {error}. Give one such as 3.") from None
    if when is None or race_no is None:
        raise GayauError("A ticket needs the day and the number of its race.")
    stored = set(history.races["venue"][history.between(when, when)])
    venues = stored or set(journal.bets(when)["venue"]) - {""}
    if venue:
        named = conditions.venue(venue) or ""
        if stored and not stored & {named, ""}:
            raise unknown(f"venue on {when}", venue, sorted(stored))
        return when, int(race_no), named
    several = history.races.tail(_RECENT_RACES).groupby("date")["venue"].nunique().max() > 1
    if len(venues) > 1 or (several and not stored):
        raise GayauError("Several venues race on one day here. Say which with --venue.")
    return when, int(race_no), min(venues, default="")
