"""The crowd's money, and what the tote pays from it."""

from itertools import combinations, permutations
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.rules import PoolRules, Rules
from gayau.data.simulation.running import DISCOUNTS
from gayau.data.tables import DIVIDEND_STAKE, POOLS, Pool

_LONGSHOT_BIAS = 1.04
_BLIND_MONEY = 0.002
"""What every starter attracts, however hopeless."""
_UNEVENNESS = {"win": 0.0, "place": 0.12}
_EXOTIC_UNEVENNESS = 0.2
"""How far a pool's dividends stray, in logs, from their fair value."""


class Payouts(NamedTuple):
    race: np.ndarray
    picks: np.ndarray
    """The winning combinations, as runners' columns."""
    dividend: np.ndarray


def crowd(strength: np.ndarray, started: np.ndarray, pool: str = "win") -> np.ndarray:
    """Each runner's chance of winning, as the pool's crowd sees it.

    Only the Win crowd overbets longshots. Compounded over several places, that bias could beat the take.
    """
    if pool != "win":
        return _normalised(np.exp(strength) * started)
    shares = _normalised(np.exp(strength / _LONGSHOT_BIAS) * started)
    return _normalised(shares + _BLIND_MONEY * started)


def displayed_odds(shares: np.ndarray, days: np.ndarray, rules: Rules) -> np.ndarray:
    """The Win dividend for a stake of 1, cut off to one decimal, or from 10 to a whole number."""
    win = rules.pools["win"]
    dividend = _declared(win.paid_out.on(days)[:, None] / np.where(shares > 0, shares, np.nan), win)
    odds = dividend / DIVIDEND_STAKE
    return np.where(odds < 10, _cut(odds, 0.1), _cut(odds, 1))


def payouts(
    name: str,
    shares: np.ndarray,
    position: np.ndarray,
    days: np.ndarray,
    rules: Rules,
    rng: np.random.Generator,
) -> list[Payouts]:
    """A pool's dividends. Its `crowd` backs each combination in proportion to the chance that it sees."""
    pool, pool_rules = POOLS[name], rules.pools[name]
    starters = (shares > 0).sum(axis=1)
    places = np.where((name == "place") & (starters < rules.three_places_from), 2, pool.places)
    places[starters < pool_rules.least_starters] = 0
    spread = _UNEVENNESS.get(name, _EXOTIC_UNEVENNESS)
    paid = []
    for count in sorted(set(places) - {0}):
        races, shape = np.flatnonzero(places == count), pool._replace(places=count)
        row, picks, part = _winners(position[races], shape)
        race = races[row]
        backing = _chance(shares[race], picks, shape) / rng.lognormal(-(spread**2) / 2, spread, len(race))
        # Somebody holds at least one ticket, which can win no more than the whole pool.
        backing = np.maximum(backing, rules.unit / pool_rules.size.on(days[race]))
        odds = pool_rules.paid_out.on(days[race]) * part / backing
        paid.append(Payouts(race, picks, _declared(odds, pool_rules)))
    return paid


def _winners(position: np.ndarray, pool: Pool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each winning combination's race and picks, and the part of a full dividend that it earns.

    A dead heat counts as both of the orders that could have been, at half each.
    """
    nudge = np.arange(position.shape[1]) * 1e-3
    orders = [(position + way * nudge).argsort(axis=1) for way in (1, -1)]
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


def _chance(shares: np.ndarray, picks: np.ndarray, pool: Pool) -> np.ndarray:
    """The chance that each row's picks win the pool."""
    stages = [_normalised(shares**discount) for discount in DISCOUNTS[: pool.places]]
    rows, width = np.arange(len(shares))[:, None, None], shares.shape[1]
    # Every way of filling the places that the picks leave open, and then every order of them all.
    fillers = np.array(list(combinations(range(width), pool.places - pool.picks)), dtype=np.int64)
    runners = np.concatenate(
        [np.repeat(picks[:, None], len(fillers), axis=1), np.repeat(fillers[None], len(picks), axis=0)], 2
    )
    distinct = (runners[..., : pool.picks, None] != runners[..., None, pool.picks :]).all(axis=(2, 3))
    held = [np.moveaxis(stage[rows, runners] * distinct[..., None], 2, 0).copy() for stage in stages]
    total = np.zeros(distinct.shape)
    for order in [tuple(range(pool.places))] if pool.ordered else permutations(range(pool.places)):
        chance = 1.0
        for place, runner in enumerate(order):
            chance = chance * held[place][runner] / (1 - sum(held[place][ahead] for ahead in order[:place]))
        total += chance
    return total.sum(axis=1)


def _declared(odds: np.ndarray, rules: PoolRules) -> np.ndarray:
    return np.maximum(_cut(odds * DIVIDEND_STAKE, rules.dividend_step), rules.least_dividend)


def _cut(values: np.ndarray, step: float) -> np.ndarray:
    return (np.floor(values / step + 1e-9) * step).round(2)


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=1, keepdims=True)
