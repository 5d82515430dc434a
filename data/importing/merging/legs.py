"""Checking the dividends of pools over several races against the placings, which show their legs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from gayau.data.clock import FIRST_CLOCK_NUMBER
from gayau.data.history import History
from gayau.data.legs import Legs, Meetings, PaidLeg, parse_paid_legs
from gayau.data.rules import MultiRaceRules
from gayau.data.runner_numbers import split_combinations
from gayau.data.tables import ANY_LEG, LEG_SHAPES, REFUND
from gayau.support.messages import plural

_PLACES_NAMED = {"win": 1, "quinella": 2, "forecast": 2, "trio": 3, "tierce": 3}
"""The pools whose dividends show the placings as they stood when bets were paid."""


class _Pool(NamedTuple):
    """The dividends of one pool on one day."""

    race: int
    name: str
    legs: str
    """The empty string if they are not stored."""
    rows: list[int]
    paid: list[list[PaidLeg | None]]


def leg_fits(leg: PaidLeg | None, shape: str, positions: Mapping[int, float]) -> bool:
    """Return whether the runners did what the shape asks. A withdrawn one is paid beside the favourite."""
    if leg is None or shape == ANY_LEG:
        return leg is None and shape == ANY_LEG
    wins = LEG_SHAPES[shape]
    placed = [wins.first <= positions[number] <= wins.places for number in leg.runners if number in positions]
    return len(placed) >= wins.picks and all(placed)


def infer_legs(history: History, imported: np.ndarray) -> tuple[History, list[str]]:
    """Store the legs that are not consecutive, on the days of the imported races, and remark on them."""
    pools = list(_pools(history, np.isin(history.days, history.days[imported])))
    if not pools:
        return history, []
    placings, stated = _Placings(history), defaultdict(list)
    for pool in filter(lambda pool: pool.legs, pools):
        stated[pool.race, pool.name].append(pool.legs)
    legs, inferred = history.dividends["legs"].to_numpy(object, copy=True), []
    for pool in filter(lambda pool: not pool.legs, pools):
        if known := [text for text in stated[pool.race, pool.name] if placings.agree(pool, text)]:
            legs[pool.rows] = known[0]
        elif found := placings.other_legs(pool):
            legs[pool.rows] = found
            inferred.append(f"the {pool.name} of {history.race_name(pool.race)}, on {found}")
    dividends = history.dividends.assign(legs=legs).astype(history.dividends.dtypes)
    remarks = [
        f"{plural(len(inferred), 'pool')} over several races fit the placings only on legs that are not "
        f"consecutive, such as {first}. If that is wrong, add a legs column."
        for first in inferred[:1]
    ]
    return replace(history, dividends=dividends), remarks


def contradicted_pools(history: History) -> np.ndarray:
    """Return the last legs of the pools whose dividends do not fit their legs' placings."""
    pools = list(_pools(history, np.ones(len(history.races), bool)))
    if not pools:
        return np.zeros(0, np.int64)
    placings = _Placings(history)
    return np.array([pool.race for pool in pools if not placings.agree(pool, pool.legs)], np.int64)


def _pools(history: History, races: np.ndarray) -> Iterator[_Pool]:
    paid = history.dividends
    paid = paid[paid["pool"].isin(history.rules.multi_race) & races[paid["race"].to_numpy()]]
    keys = zip(paid["race"].tolist(), paid["pool"].tolist(), paid["legs"].fillna("").tolist(), strict=True)
    rows, parse = defaultdict(list), cache(parse_paid_legs)
    for key, row, combination in zip(keys, paid.index, paid["combination"].tolist(), strict=True):
        if combination != REFUND and len(parse(combination)) == history.rules.multi_race[key[1]].legs:
            rows[key].append((row, parse(combination)))
    for key, listed in rows.items():
        yield _Pool(*key, [row for row, _ in listed], [legs for _, legs in listed])


class _Placings:
    """Tests a pool's dividends against the results of the races that may be its legs."""

    def __init__(self, history: History) -> None:
        self._history, self._meetings = history, Meetings(history)
        self._numbers, self._positions = (
            history.starters[name].to_numpy() for name in ("number", "position")
        )
        self._shapes = {name: _shapes_by_leg(pool) for name, pool in history.rules.multi_race.items()}
        self._official, self._as_paid = cache(self._read_placings), cache(self._read_dividends)

    def agree(self, pool: _Pool, legs: str) -> bool:
        """Return whether no stored result contradicts the pool on these legs, or else on consecutive ones."""
        count = len(self._shapes[pool.name])
        races = self._meetings.ending(pool.race, count, legs)
        steps = enumerate(races) if races else [(count - 1, pool.race)]
        return all(not self._history.was_run[race] or self._fits(pool, step, race) for step, race in steps)

    def other_legs(self, pool: _Pool) -> str | None:
        """Return the latest races that fit, if the consecutive ones do not. The same venue is tried first."""
        history, last, count = self._history, pool.race, len(self._shapes[pool.name])
        if self._meetings.ending(last, count) and self.agree(pool, ""):
            return None
        earlier = history.races[history.days.searchsorted(history.days[last]) : last]
        venue, number = history.races["venue"].iat[last], history.races["race_no"].iat[last]
        meeting = earlier.index[earlier["venue"] == venue]
        # A race that is not yet stored may be a leg.
        if len(meeting) + 1 < number < FIRST_CLOCK_NUMBER or not self._fits(pool, count - 1, last):
            return None
        legs = self._latest_fit(pool, meeting) or self._latest_fit(pool, earlier.index)
        return self._meetings.name(legs) if legs else None

    def _latest_fit(self, pool: _Pool, races: Iterable[int]) -> Legs | None:
        legs, left = [pool.race], len(self._shapes[pool.name]) - 1
        for race in sorted(races, reverse=True):
            if left and self._fits(pool, left - 1, race):
                legs, left = [race, *legs], left - 1
        return None if left else tuple(legs)

    def _fits(self, pool: _Pool, step: int, race: int) -> bool:
        named = [leg for legs in pool.paid if (leg := legs[step])]
        shapes = self._shapes[pool.name][step]
        return any(
            all(any(leg_fits(leg, shape, positions(race)) for shape in shapes) for leg in named)
            for positions in (self._official, self._as_paid)
        )

    def _read_placings(self, race: int) -> dict[int, float]:
        rows = slice(*self._history.fields.offsets[race : race + 2])
        return dict(zip(self._numbers[rows].tolist(), self._positions[rows].tolist(), strict=True))

    def _read_dividends(self, race: int) -> dict[int, float]:
        """Return the placings that the race's own dividends show, since they may have been amended later."""
        dividends = self._history.dividends
        paid = dividends[slice(*dividends["race"].searchsorted([race, race + 1]))]
        paid = paid[paid["pool"].isin(_PLACES_NAMED)]
        row, number = split_combinations(paid["combination"])
        places = paid["pool"].map(_PLACES_NAMED).to_numpy()[row]
        best_last = sorted(zip(number.tolist(), places.tolist(), strict=True), key=lambda pick: -pick[1])
        return dict.fromkeys(self._official(race), np.nan) | dict(best_last)


def _shapes_by_leg(pool: MultiRaceRules) -> list[list[str]]:
    """Return, for each leg, what its selection may have done to win any of the pool's prizes."""
    return [
        list(dict.fromkeys(shapes)) for shapes in zip(*(prize.wins for prize in pool.prizes), strict=True)
    ]
