"""The results that sources give, and how to tell whether two of them are one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.importing.merging.horses import brand_of
from gayau.data.importing.merging.names import NOT_LATIN, each, spelt
from gayau.data.importing.readers.parts import ANONYMOUS
from gayau.data.tables import FINISHED, ODDS_CAP

_MEASURES = ["position", "win_odds", "finish_time"]
_FINISHERS = ["race", "number", "horse_id", "horse", *_MEASURES]
MOST_ODDS_GAP = 0.2
"""A gap in log odds that is still slight: twice the most that a board loses by rounding 10.9 down to 10."""
_MOST_SECONDS_GAP = 0.1
"""Some sources round times to tenths."""
LEAST_FINISHERS = 5
"""Fewer horses may really meet again in one order at like odds. One fewer will do if times agree too."""
_LONG_ORDER = 7
"""Orders of fewer horses than this (5,040 of them) recur too often to be evidence by themselves."""
_FIRST_HOME = 3
_LEAST_ALIKE = 0.75
"""The share of a field that a faulty copy still places alike: all but two swapped horses of eight."""


@dataclass(frozen=True, eq=False)
class Results:
    """A result is one file's account of one race, with a winner and a named horse behind it."""

    table: pd.DataFrame
    """A row for each result: its `race`, first `row` among the runners, `size`, number of `placings`,
    whether it is `priced`, or `measured` by odds or times, and hashes that find results like it.

    `by_id` and `by_name` cover the first three home, `by_number` the first seven, and `by_odds` the whole
    field. A hash is 0 if the result lacks that column.
    """
    finishers: pd.DataFrame
    """Their rows, each with its `result`. Those without a placing have position 0."""

    @classmethod
    def of(cls, runners: pd.DataFrame, source: np.ndarray) -> "Results":
        """`source` numbers the runners' rows by the race and the file that they are from."""
        named = runners["horse_id"].notna() | runners["horse"].notna()
        finished = (named & (runners["status"] == FINISHED)).to_numpy()
        won = finished & (runners["position"] == 1).to_numpy()
        whole = (np.bincount(source, won) > 0) & (np.bincount(source, finished) > 1)
        rows = runners.loc[finished & whole[source], _FINISHERS]
        _, first, result = np.unique(source[finished & whole[source]], return_index=True, return_inverse=True)
        position = rows["position"].fillna(0).to_numpy()
        rows = rows.assign(result=result, position=position, win_odds=rows["win_odds"].clip(upper=ODDS_CAP))
        table = pd.DataFrame({"race": rows["race"].to_numpy()[first], "row": rows.index[first]})
        table["size"], table["placings"] = np.bincount(result), np.bincount(result, position > 0)
        table["priced"] = np.bincount(result, rows["win_odds"].notna()) > 0
        table["measured"] = table["priced"] | (np.bincount(result, rows["finish_time"].notna()) > 0)
        # Where few horses have a placing, the whole field stands in for the first home.
        few = table["placings"].to_numpy()[result] < _FIRST_HOME
        home = rows[few | rows["position"].between(1, _FIRST_HOME)]
        numbered = rows.loc[rows["position"].between(1, _LONG_ORDER), "number"]
        table["by_id"] = _hashes(rows, _brands(home["horse_id"]).fillna(home["horse_id"]))
        table["by_name"] = _hashes(rows, home["horse"].str.upper())
        table["by_number"] = _hashes(rows, numbered) * (table["placings"] >= _LONG_ORDER)
        table["by_odds"] = _hashes(rows, rows["win_odds"])
        return cls(table, rows)

    def equal(self, mark: str, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether each pair of results has this hash, and the same."""
        hashes = self.table[mark].to_numpy()
        return (hashes[one] == hashes[other]) & (hashes[one] != 0)

    def same_horses(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether each pair of results has the same first home, or half of the shorter one's horses."""
        same = self.equal("by_id", one, other) | self.equal("by_name", one, other)
        one, other, sizes = one[~same], other[~same], self.table["size"].to_numpy()
        # With every placing and price of one race alike, other names are only other spellings.
        respelt = self.equal("by_odds", one, other)
        shared = np.bincount(self._shared_runners(one, other, respelt)[0], minlength=len(one))
        same[~same] = 2 * shared >= np.minimum(sizes[one], sizes[other])
        return same

    def respelt(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether each pair places its numbers alike beyond chance, but gives some of them other names."""
        pair, left, right = self._shared_runners(one, other, respelt=True)
        runs = self.finishers[["number", "position"]].to_numpy()
        alike = np.bincount(pair, (runs[left] == runs[right]).all(axis=1) & (runs[left, 1] > 0), len(one))
        named = np.bincount(self._shared_runners(one, other)[0], minlength=len(one))
        placings = self.table["placings"].to_numpy()[[one, other]].min(axis=0)
        renamed = named < np.bincount(pair, minlength=len(one))
        return renamed & (alike >= np.maximum(LEAST_FINISHERS, _LEAST_ALIKE * placings))

    def same_running(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether each pair places most of its horses alike, at nearly the same odds and times if given."""
        pair, left, right = self._shared_runners(one, other)
        position, odds, seconds = (self.finishers[name].to_numpy() for name in _MEASURES)
        placed, agree = (position[left] > 0) & (position[right] > 0), position[left] == position[right]
        alike = np.bincount(pair, agree | ~placed, len(one))
        gaps = pd.DataFrame(
            {"odds": np.log(odds[left] / odds[right]), "time": seconds[left] - seconds[right]}
        )
        odds_gap, time_gap = gaps.abs().groupby(pair).mean().reindex(range(len(one))).to_numpy().T
        named = self.equal("by_id", one, other) | self.equal("by_name", one, other)
        long = named & (np.bincount(pair, placed & agree, len(one)) >= _LONG_ORDER)
        enough = np.select(
            [time_gap >= 0, odds_gap >= 0], [alike >= LEAST_FINISHERS - 1, alike >= LEAST_FINISHERS], long
        )
        sizes = self.table["size"].to_numpy()
        enough &= alike >= _LEAST_ALIKE * np.maximum(sizes[one], sizes[other])
        return enough & ~((odds_gap > MOST_ODDS_GAP) | (time_gap > _MOST_SECONDS_GAP))

    def _shared_runners(
        self, one: np.ndarray, other: np.ndarray, respelt: np.ndarray | bool = False
    ) -> tuple[np.ndarray, ...]:
        """For each horse that two results share, their pair and its two rows in `finishers`.

        Where sources name horses in different ways, any two of number, placing and odds identify one.
        """
        chosen = np.flatnonzero(self.finishers["result"].isin(np.append(one, other)))
        rows = self.finishers.take(chosen)
        places = pd.DataFrame({"result": rows["result"].to_numpy(), "row": np.arange(len(rows))})
        sides = [pd.DataFrame({"result": side}).reset_index().merge(places) for side in (one, other)]
        pair, left, right = pd.merge(*sides, on="index")[["index", "row_x", "row_y"]].to_numpy().T

        def equal(values: pd.Series) -> np.ndarray:
            codes = values.factorize()[0]
            return (codes[left] == codes[right]) & (codes[left] >= 0)

        naming = np.where(
            rows["horse"].isna(), "id", np.where(rows["horse"].str.contains(NOT_LATIN), "local", "latin")
        )
        anonymous = rows["horse_id"].str.startswith(ANONYMOUS).to_numpy()
        comparable = equal(pd.Series(naming).mask(anonymous)) & ~np.broadcast_to(respelt, len(one))[pair]
        clues = sum(equal(rows[name]).astype(np.int8) for name in ("number", "position", "win_odds"))
        same = equal(spelt(rows["horse"])) | (~comparable & (clues >= 2))
        same |= equal(rows["horse_id"])
        brands = _brands(rows["horse_id"])
        branded = brands.notna().to_numpy()
        same = np.where(branded[left] & branded[right], equal(brands), same)
        found = pd.DataFrame({"pair": pair[same], "left": chosen[left[same]], "right": chosen[right[same]]})
        return tuple(found.drop_duplicates(["pair", "left"]).to_numpy().T)


def _brands(ids: pd.Series) -> pd.Series:
    return each(ids.mask(ids.str.isdecimal()), brand_of)


def _hashes(finishers: pd.DataFrame, values: pd.Series) -> np.ndarray:
    """For each result, a hash of these finishers' values and placings, or 0 if it lacks any of the values."""
    totals = np.zeros(finishers["result"].to_numpy().max(initial=-1) + 1, dtype=np.uint64)
    rows, codes = finishers[["result", "position"]].loc[values.index], values.factorize()[0]
    result = rows["result"].to_numpy()
    np.add.at(totals, result, pd.util.hash_array(rows["position"].to_numpy() * len(codes) + codes + 1))
    totals[result[codes < 0]] = 0
    return totals
