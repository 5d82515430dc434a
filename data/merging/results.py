"""The results that sources give, and how to tell whether two of them are one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.merging.horses import brand_of
from gayau.data.merging.names import NOT_LATIN, each, spelt
from gayau.data.readers.parts import ANONYMOUS
from gayau.data.tables import FINISHED, ODDS_CAP

_MEASURES = ["position", "win_odds", "finish_time"]
_FINISHERS = ["race", "number", "horse_id", "horse", *_MEASURES]
MOST_ODDS_GAP = 0.2
"""A gap in log odds that is still slight: twice the most that a board loses by rounding 10.9 down to 10."""
_MOST_SECONDS_GAP = 0.1
"""Some sources round times to tenths."""


@dataclass(frozen=True, eq=False)
class Results:
    """A result is one file's account of one race, with a winner and a named horse behind it."""

    table: pd.DataFrame
    """A row for each result: its `race`, first `row` among the runners, `size`, number of `placings`,
    whether it is `measured` by odds or times, and hashes of its placings.

    A hash is `by_odds`, `by_number`, `by_id` or `by_name`, and is 0 if the result lacks that column.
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
        rows = rows.assign(
            result=result,
            position=rows["position"].fillna(0),
            win_odds=rows["win_odds"].clip(upper=ODDS_CAP),
            brand=each(rows["horse_id"].mask(rows["horse_id"].str.isdecimal()), brand_of),
        )
        marks = {
            "by_odds": rows["win_odds"],
            "by_number": rows["number"].where(rows["position"] > 0),
            "by_id": rows["brand"].fillna(rows["horse_id"]),
            "by_name": rows["horse"].str.upper(),
        }
        table = pd.DataFrame({name: _hashes(rows, values, len(first)) for name, values in marks.items()})
        table["race"], table["row"] = rows["race"].to_numpy()[first], rows.index[first]
        table["size"], table["placings"] = np.bincount(result), np.bincount(result, rows["position"] > 0)
        table["measured"] = np.bincount(result, rows["win_odds"].notna() | rows["finish_time"].notna()) > 0
        return cls(table, rows)

    def equal(self, mark: str, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether each pair of results has this hash, and the same."""
        hashes = self.table[mark].to_numpy()
        return (hashes[one] == hashes[other]) & (hashes[one] != 0)

    def same_horses(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether each pair of results shares at least half of the shorter one's horses."""
        same = self.equal("by_id", one, other) | self.equal("by_name", one, other)
        one, other, sizes = one[~same], other[~same], self.table["size"].to_numpy()
        # With every placing and price of one race alike, other names are only other spellings.
        respelt = self.equal("by_odds", one, other)
        shared = np.bincount(self._shared_runners(one, other, respelt)[0], minlength=len(one))
        same[~same] = 2 * shared >= np.minimum(sizes[one], sizes[other])
        return same

    def same_running(self, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each pair places all its horses alike at nearly the same odds and times, and has times."""
        pair, left, right = self._shared_runners(one, other, np.zeros(len(one), dtype=bool))
        position, odds, seconds = (self.finishers[name].to_numpy() for name in _MEASURES)
        alike = np.bincount(pair, position[left] == position[right], len(one))
        gaps = pd.DataFrame(
            {"odds": np.log(odds[left] / odds[right]), "time": seconds[left] - seconds[right]}
        )
        gaps = gaps.abs().groupby(pair).mean().reindex(range(len(one)))
        differ = (gaps["odds"] > MOST_ODDS_GAP) | (gaps["time"] > _MOST_SECONDS_GAP)
        near = (gaps.notna().any(axis=1) & ~differ).to_numpy()
        return near & (alike == self.table["size"].to_numpy()[one]), gaps["time"].notna().to_numpy()

    def _shared_runners(
        self, one: np.ndarray, other: np.ndarray, respelt: np.ndarray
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
        comparable = equal(pd.Series(naming).mask(anonymous)) & ~respelt[pair]
        clues = sum(equal(rows[name]).astype(np.int8) for name in ("number", "position", "win_odds"))
        same = equal(spelt(rows["horse"])) | (~comparable & (clues >= 2))
        same |= equal(rows["horse_id"])
        branded = rows["brand"].notna().to_numpy()
        same = np.where(branded[left] & branded[right], equal(rows["brand"]), same)
        found = pd.DataFrame({"pair": pair[same], "left": chosen[left[same]], "right": chosen[right[same]]})
        return tuple(found.drop_duplicates(["pair", "left"]).to_numpy().T)


def _hashes(finishers: pd.DataFrame, values: pd.Series, results: int) -> np.ndarray:
    """A hash of each result's placings together with these values, or 0 where it lacks any of them."""
    codes = values.factorize()[0]
    hashes = pd.util.hash_array(finishers["position"].to_numpy() * len(codes) + codes + 1)
    totals = np.zeros(results, dtype=np.uint64)
    np.add.at(totals, finishers["result"].to_numpy()[codes >= 0], hashes[codes >= 0])
    return np.where(np.bincount(finishers["result"], codes < 0, results) > 0, 0, totals)
