"""Do the intervals and verdicts hold their stated rates?

    python -m benchmarks.verdicts [LEDGERS]

Each case judges many invented ledgers whose true return is known. The null is a fair bet: every
combination wins with probability 1/odds. For bets over several races, whole race days are run, so that
tickets which share a leg share its result.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.backtest.engine import settle
from gayau.backtest.multi_race.selection import MultiSelection
from gayau.backtest.statistics.verdict import Doubts, reach_verdict
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.tables import ANY_LEG, LEG_SHAPES, POOLS, Tables
from gayau.research.sweeps.walk_forward import choices, leaders

LEDGERS = 2000
SIZES = (50, 200, 1000, 5000)
DAYS = (10, 30, 90, 450)
"""The periods of the bets over several races. A Hong Kong season has about 90 days."""
RACES_A_DAY = 9
RUNNERS = 10
ORDERS = np.array(list(permutations(range(1, RUNNERS + 1), 3)))
"""Every order of the first three."""

Maker = Callable[[np.random.Generator, int, float], pd.DataFrame]
"""Invents a ledger of about so many bets or, over several races, of so many days. Its true ROI is given."""


def ledger_of(race, odds, won, stake=100.0, pool="win", paid=None) -> pd.DataFrame:
    """Return a ledger of bets chosen before the off, so that no cut for late money hides a false verdict."""
    return pd.DataFrame(
        {
            "race": race,
            "date": np.datetime64("2020-01-01", "us") + race // RACES_A_DAY * np.timedelta64(3, "D"),
            "pool": pool,
            "stake": stake,
            "payout": np.where(won, stake * (odds if paid is None else paid), 0.0),
            "rebate": 0.0,
            "outcome": np.where(won, "won", "lost"),
            "odds": odds,
            "probability": 1 / odds,
            "market": 1 / odds,
            "ticket": np.arange(len(race)),
            "volume_share": np.nan,
            "preoff": True,
            "runner": -1,
        }
    )


def log_uniform(random: np.random.Generator, least: float, most: float, size) -> np.ndarray:
    return np.exp(random.uniform(np.log(least), np.log(most), size))


def singles(least, most, random, bets, roi, uneven=False) -> pd.DataFrame:
    """One Win bet a race."""
    odds = log_uniform(random, least, most, bets)
    stake = 10 * np.ceil(random.lognormal(2, 1, bets)) if uneven else 100.0
    return ledger_of(np.arange(bets), odds, random.random(bets) < (1 + roi) / odds, stake)


def rivals(random, bets, roi) -> pd.DataFrame:
    """Five Win bets a race, of which at most one wins."""
    odds = log_uniform(random, 6.5, 30, (bets // 5, 5))
    reach, draw = ((1 + roi) / odds).cumsum(axis=1), random.random((len(odds), 1))
    won = np.diff(draw < reach, axis=1, prepend=False)
    return ledger_of(np.arange(odds.size) // 5, odds.ravel(), won.ravel())


def across_pools(random, bets, roi) -> pd.DataFrame:
    """The same horses in four pools, so that each harder bet wins only when the easier ones do."""
    odds = log_uniform(random, 8, 30, (bets // 4, 1)) * [1, 1.5, 2, 3]
    won = random.random((len(odds), 1)) < (1 + roi) / odds
    pools = np.tile(["quinella_place", "quinella", "forecast", "tierce"], len(odds))
    return ledger_of(np.arange(odds.size) // 4, odds.ravel(), won.ravel(), pool=pools)


def streaky_days(random, bets, roi) -> pd.DataFrame:
    """Whole days go well or badly, as under a track bias."""
    odds = log_uniform(random, 3, 8, bets)
    form = random.choice([0.2, 1.8], bets)[np.arange(bets) // RACES_A_DAY]
    return ledger_of(np.arange(bets), odds, random.random(bets) < form * (1 + roi) / odds)


def estimated_dividends(random, bets, roi) -> pd.DataFrame:
    """Exotic bets, whose dividends scatter about the estimate."""
    odds = log_uniform(random, 20, 1000, bets)
    paid = odds * random.lognormal(-(0.5**2) / 2, 0.5, bets)
    return ledger_of(np.arange(bets), odds, random.random(bets) < (1 + roi) / odds, pool="trio", paid=paid)


MAKERS: dict[str, Maker] = {
    "favourites (1.5 to 4)": partial(singles, 1.5, 4),
    "odds of 3 to 8": partial(singles, 3, 8),
    "odds of 30 to 99": partial(singles, 30, 99),
    "odds of 30 to 300": partial(singles, 30, 300),
    "odds of 1.5 to 99": partial(singles, 1.5, 99),
    "uneven stakes, 2 to 30": partial(singles, 2, 30, uneven=True),
    "five rivals a race": rivals,
    "four pools at once": across_pools,
    "streaky days": streaky_days,
    "exotics, 20 to 1,000": estimated_dividends,
}


class Ticket(NamedTuple):
    """A ticket that is bought in these races of every day. Runners are numbered from the favourite."""

    pool: str
    selection: str
    races: tuple[int, ...]


class Leg(NamedTuple):
    """What some runners must do in one of the day's races, as a name in `LEG_SHAPES` or `POOLS`."""

    race_no: int
    kind: str
    numbers: tuple[int, ...]
    fails: bool = False

    def orders(self) -> np.ndarray:
        """Return which of `ORDERS` bring it about."""
        shape = (POOLS | LEG_SHAPES)[self.kind]
        named = np.isin(ORDERS[:, shape.first - 1 : shape.places], self.numbers).sum(axis=1)
        return (named == shape.picks) != self.fails


class FairPrize(NamedTuple):
    """A prize that returns `share` of a bet's stake on average. A bet's first is its main prize."""

    bet: int
    share: float
    legs: list[Leg]


def bets_of(ticket: Ticket, first: int) -> list[list[Leg]]:
    """Return the legs of each bet on a ticket that is bought in race `first`."""
    if ticket.pool == "win":
        return [[Leg(first, "win", (int(number),))] for number in ticket.selection.split(",")]
    rules = load_rules().multi_race[ticket.pool]
    selection = MultiSelection.read(ticket.pool, rules, ticket.selection)
    choices = [
        [Leg(first + at, leg.pool if rules.parlay_of else rules.leg, numbers) for numbers in leg.combinations]
        for at, leg in enumerate(selection.legs)
    ]
    return [list(bet) for parlay in selection.parlays for bet in product(*(choices[at] for at in parlay))]


def prizes_of(bet: int, pool: str, legs: list[Leg]) -> list[FairPrize]:
    """Return a bet's prizes. A consolation that ignores the last leg goes to those who lose it."""
    if pool in ("win", "all_up"):
        return [FairPrize(bet, 1, legs)]

    def asked(leg: Leg, kind: str) -> Leg:
        return leg._replace(fails=True) if kind == ANY_LEG else leg._replace(kind=kind)

    prizes = load_rules().multi_race[pool].prizes
    return [FairPrize(bet, each.share, list(map(asked, legs, each.wins))) for each in prizes if each.share]


def engine_ledger(chance: np.ndarray, bets: pd.DataFrame) -> pd.DataFrame:
    """Return the engine's ledger of the same bets on each day. `chance` is `[days, races, runners]`."""
    dates = pd.date_range("2020-01-01", periods=len(chance), freq="3D")
    keys = [dates, ["ST"], range(1, RACES_A_DAY + 1), range(1, RUNNERS + 1)]
    runners = pd.MultiIndex.from_product(keys, names=["date", "venue", "race_no", "number"]).to_frame(False)
    races = runners.drop(columns="number").drop_duplicates()
    history = History.of(Tables.of(races=races, runners=runners.assign(win_odds=0.82 / chance.ravel())))
    tote = Tote(Forecasts("fair", history, history.board("final"), chance.ravel()))
    bets = pd.DataFrame({"day": range(len(chance))}).merge(bets, how="cross")
    bets = bets.assign(race=bets["day"] * RACES_A_DAY + bets["first"] - 1, stake=10.0)
    return settle(tote, bets[["race", "pool", "legs", "combination", "stake"]]).sort_index()


@cache
def race_days(tickets: tuple[Ticket, ...], days: int) -> Callable[[np.random.Generator, float], pd.DataFrame]:
    """Draw the days' cards, and return the function that runs the races and pays each prize at fair odds.

    Finishing orders follow Harville's formula. The ledger's `legs` and `together` are the engine's own.
    """
    strength = -np.sort(-np.random.default_rng(days).lognormal(0, 1, (days, RACES_A_DAY, RUNNERS)))
    win = strength / strength.sum(axis=2, keepdims=True)
    first, second, third = (win[:, :, numbers - 1] for numbers in ORDERS.T)
    order_chance = first * second / (1 - first) * third / (1 - first - second)

    rows, prizes = [], []
    for ticket in tickets:
        for race_no in ticket.races:
            for legs in bets_of(ticket, race_no):
                prizes += prizes_of(len(rows), ticket.pool, legs)
                named = ticket.pool == "all_up" and {leg.kind for leg in legs} != {"win"}
                picks = ("-".join(map(str, leg.numbers)) for leg in legs)
                parts = (
                    f"{leg.kind} {pick}" if named else pick for leg, pick in zip(legs, picks, strict=True)
                )
                races = None if ticket.pool == "win" else "/".join(str(leg.race_no) for leg in legs)
                rows.append((race_no, ticket.pool, races, "/".join(parts)))
    ledger = engine_ledger(win, pd.DataFrame(rows, columns=["first", "pool", "legs", "combination"]))

    # Shorter bets are padded with a leg that is certain.
    certain, most = Leg(1, ANY_LEG, ()), max(len(prize.legs) for prize in prizes)
    padded = [prize.legs + [certain] * (most - len(prize.legs)) for prize in prizes]
    codes = {leg: code for code, leg in enumerate(dict.fromkeys(leg for legs in padded for leg in legs))}
    needs = np.array([[codes[leg] for leg in legs] for legs in padded]).T
    race, orders = np.array([leg.race_no - 1 for leg in codes]), np.array([leg.orders() for leg in codes])
    leg_chance = np.column_stack([order_chance[:, at] @ mask for at, mask in zip(race, orders, strict=True)])
    chance = leg_chance[:, needs].prod(axis=1)
    fair = np.array([prize.share for prize in prizes]) / chance
    main = np.searchsorted([prize.bet for prize in prizes], range(len(rows)))
    probability, reach = chance[:, main].ravel(), order_chance.cumsum(axis=2)[:, :, :-1]
    ledger = ledger.assign(probability=probability, market=probability, odds=1 / probability, preoff=True)
    outcomes = pd.array(["lost", "won"], "str")

    def run(random: np.random.Generator, roi: float) -> pd.DataFrame:
        result = (reach < random.random((days, RACES_A_DAY, 1))).sum(axis=2)
        won = orders[np.arange(len(codes)), result[:, race]][:, needs].all(axis=1)
        payout = ledger["stake"] * (1 + roi) * np.add.reduceat(won * fair, main, axis=1).ravel()
        return ledger.assign(payout=payout, outcome=outcomes.take((payout > 0).to_numpy(int)))

    return run


def buying(*tickets: Ticket) -> Maker:
    return lambda random, days, roi: race_days(tickets, days)(random, roi)


DOUBLES, DOUBLE_TRIOS, ALL_UPS = tuple(range(1, RACES_A_DAY)), (2, 4, 6, 8), tuple(range(1, RACES_A_DAY - 1))
MULTI_RACE_MAKERS: dict[str, Maker] = {
    "overlapping Doubles, favourites": buying(Ticket("double", "1/1", DOUBLES)),
    "overlapping Doubles, 3 by 3": buying(Ticket("double", "2,4,6/2,4,6", DOUBLES)),
    "Doubles, Trebles and Win on the same horses": buying(
        Ticket("win", "1,3", (*DOUBLES, RACES_A_DAY)),
        Ticket("double", "1,3/1,3", DOUBLES),
        Ticket("treble", "1,3/1,3/1,3", (3, 7)),
    ),
    "Trebles": buying(Ticket("treble", "1,2/1,2/1,2", (3, 7))),
    "Double Trios": buying(Ticket("double_trio", "box 1,2,3,4/banker 1 with 2,3,4,5", DOUBLE_TRIOS)),
    "Triple Trios": buying(Ticket("triple_trio", "box 1,2,3,4,5/box 1,2,3,4/box 1,2,3,4", (5,))),
    "Six Ups, 1 a leg": buying(Ticket("six_up", "1/1/1/1/1/1", (4,))),
    "Six Ups, 2 or 3 a leg": buying(Ticket("six_up", "1,2,3/1,2/1,2,3/1,2/1,2,3/1,2", (4,))),
    "All Ups, 3x7 in Win": buying(Ticket("all_up", "3x7 1/1,2/1", ALL_UPS)),
    "All Ups, 4x11 in Place": buying(Ticket("all_up", "4x11 place 1,2/1/1,2/1", (1, 3, 6))),
    "All Ups, Place into Quinella Place": buying(
        Ticket("all_up", "place 1,2,3/quinella_place box 1,2,3", DOUBLES)
    ),
}


@dataclass(frozen=True)
class Rates:
    covered: float
    profit: float
    loss: float
    winners: float
    """The number of winners in an average ledger."""


def rates(maker: Maker, bets: int, roi: float, ledgers: int, preoff: bool = True) -> Rates:
    random = np.random.default_rng(bets)
    outcomes = []
    for _ in range(ledgers):
        ledger = maker(random, bets, roi)
        verdict = reach_verdict(ledger if preoff else ledger.assign(preoff=False), bets)
        covered = verdict.roi_low <= roi <= verdict.roi_high
        winners = (ledger["outcome"] == "won").sum()
        outcomes.append((covered, verdict.word == "profit", verdict.word == "loss", winners))
    return Rates(*np.mean(outcomes, axis=0))


@dataclass(frozen=True)
class SweepRates:
    """How often each way of judging a sweep declares a profit."""

    walk_forward: float
    best_allowing_for_tries: float
    best_alone: float


def sweep_rates(
    sweeps: int, edge: float = 0, cells: int = 200, seasons: int = 8, races: int = 500
) -> SweepRates:
    """Each cell backs a runner of its own choosing in every race. With an `edge`, the first has that ROI.

    Cells that are this unlike each other are the hardest case for a sweep.
    """
    random = np.random.default_rng(cells)
    race = np.arange(seasons * races)
    odds = log_uniform(random, 3, 30, (cells, len(race)))
    chance = 1 / odds
    chance[0] *= 1 + edge
    bets = np.full((cells, seasons), races)
    outcomes = []
    for _ in range(sweeps):
        won = random.random(odds.shape, np.float32) < chance
        profit = (won * odds).reshape(cells, seasons, races).sum(axis=2) - races
        later = race[races:]
        followed = choices(profit, bets)[later // races], later
        best = leaders(profit, bets)[-1]
        hindsight = ledger_of(race, odds[best], won[best])
        verdicts = (
            reach_verdict(ledger_of(later, odds[followed], won[followed]), len(later)),
            reach_verdict(hindsight, len(race), Doubts(best_of=cells)),
            reach_verdict(hindsight, len(race)),
        )
        outcomes.append([verdict.word == "profit" for verdict in verdicts])
    return SweepRates(*np.mean(outcomes, axis=0))


def print_multi_race(ledgers: int) -> None:
    print(f"\n| fair bets, by race days | {' | '.join(map(str, DAYS))} | most `profit` | most `loss` |")
    print("|---|" + "--:|" * (len(DAYS) + 2))
    for name, maker in MULTI_RACE_MAKERS.items():
        row = [rates(maker, days, 0, ledgers) for days in DAYS]
        cells = " | ".join(f"{100 * rate.covered:.1f}" for rate in row)
        profit, loss = max(rate.profit for rate in row), max(rate.loss for rate in row)
        print(f"| {name} | {cells} | {profit:.1%} | {loss:.1%} |", flush=True)


def main(ledgers: int = LEDGERS) -> None:
    print(f"{ledgers:,} ledgers a case. Coverage in %, with * where 100 winners are expected.\n")
    print(f"| bets | true ROI | {' | '.join(f'{size:,}' for size in SIZES)} | most `profit` |")
    print("|---|" + "--:|" * (len(SIZES) + 2))
    others = [(name, roi) for roi in (-0.18, 0.2) for name in ("odds of 30 to 99", "odds of 1.5 to 99")]
    for name, roi in [(name, 0.0) for name in MAKERS] + others:
        row = [rates(MAKERS[name], size, roi, ledgers) for size in SIZES]
        cells = " | ".join(f"{100 * rate.covered:.1f}{'*' if rate.winners >= 100 else ''}" for rate in row)
        print(f"| {name} | {roi:+.0%} | {cells} | {max(rate.profit for rate in row):.1%} |", flush=True)

    print_multi_race(ledgers)

    power = rates(MAKERS["odds of 3 to 8"], 2000, 0.2, ledgers, preoff=False).profit
    print(f"\n+20% over 2,000 bets at odds of 3 to 8, after the cut for late money, is found in {power:.1%}.")
    print("\n| 200-cell sweep | walk-forward | best cell, allowing for tries | best cell alone |")
    print("|---|--:|--:|--:|")
    for name, edge in (("all cells fair", 0.0), ("one cell has +30%", 0.3)):
        found = sweep_rates(ledgers, edge)
        shares = (found.walk_forward, found.best_allowing_for_tries, found.best_alone)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
