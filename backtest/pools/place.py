"""Place and each way: the pools whose number of places differs from race to race."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gayau.backtest.pools.chances import Chances, Rows
from gayau.backtest.pools.pool_history import PoolHistory, Prices
from gayau.backtest.pools.records import Records
from gayau.backtest.pools.snapshots import LEAST_ODDS, Snapshot
from gayau.backtest.pools.win import WinPool
from gayau.data.history import History
from gayau.data.tables import FINISHED

_MOST_PLACES = 4
_USUAL_PLACES = 3


class _Placings(PoolHistory):
    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        places, runners = np.broadcast_arrays(self.places[races], rows[0])
        chance = np.empty(runners.shape)
        for count in np.flatnonzero(np.bincount(self.places[races].ravel())).tolist():
            paying = places == count
            chance[paying] = chances.of(self.kind._replace(places=count), [runners[paying]])
        return chance


class PlacePool(_Placings):
    """A race with no Place dividends is settled at its final Place odds, if every starter has them."""

    @cached_property
    def places(self) -> np.ndarray:
        """The number is fixed when the pool opens, so a late withdrawal can leave three in a small field.

        Unless a source states it, it goes by the runners that were declared. A result does not say whether a
        withdrawal came before betting opened, so there the count of dividends, less dead heats, corrects it.
        """
        history, fields = self.history, self.history.fields
        declared = fields.sizes + np.bincount(history.withdrawn["race"], minlength=len(fields))
        usual = np.where(declared >= self.past.rules.three_places_from, _USUAL_PLACES, 2)
        paid = np.bincount(self._official.race, minlength=len(fields))
        paid = np.where(paid > 0, paid, fields.sum(history.starters["placed"].to_numpy() == 1))
        position = history.starters["position"].to_numpy()
        ranked = fields.sum(position > 0)
        last_paid = fields.max(np.where(position <= paid[fields.race], position, 0))
        fewest = np.where(ranked >= paid, last_paid, np.minimum(paid, _USUAL_PLACES))
        # If all who finished were paid, there may have been places to spare.
        most = np.where(ranked == paid, _MOST_PLACES, paid)
        shown = np.where(paid > 0, np.clip(usual, fewest, most), usual)
        stated = history.races["places"].to_numpy()
        return np.where(stated > 0, stated, shown).clip(1, _MOST_PLACES).astype(np.int64)

    @cached_property
    def dividends(self) -> Records:
        history, (race, rows, odds) = self.history, self._official
        if np.isnan(self._listed).all():
            return self._official
        placed = _parts_placed(history, self.places)
        returns = np.where(placed > 0, np.maximum(placed * self._listed, self.least_odds), 0)
        returns[np.isin(history.fields.race, race)] = 0
        returns[rows[0]] = odds
        return Records.of_starters(history, returns)

    def prices(self, snapshot: Snapshot, races: np.ndarray, rows: Rows) -> Prices:
        """Final Place odds know more of who runs a place than any formula on the Win odds does.

        So where they are seen, they are the market, and the forecast keeps only its odds ratio to that.
        """
        probability, market, odds = super().prices(snapshot, races, rows)
        # In a market with no take, an estimate above the fair price is only the formula's own error.
        odds = np.where(self.paid_out[races] < 1, odds, np.minimum(odds, 1 / market))
        listed = self._listed[rows[0]]
        if not (seen := snapshot.final[races] & (listed > 0)).any():
            return Prices(probability, market, odds)
        shown = np.minimum(self._listed_market[rows[0]], 1 / LEAST_ODDS)
        placed, unplaced = (
            probability * shown / market,
            (1 - probability) * (1 - shown) / np.maximum(1 - market, 1e-9),
        )
        theirs = placed / (placed + np.maximum(unplaced, 0)), shown, listed
        return Prices(
            *(np.where(seen, *pair) for pair in zip(theirs, (probability, market, odds), strict=True))
        )

    @cached_property
    def _listed_market(self) -> np.ndarray:
        fields = self.history.fields
        return fields.normalise(1 / self._listed) * self.places[fields.race]

    @cached_property
    def _official(self) -> Records:
        return self.official()

    @cached_property
    def _listed(self) -> np.ndarray:
        """The final Place odds. Those of only some starters may be of just the ones that were placed."""
        fields, odds = self.history.fields, self.history.starters["place_odds"].to_numpy()
        return np.where((fields.sum(odds) > 0)[fields.race], odds, np.nan)


@dataclass(frozen=True, eq=False)
class EachWayPool(_Placings):
    """Half of the stake to win, and half to be placed at a fraction of the odds to one.

    Its chance is that of a place, and its odds are the mean return given a place.
    """

    win: WinPool

    @cached_property
    def places(self) -> np.ndarray:
        return self._terms[0]

    @cached_property
    def dividends(self) -> Records:
        history, race = self.history, self.history.fields.race
        placed = _parts_placed(history, self.places) * self._place_odds(race, self.past.closing.odds)
        return Records.of_starters(history, (self.win.returns + placed) / 2)

    @property
    def scatter(self) -> np.ndarray:
        return self.win.scatter

    def _odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        win = self.win.prices(snapshot, races, rows)
        if_placed = win.probability / np.maximum(probability, np.finfo(float).tiny)
        return (if_placed * win.odds + self._place_odds(races, win.odds)) / 2

    def _place_odds(self, races: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return 1 + (odds - 1) * self._terms[1][races]

    @cached_property
    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        """Each race's places and fraction. Where no terms fit, both halves go on the win."""
        sizes, handicap = self.history.fields.sizes, self.history.races["handicap"].to_numpy() == 1
        places, fraction = np.ones(len(sizes), np.int64), np.ones(len(sizes))
        for terms in self.past.rules.each_way:
            fits = (sizes >= terms.starters) & (handicap | (not terms.handicap))
            places[fits], fraction[fits] = min(terms.places, _MOST_PLACES), terms.fraction
        return places, fraction


def _parts_placed(history: History, places: np.ndarray) -> np.ndarray:
    """The part of a stake on each starter that is paid as placed; NaN where the result does not say.

    Dead-heaters share the places that are left. Where it is known only who won and who was placed, so do
    all of the placed but the winners.
    """
    fields, starters = history.fields, history.starters
    position, placed = starters["position"].to_numpy(), starters["placed"].to_numpy()
    unranked = (starters["status"] == FINISHED).to_numpy() & np.isnan(position)
    ranked = (fields.sum(position > 0) >= places) | (fields.sum(unranked) == 0)
    known = (ranked | (fields.sum(placed) > 0)) & (fields.sum(position == 1) > 0)
    rank = np.where(np.isnan(position) & (placed == 1), fields.sizes[fields.race] + 1, position)
    (rows,) = (rank > 0).nonzero()
    race = fields.race[rows]
    keys = race << 32 | rank[rows].astype(np.int64)
    ordered = np.sort(keys)
    first, level, past = (np.searchsorted(ordered, key) for key in (race << 32, keys, keys + 1))
    parts = np.zeros(len(rank))
    parts[rows] = ((places[race] - (level - first)) / (past - level)).clip(0, 1)
    return np.where(known[fields.race], parts, np.nan)
