"""`kelly`'s tickets in a pool over several races. Each such pool is staked as if it were the only bet."""

import math

import numpy as np

from gayau.backtest.multi_race.parlay import MultiRaceTicket
from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import round_stakes, round_tickets
from gayau.backtest.tickets.leg_search import Aim
from gayau.backtest.tickets.leg_slip import Shortlist, budget_within, shortlist
from gayau.backtest.tickets.slip import is_limited
from gayau.strategies.growth import Portfolio

_TRIAL_STAKES = 1 / 256 / 6.0 ** np.arange(5)
"""Of the funds. The best tickets depend on their stake, so they are sought at each of these."""
_MOST_TICKETS = 100
"""Only the best are optimised together, since the cost grows with their cube."""


def kelly_tickets(race: RaceCard, pool: str, funds: float, cap: float, most: float) -> list[MultiRaceTicket]:
    """Return the tickets of greatest growth that cost at most `cap`, and stake at `most` on a combination."""
    if not (race.legs(pool) and cap >= race.rules.unit):
        return []
    # Tickets change little with the funds, so they are chosen for the nearest power of two.
    rounded, terms = 2.0 ** round(math.log2(funds)), Shortlist(race, pool).terms
    trials = dict.fromkeys(np.minimum(rounded * _TRIAL_STAKES, most).clip(min=terms.step).tolist())
    found = {
        stake: shortlist(race, pool, Aim(stake, 0, rounded, budget_within(cap, terms.unit)))
        for stake in trials
    }
    stake = max(found, key=lambda stake: stake * sum(each.gain for each in found[stake].candidates))
    best = Shortlist(race, pool, found[stake].candidates[:_MOST_TICKETS])
    if not best.candidates:
        return []
    returns, odds = np.array([(each.expected_return, each.odds) for each in best.candidates]).T
    chance, counts = returns / odds, best.counts.astype(float)
    outcomes = np.append(chance, max(1 - chance.sum(), 0))
    portfolio = Portfolio(
        outcomes, np.eye(len(outcomes), len(odds)), odds, counts, terms._replace(rebate=0), funds
    )
    stakes = np.minimum(portfolio.optimise(np.full(len(odds), min(stake, funds / 2 / counts.sum()))), most)
    if is_limited(race):
        stakes = np.minimum(round_tickets(stakes, counts, cap, terms), most)
    else:
        stakes = round_stakes(stakes, cap, terms.step)
    return best.tickets(stakes) if portfolio.growth(stakes) > 0 else []
