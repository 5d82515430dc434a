"""Bets over several races as rows of the ledger, and the prices of such rows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.backtest.multi_race.parlay import Parlay, parse_legs
from gayau.backtest.multi_race.pool import LegPrices, MultiRacePool
from gayau.backtest.multi_race.selection import leg_prefixes
from gayau.backtest.pools.combinations import format_combination
from gayau.backtest.statistics.clusters import Grouping
from gayau.backtest.tote import Tote
from gayau.data.tables import TEXT
from gayau.support.keys import pair_keys


class _Leg(NamedTuple):
    """One leg of many bets. Each distinct choice in it is held, and priced, once."""

    pool: str
    choice: np.ndarray
    """Each bet's index into the arrays below."""
    race: np.ndarray
    races: np.ndarray
    numbers: np.ndarray


class LegBets(NamedTuple):
    """Those of a ledger's bets that are in one pool, and whose legs are in the same pools."""

    pool: MultiRacePool
    rows: np.ndarray
    race: np.ndarray
    legs: list[_Leg]
    starts_later: bool
    """Whether even the first leg comes after `race`, as it may in a part of an All Up's formula."""

    def prices(self, stake: np.ndarray, closing: bool = False) -> "BetPrices":
        """Price the bets, of which each combination carries `stake` in all."""
        pool, count = self.pool, len(self.rows)
        market, chance, odds = np.ones(count), *np.ones((2, len(pool.prizes), count))
        together = np.ones(count)
        for at, leg in enumerate(self.legs):
            own = self._leg_prices(at + self.starts_later, leg, closing)
            market *= own.market[leg.choice]
            chance *= own.chance[:, leg.choice]
            odds *= own.odds[:, leg.choice]
            sums = (np.bincount(leg.race, own.chance[0] ** power) for power in (1, 2))
            together *= pool.winners_together(leg.pool, *sums)[self.race]
        prizes = pool.returns(odds, pool.terms(self.race, closing), stake)
        probability = np.maximum(chance[0], np.finfo(float).tiny)
        odds = (chance * prizes).sum(axis=0) / probability
        # A bonus comes seldom and is large, so it adds to the variance as further winners would.
        bonus = [pool.rules.prizes[index].bonus for index in pool.prizes]
        together += (chance * prizes**2)[bonus].sum(axis=0) / np.maximum(
            probability * odds**2, np.finfo(float).tiny
        )
        return BetPrices(chance[0], market, odds, prizes, together)

    def horse_rows(self, tote: Tote) -> np.ndarray:
        """Return `[bets, picks]` of `Pool.horse_rows`, leg after leg."""
        win = tote.pools["win"]
        rows = (
            win.horse_rows(leg.races, leg.numbers, win.locate(leg.races, leg.numbers)) for leg in self.legs
        )
        return np.vstack(
            [each.astype(np.int32)[:, leg.choice] for each, leg in zip(rows, self.legs, strict=True)]
        ).T

    def _leg_prices(self, at: int, leg: _Leg, closing: bool) -> LegPrices:
        """Price each choice in one leg. One that names a horse already withdrawn counts as a factor of 1."""
        view = self.pool.view(at == 0)
        rows = view.markets.history.locate(leg.races, leg.numbers)
        market, prizes = np.ones(len(leg.races)), np.ones((2, len(self.pool.prizes), len(leg.races)))
        if (known := rows.min(axis=0) >= 0).any():
            market[known], *prizes[:, :, known] = self.pool.leg_prices(
                at, leg.pool, leg.race[known], leg.races[known], rows[:, known], closing
            )
        return LegPrices(market, *prizes)


class BetPrices(NamedTuple):
    probability: np.ndarray
    market: np.ndarray
    odds: np.ndarray
    """The expected return from every prize, over the probability of the main one."""
    prizes: np.ndarray
    """What each prize is expected to pay on 1."""
    together: np.ndarray
    """The factor on a bet's variance, from the bets that win with it and from any bonus."""


def leg_bets(tote: Tote, ledger: pd.DataFrame) -> Iterator[LegBets]:
    """Parse the rows of a ledger that have `legs`."""
    (rows,) = ledger["legs"].notna().to_numpy().nonzero()
    if not rows.size:
        return
    bets = ledger[["race", "pool", "legs", "combination"]].take(rows)
    race, texts = bets["race"].to_numpy(np.int64), pa.chunked_array(bets["combination"]).combine_chunks()
    pools, names = pd.factorize(bets["pool"])
    legs, leg_texts = pd.factorize(bets["legs"])
    opening, examples = _distinct(race, legs)
    meetings = tote.markets.meetings
    texts_of = leg_texts.take(legs[examples]).tolist()
    found = [each or () for each in map(meetings.find, race[examples].tolist(), texts_of)]
    starts_now = np.array([each[0] for each in found])[opening] == race
    kinds = 2 * pools + starts_now
    if any(tote.multi_race[name].rules.parlay_of for name in names):
        forms = pc.dictionary_encode(pc.replace_substring_regex(texts, r"[\d-]+", ""))
        kinds = pair_keys(kinds, forms.indices.to_numpy())
    for kind in pd.unique(kinds):
        (own,) = (kinds == kind).nonzero()
        pool = tote.multi_race[names[pools[own[0]]]]
        leg_pools, _ = parse_legs(texts[own[0]].as_py(), pool.default_leg_pool)
        parts = pc.dictionary_encode(pc.list_flatten(pc.split_pattern(texts.take(own), "/")))
        numbers = [parse_legs(text, "")[1][0] for text in parts.dictionary.to_pylist()]
        parsed = []
        for leg, codes in enumerate(parts.indices.to_numpy().reshape(len(own), -1).T):
            choice, first = _distinct(opening[own], codes)
            races = np.array([each[leg] if leg < len(each) else -1 for each in found])[opening[own[first]]]
            used, at = np.unique(codes[first], return_inverse=True)
            picks = np.array([numbers[code] for code in used.tolist()])[at].T
            parsed.append(_Leg(leg_pools[leg], choice, race[own[first]], races, picks))
        yield LegBets(pool, rows[own], race[own], parsed, not starts_now[own[0]])


def list_bets(tote: Tote, parlays: list[Parlay]) -> pd.DataFrame:
    """Return a row for each bet of the parlays, with its `parlay`, its stake in `cents` and its texts."""
    counts, totals, races = (
        np.array([getattr(parlay, name) for parlay in parlays], np.int64)
        for name in ("count", "total", "race")
    )
    starts = counts.cumsum() - counts
    parlay = np.repeat(np.arange(len(parlays)), counts)
    bet = np.arange(len(parlay)) - starts[parlay]
    alike = defaultdict(list)
    for at, each in enumerate(parlays):
        alike[each.pool, each.pools].append(at)
    order, texts = [], []
    for (pool, pools), chosen in alike.items():
        (rows,) = np.isin(parlay, chosen).nonzero()
        prefixes = leg_prefixes(pools, bool(tote.rules.multi_race[pool].parlay_of))
        own = np.searchsorted(chosen, parlay[rows])
        texts.append(_combinations([parlays[at] for at in chosen], prefixes, own, bet[rows]))
        order.append(rows)
    combination = pa.concat_arrays(texts).take(np.argsort(np.concatenate(order), kind="stable"))
    meetings = tote.markets.meetings
    names = {key: meetings.name(*key) for key in {(each.legs, each.race) for each in parlays}}
    by_parlay = {
        "pool": [each.pool for each in parlays],
        "selection": [each.selection for each in parlays],
        "legs": [names[each.legs, each.race] for each in parlays],
    }
    return pd.DataFrame(
        {
            "parlay": parlay,
            "race": races[parlay],
            "cents": (totals // counts)[parlay] + (bet >= (counts - totals % counts)[parlay]),
            "combination": pd.array(combination, TEXT),
            **{name: pd.array(values, TEXT).take(parlay) for name, values in by_parlay.items()},
        },
        copy=False,
    )


def quote(tote: Tote, parlays: list[Parlay], stake: float) -> pd.DataFrame:
    """Return the prices of the parlays' bets, at this stake on each."""
    if not parlays:
        return pd.DataFrame(columns=["legs", "combination", "probability", "market", "odds", "value"])
    bets = list_bets(tote, parlays)
    prices = np.empty((3, len(bets)))
    for own in leg_bets(tote, bets):
        prices[:, own.rows] = own.prices(np.full(len(own.rows), stake))[:3]
    probability, market, odds = prices
    return bets[["legs", "combination"]].assign(
        probability=probability, market=market, odds=odds, value=probability * odds - 1
    )


def _combinations(
    parlays: list[Parlay], prefixes: list[str], parlay: np.ndarray, bet: np.ndarray
) -> pa.Array:
    """Return the text of each parlay's numbered bet. The parlays' legs are all in the same pools."""
    parts = []
    for leg, prefix in reversed(list(enumerate(prefixes))):
        held = [each.combinations[leg] for each in parlays]
        counts = np.array(list(map(len, held)))
        codes, distinct = pd.factorize(np.fromiter(chain.from_iterable(held), object, counts.sum()))
        texts = pa.array([prefix + format_combination(numbers) for numbers in distinct], pa.large_string())
        bet, at = np.divmod(bet, counts[parlay])
        parts.append(texts.take(codes[(counts.cumsum() - counts)[parlay] + at]))
    return pc.binary_join_element_wise(*parts[::-1], pa.scalar("/", pa.large_string()))


def _distinct(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct pairs, and return each pair's number and a row at which each number occurs."""
    pairs = Grouping.by(pair_keys(first, second))
    return pairs.labels, pairs.example_rows()
