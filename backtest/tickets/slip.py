"""A race's betting slip: the one step by which every strategy's wanted bets become tickets."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gayau.backtest.bets import Ticket, pair_up
from gayau.backtest.pools.selection import Selection
from gayau.backtest.pools.terms import Terms
from gayau.backtest.quotes import Quotes
from gayau.backtest.race_card import RaceCard, ToteKey, cards_of, whereabouts
from gayau.backtest.staking import Tickets, round_stakes, round_tickets
from gayau.backtest.tickets.choice import Choice, Wanted, choose
from gayau.data.rules import Rules

_FEWEST_AHEAD, _MOST_AHEAD = 64, 2048
"""The races whose tickets are chosen together. It doubles while the strategy goes on wanting the same."""
_MOST_COMBINATIONS_AHEAD = 2**20
"""A limit on memory."""

Wants = Callable[[RaceCard], list[Wanted]]
"""Says what is wanted in a race. It must be hashable, and depend on nothing but the card."""


@dataclass(eq=False)
class _Run:
    races: np.ndarray
    max_tickets: Tickets
    rebate: bool
    ready: dict[Wants, dict[int, list[Choice]]] = field(default_factory=dict)
    """The tickets of the races to come. No card leads to this."""


_RUNS: WeakKeyDictionary[ToteKey, _Run] = WeakKeyDictionary()


def begin_run(key: ToteKey, races: np.ndarray, max_tickets: Tickets, rebate: bool) -> None:
    """Say which races the cards of this key will be for, and on what terms their tickets are chosen."""
    _RUNS[key] = _Run(races, max_tickets, rebate)


def run_of(race: RaceCard) -> _Run:
    """Return the settings of the run that a card belongs to."""
    return _RUNS[whereabouts(race)[0]]


def is_limited(race: RaceCard) -> bool:
    """Return whether the run limits its tickets."""
    return run_of(race).max_tickets != "all"


def best_choices(race: RaceCard, wants: Wants) -> list[Choice]:
    """Return the best few tickets in each pool for what `wants` asks of the race.

    Choosing for many races at once is ten times as fast, so `wants` is also called for those that follow.
    """
    key, at = whereabouts(race)
    run = _RUNS[key]
    if run.max_tickets == "all":
        return [wanted.singles() for wanted in wants(race)]
    ready = run.ready.get(wants, {})
    if at not in ready:
        count = min(max(2 * len(ready), _FEWEST_AHEAD), _MOST_AHEAD)
        wanted, size = {}, 0
        for coming, card in cards_of(key, run.races[run.races.searchsorted(at) :][:count]):
            wanted[coming] = wants(card)
            if (size := size + sum(len(each.gain) for each in wanted[coming])) > _MOST_COMBINATIONS_AHEAD:
                break
        every = [each for entries in wanted.values() for each in entries]
        choices = iter(choose(every, run.max_tickets, race.rules, run.rebate))
        ready = {coming: [next(choices) for _ in entries] for coming, entries in wanted.items()}
        run.ready = {other: races for other, races in run.ready.items() if at in races} | {wants: ready}
    return ready[at]


def within_pools(race: RaceCard, choices: list[Choice]) -> list[Choice]:
    """Scale down the tickets in each pool that would stake more of it than the rules' `stake_limit`."""
    rules, totals = race.rules, [choice.total for choice in choices]
    if sum(totals) <= rules.stake_limit * min([float(choice.quotes.terms.size) for choice in choices]):
        return choices
    staked: dict[str, float] = defaultdict(float)
    funds = [rules.pools[choice.quotes.pool].shares or choice.quotes.pool for choice in choices]
    for fund, total in zip(funds, totals, strict=True):
        staked[fund] += total
    held = []
    for fund, choice in zip(funds, choices, strict=True):
        terms, stakes = choice.quotes.terms, choice.stakes
        if staked[fund] > (bearable := rules.stake_limit * float(terms.size)):
            limit = choice.total * bearable / staked[fund]
            choice = choice._replace(stakes=scaled_down(race, stakes, choice.counts, limit, terms))
        held.append(choice)
    return held


def scaled_down(
    race: RaceCard, stakes: np.ndarray, counts: np.ndarray, limit: float, terms: Terms
) -> np.ndarray:
    """Return the stakes of tickets of `counts` combinations, lowered to total at most `limit`."""
    if is_limited(race):
        return np.minimum(round_tickets(stakes, counts, limit, terms), stakes)
    return np.minimum(round_stakes(stakes, limit, terms.step), stakes)


def write_slip(race: RaceCard, choices: list[Choice]) -> list[Any]:
    """Return what a strategy hands in for its chosen tickets, within what their pools bear."""
    if not choices:
        return []
    run, choices = run_of(race), within_pools(race, choices)
    if run.max_tickets == "all":
        return [bet for choice in choices for bet in _as_singles(choice)]
    tickets = [ticket for choice in choices for ticket in _as_tickets(choice)]
    return _paired(tickets, race.rules, run.rebate) if len(choices) > 1 else tickets


def fewer_tickets(race: RaceCard, tickets: list[Ticket]) -> list[Ticket]:
    """Return a user's tickets, with the best few in place of those of any pool that has too many."""
    run, by_pool = run_of(race), defaultdict(list)
    assert run.max_tickets != "all"
    for ticket in tickets:
        by_pool[ticket.pools[0]].append(ticket)
    crowded = [race.pool(pool) for pool, own in by_pool.items() if len(own) > run.max_tickets]
    wanted = [
        Wanted.at_stakes(quotes, _stakes_by_combination(quotes, by_pool[quotes.pool])) for quotes in crowded
    ]
    for choice in choose(wanted, run.max_tickets, race.rules, run.rebate):
        flexi = any(ticket.flexi for ticket in by_pool[choice.quotes.pool])
        by_pool[choice.quotes.pool] = [replace(ticket, flexi=flexi) for ticket in _as_tickets(choice)]
    return _paired([ticket for own in by_pool.values() for ticket in own], race.rules, run.rebate)


def _paired(tickets: list[Ticket], rules: Rules, rebate: bool) -> list[Ticket]:
    # Whether an operator adds up a ticket's losses in two pools is unknown, so no rebate may depend on it.
    return pair_up(
        tickets, rules, under=rules.rebate_least_loss if rebate and rules.pays_rebates else math.inf
    )


def _as_singles(choice: Choice) -> Iterable[Any]:
    quotes, chosen, _, stakes = choice
    if not stakes.all():
        chosen, stakes = chosen[stakes > 0], stakes[stakes > 0]
    # With --flexi, the account gathers the bets that are under the unit into tickets.
    if quotes.terms.flexi or not chosen.size:
        return quotes.bets(chosen, stakes)
    return [quotes.batch(chosen, stakes)]


def _as_tickets(choice: Choice) -> Iterator[Ticket]:
    quotes, stop = choice.quotes, 0
    combinations = quotes.numbers_of(choice.chosen)
    for count, stake in zip(choice.counts.tolist(), choice.stakes.tolist(), strict=True):
        held, stop = combinations[stop : stop + count], stop + count
        if stake:
            yield Ticket((quotes.pool,), Selection.holding(quotes.pool, held), held, stake)


def _stakes_by_combination(quotes: Quotes, tickets: list[Ticket]) -> np.ndarray:
    """Add up the tickets' stakes on each of the quoted combinations. Others would only be refunded."""
    named = np.array([numbers for ticket in tickets for numbers in ticket.combinations]).T
    stakes = np.repeat([each.stake for each in tickets], [len(each.combinations) for each in tickets])
    sizes = (max(named.max(), quotes.numbers.max()) + 1,) * len(named)
    quoted, keys = (np.ravel_multi_index(tuple(each), sizes) for each in (quotes.combinations.T, named))
    at = quoted.searchsorted(keys).clip(max=len(quoted) - 1)
    return np.bincount(at, stakes * (quoted[at] == keys), len(quoted))
