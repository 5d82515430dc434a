"""A race card: loading it, choosing its races, and applying scratchings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from gayau.backtest.multi_race.selection import built_in_legs, typed_legs
from gayau.backtest.pools.combinations import any_pool_name
from gayau.data.clock import match_race_number
from gayau.data.history import History
from gayau.data.importing.cells import BadCell, conditions
from gayau.data.importing.cells.numbers import RACE_NO
from gayau.data.locating import find_races
from gayau.data.rules import Rules
from gayau.data.tables import COLUMNS, RACE_KEY, WITHDRAWN, Tables, conform
from gayau.research.stored_races import StoredRaces
from gayau.support import limits
from gayau.support.arguments import as_list
from gayau.support.cache import Frames, cached_frames, digest
from gayau.support.errors import GayauError, unknown

AnyCard: TypeAlias = str | Path | date | pd.DataFrame
"""A card as a user gives it: a file, a table, or a date whose card is to be fetched."""
StatedLegs: TypeAlias = Mapping[str, Sequence[str]]
"""For a pool over several races, the legs of each of its openings at the meeting, such as `4/5`."""


@dataclass(frozen=True, eq=False)
class Card:
    """A card, with its odds split off because they change while its runners stay the same."""

    tables: Tables
    """The races and runners, without odds."""
    odds: pd.DataFrame
    """The card's own odds, as rows of the odds table."""
    requested: np.ndarray
    """The rows of the races that `--race` and `--venue` leave."""
    by_number: bool
    """Whether `--race` was given."""
    legs: StatedLegs

    @classmethod
    def load(
        cls,
        card: AnyCard,
        stored: StoredRaces,
        races: int | str | Iterable[int | str],
        venues: str | Iterable[str] | None,
        mapping: dict[str, str] | None,
        date_order: str | None,
        legs: str | Iterable[str] | None,
    ) -> "Card":
        tables = _read_cached(card, stored, mapping, date_order)
        check_not_real_card_on_simulation(tables, stored.history)
        requested = _at_venues(tables.races, as_list(venues), stored.history.rules.name)
        if numbers := parse_race_numbers(races, requested["race_no"]):
            requested = requested[requested["race_no"].isin(numbers)]

        priced = tables.runners.dropna(subset="preoff_odds")
        win = priced[RACE_KEY].assign(pool="win", combination=priced["number"], odds=priced["preoff_odds"])
        odds = pd.concat([conform("odds", win), tables.odds], ignore_index=True)
        bare = replace(tables, runners=tables.runners.assign(preoff_odds=np.nan), odds=tables.odds[:0])
        return cls(
            bare,
            odds,
            requested.index.to_numpy(),
            bool(numbers),
            _parse_legs(as_list(legs), stored.history.rules, tables.races),
        )

    def races_to_advise(self, history: History) -> np.ndarray:
        """Return the requested rows. Without `--race`, those up to the last stored result are skipped."""
        (run,) = has_result(history, self.tables.races.take(self.requested)).nonzero()
        remaining = self.requested[run.max(initial=-1) + 1 :]
        return remaining if len(remaining) and not self.by_number else self.requested


def parse_race_numbers(requested: int | str | Iterable[int | str], offered: Iterable[int]) -> list[int]:
    """Return the numbers of the requested races, each of which is named by its number or its off time."""
    if isinstance(requested, str) or not isinstance(requested, Iterable):
        requested = [requested]
    numbers, listed = [], sorted(set(offered))
    for race in requested:
        number = None
        with suppress(BadCell):
            number = match_race_number(RACE_NO(str(race)) or 0, listed)
        if number is None:
            message = f"The card has no race {race}. It has {', '.join(map(str, listed))}."
            raise GayauError(message, "not_found")
        numbers.append(number)
    return numbers


def _parse_legs(given: list[str], rules: Rules, races: pd.DataFrame) -> StatedLegs:
    """Parse each `POOL=LEGS` of `--legs`."""
    stated = defaultdict(list)
    for text in given:
        name, _, legs = text.partition("=")
        if (pool := rules.multi_race.get(name := any_pool_name(name))) is None or not legs:
            raise GayauError(f"--legs cannot be {text!r:.40}. Give a pool and its legs, like double=4/6.")
        stated[name].append(typed_legs(legs, pool, built_in_legs(pool), rules.name))
        if missing := {int(leg.split()[-1]) for leg in stated[name][-1].split("/")}.difference(
            races["race_no"]
        ):
            raise GayauError(f"The card has no race {min(missing)}, which --legs names.", "not_found")
    return dict(stated)


def check_not_real_card_on_simulation(card: Tables, stored: History) -> None:
    if stored.simulated and card.runners["horse_id"].isin(stored.starters["horse_id"]).mean() < 0.5:
        raise GayauError(
            "Only simulated races are stored, and they say nothing about this card's horses.\n"
            "Import real results first, with 'gayau data import' or 'gayau data fetch'.",
            "no_data",
        )


def with_scratchings(card: Tables, scratched: np.ndarray) -> Tables:
    """Return the card with the runners that the mask selects marked as withdrawn."""
    status = card.runners["status"].mask(scratched, WITHDRAWN[0])
    return replace(card, runners=card.runners.assign(status=status))


def stored_rows(history: History, races: pd.DataFrame, among: np.ndarray | bool = True) -> np.ndarray:
    """Return each race's row in the history, or -1 if it is not `among` the stored races."""
    rows = np.flatnonzero(among & history.between(races["date"].min(), races["date"].max()))
    return np.append(rows, [-1, -1])[find_races(races, history.races[RACE_KEY].take(rows))]


def has_result(history: History, races: pd.DataFrame) -> np.ndarray:
    """Return whether each of the races is stored with its result."""
    return stored_rows(history, races, history.was_run) >= 0


def _read_cached(
    card: AnyCard, stored: StoredRaces, mapping: dict[str, str] | None, date_order: str | None
) -> Tables:
    """Read a card. A file is cached by its content, which saves each later command about 0.4 s."""

    def read() -> Frames:
        from gayau.data.cards import read_card

        return dict(read_card(card, stored.store, mapping, date_order))

    path = Path(card).expanduser() if isinstance(card, str | Path) else None
    if not (path and path.is_file()):
        return Tables(**read())
    key = digest(limits.read_file(path)), path.name, mapping or {}, date_order, stored.generation
    return Tables.of(**cached_frames(stored.store.folder / "cards", key, COLUMNS, read))


def _at_venues(races: pd.DataFrame, venues: list[str], circuit: str) -> pd.DataFrame:
    named = {conditions.venue(venue, circuit): venue for listed in venues for venue in listed.split(",")}
    for venue in named.keys() - set(races["venue"]):
        raise unknown("venue on the card", named[venue], filter(None, races["venue"].unique()))
    return races[races["venue"].isin(named)] if named else races
