"""Comparing the results that sources give, to find those of the same horses or of the same running."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.horses import NOT_LATIN, match_horses, match_rows
from gayau.data.importing.merging.identities import brands_of
from gayau.data.importing.readers.parts import ANONYMOUS
from gayau.data.rules.spellings import Brands, load_spellings
from gayau.data.tables import FINISHED, ODDS_CAP

MAX_ODDS_GAP = 0.2
"""The largest gap in log odds between copies: twice what a board loses by rounding 10.9 down to 10."""
_MAX_TIME_GAP = 0.1
"""The largest gap in seconds between copies. Some sources round times to tenths."""
_MIN_FINISHERS = 5
"""A judgement: fewer horses may really meet again in one order at like odds. Four will do if times agree."""
_LONG_ORDER = 7
"""Orders of fewer horses than this (5,040 of them) recur too often to be evidence by themselves."""
_FIRST_HOME = 3
_MIN_AGREEMENT = 0.75
"""The share of a field that a faulty copy still places alike: all but two swapped horses of eight."""
_MEASURES = ["position", "win_odds", "finish_time"]


@dataclass(frozen=True, eq=False)
class Results:
    """A result is one file's rows for one race, with a winner and at least one more named finisher.

    The methods compare pairs of results, which are given as two arrays of rows of `table`.
    """

    table: pd.DataFrame
    """A row for each result: its `race`, first `row` among the runners, `size`, number of `placings`,
    whether it is `priced`, or `measured` by odds or times, and hashes that find similar results.

    `by_id` and `by_name` cover the first three home, `by_number` the first seven, and `by_odds` the whole
    field. A hash is 0 if the result lacks that column.
    """
    finishers: pd.DataFrame
    """The results' runners, each with its `result`. One without a placing has position 0.

    A horse with a `brand` has that as its `horse_id`, since sources agree on brands and not on ids.
    """

    @classmethod
    def of(cls, runners: pd.DataFrame, source: np.ndarray, brands: Brands | None) -> "Results":
        """Find the results among runners, whose rows `source` numbers by their race and file."""
        named = runners["horse_id"].notna() | runners["horse"].notna()
        finished = (named & (runners["status"] == FINISHED)).to_numpy()
        won = finished & (runners["position"] == 1).to_numpy()
        finished = finished & ((np.bincount(source, won) > 0) & (np.bincount(source, finished) > 1))[source]
        rows = runners.loc[finished, ["race", "number", "horse_id", "horse", *_MEASURES]]
        _, first, result = np.unique(source[finished], return_index=True, return_inverse=True)
        position, brand = rows["position"].fillna(0).to_numpy(), brands_of(rows["horse_id"], brands)
        rows = rows.assign(result=result, position=position, win_odds=rows["win_odds"].clip(upper=ODDS_CAP))
        rows = rows.assign(brand=brand, horse_id=brand.fillna(rows["horse_id"]))
        table = pd.DataFrame({"race": rows["race"].to_numpy()[first], "row": rows.index[first]})
        table["size"], table["placings"] = np.bincount(result), np.bincount(result, position > 0)
        table["priced"] = np.bincount(result, rows["win_odds"].notna()) > 0
        table["measured"] = table["priced"] | (np.bincount(result, rows["finish_time"].notna()) > 0)
        # Where few horses have a placing, the whole field stands in for the first home.
        few = table["placings"].to_numpy()[result] < _FIRST_HOME
        home = rows[few | rows["position"].between(1, _FIRST_HOME)]
        numbered = rows.loc[rows["position"].between(1, _LONG_ORDER), "number"]
        table["by_id"] = _hashes(rows, home["horse_id"])
        table["by_name"] = _hashes(rows, home["horse"].str.upper())
        table["by_number"] = np.where(table["placings"] >= _LONG_ORDER, _hashes(rows, numbered), 0)
        table["by_odds"] = _hashes(rows, rows["win_odds"])
        return cls(table, rows)

    def same_horses(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return whether each pair has the same first home, or shares half of the smaller one's horses."""
        same = self._same_hash("by_id", one, other) | self._same_hash("by_name", one, other)
        one, other, sizes = one[~same], other[~same], self.table["size"].to_numpy()
        # If every placing and price of one race agrees, other names are only other spellings.
        pair, _, _ = self._shared_runners(one, other, ignore_names=self._same_hash("by_odds", one, other))
        same[~same] = 2 * np.bincount(pair, minlength=len(one)) >= np.minimum(sizes[one], sizes[other])
        return same

    def renamed(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return whether each pair places its numbers alike beyond chance, but names some differently."""
        pair, left, right = self._shared_runners(one, other, ignore_names=True)
        runs = self.finishers[["number", "position"]].to_numpy()
        alike = np.bincount(pair, (runs[left] == runs[right]).all(axis=1) & (runs[left, 1] > 0), len(one))
        named_alike = np.bincount(self._shared_runners(one, other)[0], minlength=len(one))
        placings = self.table["placings"].to_numpy()[[one, other]].min(axis=0)
        names_differ = named_alike < np.bincount(pair, minlength=len(one))
        return names_differ & (alike >= np.maximum(_MIN_FINISHERS, _MIN_AGREEMENT * placings))

    def copies(self, keys: pd.DataFrame, lone: np.ndarray | bool = False) -> pd.DataFrame:
        """Return each result that is the `copy` of an `original` in another race, and if their `meeting` is.

        `lone` says whether a result is its source's only one of its meeting. The original is the earliest
        result, but one with odds or times comes first, and then one that is not lone.
        """
        table = self.table.assign(lone=lone).join(keys, on="race")
        table = table[table["size"] >= _MIN_FINISHERS - 1]
        table = table.sort_values(["measured", "lone", "race"], ascending=[False, True, True])
        candidates = [_collisions(table, name) for name in ("by_odds", "by_id", "by_name", "by_number")]
        pairs = pd.concat(candidates).drop_duplicates(ignore_index=True)
        original, copy = pairs["original"].to_numpy(), pairs["copy"].to_numpy()
        one, other = (table.loc[side].reset_index(drop=True) for side in (original, copy))

        same = self._same_running(original, copy)
        # Whatever their horses' names, the races of one day or of two meetings do not share odds by chance.
        exact = self._same_hash("by_odds", original, copy) & (one["placings"] >= _MIN_FINISHERS).to_numpy()
        same_day = one["date"] == other["date"]
        exact &= (same_day | (one["race_no"] == other["race_no"])).to_numpy()
        races = one["race"].where(same | exact).groupby([one["date"], other["date"]]).transform("nunique")
        return pairs.assign(meeting=races > 1)[same | (exact & (same_day | (races > 1)))]

    def _same_hash(self, name: str, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        hashes = self.table[name].to_numpy()
        return (hashes[one] == hashes[other]) & (hashes[one] != 0)

    def _same_running(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return whether each pair places most of its horses alike, at nearly the same odds and times."""
        pair, left, right = self._shared_runners(one, other)
        position, odds, seconds = (self.finishers[name].to_numpy() for name in _MEASURES)
        placed, agree = (position[left] > 0) & (position[right] > 0), position[left] == position[right]
        alike = np.bincount(pair, agree | ~placed, len(one))
        gaps = pd.DataFrame(
            {"odds": np.log(odds[left] / odds[right]), "time": seconds[left] - seconds[right]}
        )
        odds_gap, time_gap = gaps.abs().groupby(pair).mean().reindex(range(len(one))).to_numpy().T
        named = self._same_hash("by_id", one, other) | self._same_hash("by_name", one, other)
        long = named & (np.bincount(pair, placed & agree, len(one)) >= _LONG_ORDER)
        enough = np.select(
            [time_gap >= 0, odds_gap >= 0], [alike >= _MIN_FINISHERS - 1, alike >= _MIN_FINISHERS], long
        )
        sizes = self.table["size"].to_numpy()
        enough &= alike >= _MIN_AGREEMENT * np.maximum(sizes[one], sizes[other])
        return enough & ~((odds_gap > MAX_ODDS_GAP) | (time_gap > _MAX_TIME_GAP))

    def _shared_runners(
        self, one: np.ndarray, other: np.ndarray, ignore_names: np.ndarray | bool = False
    ) -> np.ndarray:
        """Return three arrays: the pair, and the two rows in `finishers`, of each horse that a pair shares.

        Where names cannot be compared, or are to be ignored, any two of number, placing and odds match.
        """
        if not len(one):
            return np.zeros((3, 0), dtype=np.int64)
        left, right = self._runners_by_pair(one), self._runners_by_pair(other)
        found = match_horses(left, right)
        ignored = np.broadcast_to(ignore_names, len(one))[left["race"]]
        for columns in combinations(["number", "position", "win_odds"], 2):
            guess = match_rows(left, right, list(columns))
            comparable = left["naming"].array == right["naming"].array.take(guess)
            found = np.where((found < 0) & (ignored | ~comparable), guess, found)
        left, right = left[found >= 0], right.take(found[found >= 0]).set_axis(left.index[found >= 0])
        same = left["brand"].isna() | right["brand"].isna() | (left["brand"] == right["brand"])
        return np.array([left["race"][same], left["row"][same], right["row"][same]])

    def _runners_by_pair(self, results: np.ndarray) -> pd.DataFrame:
        """Return the results' finishers with the pair as `race`, their `row`, and their source's `naming`."""
        wanted = np.flatnonzero(self.finishers["result"].isin(results))
        rows = self.finishers.take(wanted).drop(columns="race").assign(row=wanted)
        rows = pd.DataFrame({"result": results}).reset_index(names="race").merge(rows, on="result")
        names = rows["horse"]
        naming = np.select([names.isna(), names.str.contains(NOT_LATIN)], ["id", "not latin"], "latin")
        return rows.assign(naming=pd.Series(naming).mask(rows["horse_id"].str.startswith(ANONYMOUS)))


def find_copied_races(history: History) -> np.ndarray:
    """Return the races that repeat another race's running."""
    starters = history.starters
    results = Results.of(starters, starters["race"].to_numpy(), load_spellings(history.rules.name).brands)
    pairs = results.copies(history.races[["date", "race_no"]])
    return results.table["race"].to_numpy()[pairs["copy"]]


def _collisions(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Pair each result with the first row of the table that has the same hash, if that is another race's."""
    table = table[(table[name] != 0) & table.duplicated(name, keep=False)].reset_index(names="result")
    first = table.groupby(name)[["result", "race", "lone"]].transform("first")
    # A result that recurs many times is a toy example, unless the repeats are strays from a whole meeting.
    copied = (table.groupby(name)["race"].transform("nunique") == 2) | (table["lone"] & ~first["lone"])
    pairs = pd.DataFrame({"original": first["result"], "copy": table["result"]})
    return pairs[copied & (table["race"] != first["race"])]


def _hashes(finishers: pd.DataFrame, values: pd.Series) -> np.ndarray:
    """Hash each result's values together with their placings. The hash is 0 if any value is missing."""
    totals = np.zeros(finishers["result"].to_numpy().max(initial=-1) + 1, dtype=np.uint64)
    rows, codes = finishers[["result", "position"]].loc[values.index], values.factorize()[0]
    result = rows["result"].to_numpy()
    np.add.at(totals, result, pd.util.hash_array(rows["position"].to_numpy() * len(codes) + codes + 1))
    totals[result[codes < 0]] = 0
    return totals
