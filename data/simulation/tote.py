"""The simulated market: the crowd's money, the boards before the off, and the dividends."""

from dataclasses import replace
from itertools import combinations, permutations
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.rules import PoolRules, Rules
from gayau.data.simulation.careers import Runs
from gayau.data.simulation.running import DISCOUNTS
from gayau.data.tables import DIVIDEND_STAKE, POOLS, PoolShape

BOARD_MINUTES = (2, 10, 120)
"""How many minutes before the off each board is read."""

_BOARD_NOISE = (0.17, 0.12, 0.2)
"""The error, in log odds, that each board adds to that of the next one. It is set so that odds move as real
ones do: by about 0.29 from two minutes before the off, and by 0.36 from an hour or more."""
_BOARDLESS_EVERY = 5
"""One meeting in this many has no boards."""
_LONGSHOT_BIAS = 1.04
_MINIMUM_SHARE = 0.002
"""The share of the Win pool that every starter attracts, however hopeless."""
_DIVIDEND_NOISE = {"win": 0.0, "place": 0.12}
_EXOTIC_DIVIDEND_NOISE = 0.2
"""The standard deviation of a pool's log dividends about their fair value."""


class Payouts(NamedTuple):
    race: np.ndarray
    picks: np.ndarray
    """The winning combinations, as runners' columns."""
    dividend: np.ndarray


def crowd(strength: np.ndarray, started: np.ndarray, pool: str = "win") -> np.ndarray:
    """Return each runner's chance of winning, as the pool's crowd sees it.

    Only the Win crowd overbets longshots. Compounded over several places, that bias could beat the take.
    """
    if pool != "win":
        return _normalised(np.exp(strength) * started)
    shares = _normalised(np.exp(strength / _LONGSHOT_BIAS) * started)
    return _normalised(shares + _MINIMUM_SHARE * started)


def displayed_odds(shares: np.ndarray, days: np.ndarray, rules: Rules) -> np.ndarray:
    """Return the Win dividend on 1, rounded down to one decimal, or from 10 to a whole number."""
    win = rules.pools["win"]
    dividend = _declared_dividend(win.paid_out.on(days)[:, None] / np.where(shares > 0, shares, np.nan), win)
    odds = dividend / DIVIDEND_STAKE
    return np.where(odds < 10, _round_down(odds, 0.1), _round_down(odds, 1))


def boards(runs: Runs, rules: Rules, rng: np.random.Generator) -> np.ndarray:
    """Return the pre-off Win odds by board, race and runner. They are NaN at a meeting without boards."""
    steps = rng.normal(0, np.reshape(_BOARD_NOISE, (-1, 1, 1)), (len(BOARD_MINUTES), *runs.public.shape))
    shares = [crowd(runs.public + noise, runs.started) for noise in steps.cumsum(axis=0)]
    odds = [displayed_odds(each, runs.day, rules) for each in shares]
    meeting = np.unique(runs.day, return_inverse=True)[1]
    return np.where((meeting % _BOARDLESS_EVERY == 1)[:, None], np.nan, odds)


def payouts(
    name: str,
    shares: np.ndarray,
    position: np.ndarray,
    days: np.ndarray,
    rules: Rules,
    rng: np.random.Generator,
) -> list[Payouts]:
    """Return a pool's dividends. Its `crowd` backs each combination in proportion to its perceived chance."""
    pool, pool_rules = POOLS[name], rules.pools[name]
    starters = (shares > 0).sum(axis=1)
    places = np.where((name == "place") & (starters < rules.three_places_from), 2, pool.places)
    places[starters < pool_rules.least_starters] = 0
    spread = _DIVIDEND_NOISE.get(name, _EXOTIC_DIVIDEND_NOISE)
    paid = []
    for count in sorted(set(places) - {0}):
        races, shape = np.flatnonzero(places == count), replace(pool, places=count)
        row, picks, part = _winners(position[races], shape)
        race = races[row]
        backing = _chance(shares[race], picks, shape) / rng.lognormal(-(spread**2) / 2, spread, len(race))
        # Somebody holds at least one ticket, which can win no more than the whole pool.
        backing = np.maximum(backing, rules.unit / pool_rules.size.on(days[race]))
        odds = pool_rules.paid_out.on(days[race]) * part / backing
        paid.append(Payouts(race, picks, _declared_dividend(odds, pool_rules)))
    return paid


def _winners(position: np.ndarray, pool: PoolShape) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each winning combination's race and picks, and the fraction of a full dividend that it earns.

    A dead heat counts as both of the orders that could have been, at half each.
    """
    nudge = np.arange(position.shape[1]) * 1e-3
    orders = [(position + direction * nudge).argsort(axis=1) for direction in (1, -1)]
    races = np.arange(len(position))
    tickets = [
        np.column_stack([races, order[:, chosen]])
        for order in orders
        for chosen in combinations(range(pool.places), pool.picks)
    ]
    if 1 < pool.picks < pool.places:
        # Quinella Place also pays on the two that dead-heat for third.
        thirds = np.column_stack([races, *(order[:, 2] for order in orders)])
        tickets.append(thirds[(position == 3).sum(axis=1) == 2])
    stacked = np.concatenate(tickets)
    if not pool.ordered:
        stacked[:, 1:].sort(axis=1)
    counts = pd.DataFrame(stacked).value_counts().sort_index()
    won = counts.index.to_frame().to_numpy()
    race, times = won[:, 0], counts.to_numpy()
    return race, won[:, 1:], comb(pool.places, pool.picks) * times / np.bincount(race, times)[race]


def _chance(shares: np.ndarray, picks: np.ndarray, pool: PoolShape) -> np.ndarray:
    """Return the chance that each row's picks win the pool, by the discounted Harville model."""
    stages = [_normalised(shares**discount) for discount in DISCOUNTS[: pool.places]]
    rows, width = np.arange(len(shares))[:, None, None], shares.shape[1]
    # Every way of filling the places that the picks leave open, and then every order of them all.
    fillers = np.array(list(combinations(range(width), pool.places - pool.picks)), dtype=np.int64)
    runners = np.concatenate(
        [np.repeat(picks[:, None], len(fillers), axis=1), np.repeat(fillers[None], len(picks), axis=0)], 2
    )
    distinct = (runners[..., : pool.picks, None] != runners[..., None, pool.picks :]).all(axis=(2, 3))
    by_place = [np.moveaxis(stage[rows, runners] * distinct[..., None], 2, 0).copy() for stage in stages]
    total = np.zeros(distinct.shape)
    for order in [tuple(range(pool.places))] if pool.ordered else permutations(range(pool.places)):
        chance = 1.0
        for place, runner in enumerate(order):
            share = by_place[place]
            chance = chance * share[runner] / (1 - sum(share[ahead] for ahead in order[:place]))
        total += chance
    return total.sum(axis=1)


def _declared_dividend(odds: np.ndarray, rules: PoolRules) -> np.ndarray:
    return np.maximum(_round_down(odds * DIVIDEND_STAKE, rules.dividend_step), rules.least_dividend)


def _round_down(values: np.ndarray, step: float) -> np.ndarray:
    return (np.floor(values / step + 1e-9) * step).round(2)


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=1, keepdims=True)
