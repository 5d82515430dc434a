"""The replay: race by race, the card goes out, bets come in, and the result follows once it is official."""

import inspect
import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cache
from heapq import heappop, heappush
from itertools import repeat

import numpy as np
import pandas as pd

from gayau.backtest.account import NO_BETS, Account
from gayau.backtest.bets import Bet
from gayau.backtest.card.events import ProgrammeHandle, RaceCard, RaceResult, cards
from gayau.backtest.card.quotes import Quotes
from gayau.backtest.isolation import isolate
from gayau.backtest.ledger import RESULT_COLUMNS, ledger
from gayau.backtest.pools.combinations import numbers_in
from gayau.backtest.settlement import OPEN, Combination
from gayau.backtest.staking import Staking
from gayau.backtest.strategy import Strategy, source_file
from gayau.backtest.tote import Tote
from gayau.support.errors import GayauError
from gayau.support.user_code import FAILURES, blame

_AS_IT_LIKES = Staking()


@dataclass(frozen=True, eq=False)
class Replay:
    ledger: pd.DataFrame
    races: np.ndarray
    """The races that were replayed, which stop at ruin."""
    bankroll: float | None
    """At the start."""
    pools: tuple[str, ...]
    """Those that the strategy was given; failing that, those it bet in or else looked at."""
    ruined: bool
    skipped: dict[str, int]
    """Bets that were not taken, by the reason."""


def replay(tote: Tote, strategy: Strategy, races: np.ndarray, staking: Staking = _AS_IT_LIKES) -> Replay:
    """Run a fresh copy of the strategy over sound races that have forecasts, in order."""
    run = _Run(tote, strategy, staking)
    isolate(run.strategy)
    replayed, account = run.over(races, settle=True), run.account
    pools = staking.pools or account.pools or tuple(run.looked_at) or Strategy.pools
    ruined = account.funds < account.unit
    return Replay(
        ledger(run.tote, account.entries),
        races[:replayed],
        run.bankroll,
        pools,
        ruined,
        dict(account.skipped),
    )


def hear(tote: Tote, strategy: Strategy, race: int, staking: Staking = _AS_IT_LIKES) -> Strategy:
    """A fresh copy of the strategy that has heard every result that is official by the off of the race."""
    run = _Run(tote, strategy, staking)
    isolate(run.strategy)
    run.expect(np.array([race]), since=-1)
    with redirect_stdout(sys.stderr):
        run.announce(race)
    return run.strategy


def advise(
    tote: Tote,
    strategy: Strategy,
    races: np.ndarray,
    staking: Staking = _AS_IT_LIKES,
    staked: float = 0,
    heard: bool = False,
) -> pd.DataFrame:
    """The bets on races that are not yet run. Their stakes come off the bankroll, and nothing comes back.

    `staked` is what has gone on that day already. A strategy that is `heard` comes from `hear`.
    """
    run = _Run(tote, strategy, staking)
    if not heard:
        isolate(run.strategy)
    object.__setattr__(run.strategy, "already_staked", staked)
    run.over(races, settle=False, since=races[0] if heard and len(races) else -1)
    return ledger(run.tote, run.account.entries).drop(columns=RESULT_COLUMNS, errors="ignore")


def settle(tote: Tote, bets: pd.DataFrame, staking: Staking = _AS_IT_LIKES) -> pd.DataFrame:
    """The ledger of bets that were really placed: a `race, pool, combination, stake` and perhaps a `ticket`.

    Stakes are taken as they stand, and lower no dividend. Rows keep their index, and come in race order.
    A bet whose pool has no dividends yet is `open`, with a payout of NaN. A runner that a whole result
    lacks counts as withdrawn.
    """
    tote = tote.under(staking)
    account = Account(tote, replace(staking, pools=None), None)
    entries, given = account.entries, "ticket" in bets
    entries.in_the_pool = True
    bets = bets if given else bets.assign(ticket=np.arange(len(bets)))
    bets = bets.sort_values(["race", "ticket", "pool"], kind="stable")
    tickets: dict[tuple[int, object, str], list[tuple[Combination, int]]] = {}
    columns = (bets[name].tolist() for name in ("race", "ticket", "pool", "combination", "stake"))
    for race, ticket, pool, combination, stake in zip(*columns, strict=True):
        backed = account.read(Bet(pool, numbers_in(combination), stake))
        tickets.setdefault((race, ticket, pool), []).append((backed, round(stake * 100)))
    for (race, *_), placed in tickets.items():
        entries.add(race, [backed for backed, _ in placed], [cents for _, cents in placed])
    entries.settle_all()
    paid = ledger(tote, entries).set_axis(bets.index)
    waiting = list(map(entries.is_open, range(len(bets))))
    paid.loc[np.array(waiting, bool), ["payout", "profit", "dividend"]] = np.nan
    paid.loc[np.array(waiting, bool), ["rebate", "outcome"]] = 0, OPEN
    return paid.assign(ticket=bets["ticket"].array) if given else paid


class _Run:
    """One strategy, its account, and the results that it has yet to hear."""

    def __init__(self, tote: Tote, strategy: Strategy, staking: Staking) -> None:
        self.strategy, self.bankroll = staking.start(strategy, tote.rules)
        self.tote = tote = tote.under(staking, shrink=bool(self.strategy.shrink))
        self.account = Account(tote, staking, self.bankroll)
        self.looked_at = looked_at = dict[str, None]()

        @cache
        def quoter(pool: str) -> Callable[[int], Quotes]:
            looked_at[tote.pool(pool).name] = None
            return tote.programme.quoter(pool)

        self._handle = ProgrammeHandle(replace(tote.programme, quoter=quoter))
        self._listens = type(self.strategy).on_result is not Strategy.on_result
        self._waiting: list[tuple[int, int, range | None, RaceCard]] = []
        """A heap of results: when each is official, its race, its entries if it was offered, and its card."""

    def over(self, races: np.ndarray, settle: bool, since: int = -1) -> int:
        """The number of races that the funds lasted."""
        history, account, waiting = self.tote.forecasts.history, self.account, self._waiting
        on_race, listens, limited = self.strategy.on_race, self._listens, self.bankroll is not None
        self.expect(races, since)
        # With no limit on the funds and nobody to tell, it cannot matter when a race is paid.
        in_turn = settle and (listens or limited)
        lasted, bankroll = len(races), math.inf
        # Standard output belongs to the report, which may be JSON.
        with redirect_stdout(sys.stderr):
            for card in cards(self._handle, history.fields, races):
                race = card._race
                if waiting:
                    self.announce(race)
                if limited:
                    bankroll = account.funds / 100
                    if account.funds < account.unit and not any(slip for _, _, slip, _ in waiting):
                        lasted = int(races.searchsorted(race))
                        break
                bets = None
                try:
                    bets = on_race(card, bankroll)
                    slip = account.accept(
                        race, () if bets is None else (bets,) if isinstance(bets, Bet) else bets
                    )
                except FAILURES as error:
                    raise _blamed(error, self.strategy, f"in {card}", bets) from error
                if in_turn and (slip or listens):
                    heappush(waiting, (history.known_from.item(race), race, slip, card))
            waiting[:] = sorted(result for result in waiting if result[2] is not None)
            self.announce(len(history.races))
        if settle and not in_turn:
            account.entries.settle_all()
        return lasted

    def expect(self, races: np.ndarray, since: int) -> None:
        """Await the results of the other sound races that become official after the off of race `since`."""
        if self._listens and len(races):
            history = self.tote.forecasts.history
            others = history.sound & (history.known_from > since) & (history.known_from <= races[-1])
            others[races] = False
            (heard,) = others.nonzero()
            due = history.known_from[heard].tolist(), heard.tolist(), repeat(None)
            self._waiting += sorted(zip(*due, cards(self._handle, history.fields, heard), strict=False))

    def announce(self, until: int) -> None:
        """Pay and tell the results that are official by the off of this race."""
        waiting, account = self._waiting, self.account
        while waiting and waiting[0][0] <= until:
            _, race, slip, card = heappop(waiting)
            returned = account.entries.settle(race, slip) if slip else 0
            account.funds += returned
            if self._listens:
                try:
                    self.strategy.on_result(self._result(race, card, slip or NO_BETS, returned))
                except FAILURES as error:
                    unseen = ", which it hears of without a call of on_race" * (slip is None)
                    raise _blamed(error, self.strategy, f"in {card}{unseen}", None) from error

    def _result(self, race: int, card: RaceCard, slip: range, returned: int) -> RaceResult:
        entries, offsets = self.account.entries, self.tote.forecasts.history.fields.offsets
        settled = tuple(map(entries.settled, slip))
        profit = returned - sum(entries.stakes[slip.start : slip.stop])
        # Copies, since a view would lead on to the results of later races.
        position, final_odds, placed = self.tote.outcomes[:, offsets[race] : offsets[race + 1]].copy()
        return RaceResult(card, position, final_odds, settled, profit / 100, self.account.funds / 100, placed)


def _blamed(error: BaseException, strategy: Strategy, where: str, bets: object) -> GayauError:
    """The error with the race and the strategy's line: the one that failed, or that gave the bad bet."""
    if inspect.isgenerator(bets) and bets.gi_suspended:
        # Throwing the error in at the `yield` adds that line to its traceback.
        with suppress(*FAILURES):
            bets.throw(error)
    return blame(error, source_file(type(strategy)), where)
