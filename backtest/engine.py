"""The replay: race by race, the card goes out, bets come in, and the result follows once it is official."""

import inspect
import math
import sys
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from heapq import heappop, heappush
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.backtest.account import Account
from gayau.backtest.bets import Bet
from gayau.backtest.ledger import RESULT_COLUMNS, build_ledger, money_columns
from gayau.backtest.leg_tickets import given_parlays
from gayau.backtest.multi_race.parlay import Parlay
from gayau.backtest.pools.combinations import parse_combination
from gayau.backtest.race_card import RaceCard, RaceResult, ToteKey, cards_of
from gayau.backtest.settlement import Book, settled_bets
from gayau.backtest.staking import DEFAULT_STAKING, Staking
from gayau.backtest.strategy import Strategy, isolate, max_tickets, prepare, source_file
from gayau.backtest.tickets.slip import begin_run, fewer_tickets
from gayau.backtest.tote import Tote
from gayau.support.errors import GayauError
from gayau.support.user_code import USER_EXCEPTIONS, user_code_error

_NO_ENTRIES = range(0)


@dataclass(frozen=True, eq=False)
class Replay:
    ledger: pd.DataFrame
    races: np.ndarray
    """The races that were replayed, which stop at ruin."""
    bankroll: float | None
    """The bankroll at the start."""
    pools: tuple[str, ...]
    """The pools that the strategy was given or, failing that, those that it bet in or else looked at."""
    ruined: bool
    skipped: dict[str, int]
    """The number of bets that were not taken, by the reason."""


def replay(tote: Tote, strategy: Strategy, races: np.ndarray, staking: Staking = DEFAULT_STAKING) -> Replay:
    """Run a fresh copy of the strategy over sound races that have forecasts, in order."""
    run = _Run(tote, strategy, staking)
    isolate(run.strategy)
    run.queue_other_results(races)
    replayed, account = run.play(races, settle=True), run.account
    return Replay(
        ledger=build_ledger(run.tote, account.book),
        races=replayed,
        bankroll=run.bankroll,
        pools=staking.pools or tuple(account.pools_asked or run.key.pools_quoted or Strategy.pools),
        ruined=account.funds < account.unit,
        skipped=dict(account.skipped),
    )


def warm_up(tote: Tote, strategy: Strategy, race: int, staking: Staking = DEFAULT_STAKING) -> Strategy:
    """Return a fresh copy of the strategy that has received every result that is official by a race's off."""
    run = _Run(tote, strategy, staking)
    isolate(run.strategy)
    run.queue_other_results(np.array([race]))
    with redirect_stdout(sys.stderr):
        run.deliver_results(until=race)
    return run.strategy


def advise(
    tote: Tote,
    strategy: Strategy,
    races: np.ndarray,
    staking: Staking = DEFAULT_STAKING,
    staked: float = 0,
    warmed_up: bool = False,
) -> pd.DataFrame:
    """Return the ledger of bets on races that are not yet run. Stakes leave the bankroll, and none return.

    `staked` is the day's money so far. Set `warmed_up` if the strategy comes from `warm_up`.
    """
    run = _Run(tote, strategy, staking)
    if not warmed_up:
        isolate(run.strategy)
    object.__setattr__(run.strategy, "already_staked", staked)
    run.queue_other_results(races, since=races[0] if warmed_up and len(races) else -1)
    run.play(races, settle=False)
    return build_ledger(run.tote, run.account.book).drop(
        columns=[*RESULT_COLUMNS, "together"], errors="ignore"
    )


def settle(
    tote: Tote, bets: pd.DataFrame, staking: Staking = DEFAULT_STAKING, in_pools: bool = True
) -> pd.DataFrame:
    """Return the ledger of given bets: `race, pool, combination, stake`, and any `ticket, selection, legs`.

    Stakes are taken as they stand. If they were really `in_pools`, the dividends already allow for them. Rows
    keep their index, and come in race order. A bet whose pool has no dividends yet is open. A runner that a
    whole result lacks counts as withdrawn.
    """
    tote = tote.with_staking(staking)
    book = Book(staking.rebate, tote.commission, given=True, dilutes=not in_pools)
    numbered = bets if "ticket" in bets else bets.assign(ticket=np.arange(len(bets)))
    numbered = numbered.assign(legs=numbered.get("legs"), spans=numbered["pool"].isin(tote.multi_race))
    # The ledger lists each race's single-race bets first.
    numbered = numbered.sort_values(["race", "spans", "ticket"], kind="stable")
    rows = numbered[["race", "ticket", "pool", "combination", "stake", "legs", "spans"]].itertuples()
    for (race, _), group in groupby(rows, attrgetter("race", "ticket")):
        ticket = list(group)
        if ticket[0].spans:
            book.parlays += given_parlays(tote.multi_race[ticket[0].pool], ticket, len(book.parlays))
            continue
        combinations = [tote.pool(bet.pool).combination(parse_combination(bet.combination)) for bet in ticket]
        book.add(race, combinations, [round(bet.stake * 100) for bet in ticket], selection="")
    book.settle()
    book.settle_parlays(book.parlays, tote.multi_race)
    ledger = build_ledger(tote, book).set_axis(numbered.index)
    return ledger.assign(**{name: bets[name] for name in ("ticket", "selection") if name in bets})


def backing_favourites(tote: Tote, races: np.ndarray, stake: float) -> pd.DataFrame:
    """Return the ledger, without prices, of the baseline: a flat Win bet on each race's final favourite.

    It has the tote's commission and rebates, and no limit on its funds.
    """
    history, win = tote.history, tote.pools["win"]
    races = races[(win.open & ~win.refunded)[races]]
    favourites = win.labels[history.fields.argmax(history.board("final").market)[races]].tolist()
    account = Account(tote, tote.staking, bankroll=None)
    book, cents = account.book, max(account.whole_units(stake), account.unit)
    book.races, book.stakes = races.tolist(), [cents] * len(races)
    book.combinations = list(map(win.combination, zip(favourites)))
    book.settle()
    return pd.DataFrame(money_columns(history, book)).assign(preoff=False)


class _PendingResult(NamedTuple):
    official_by: int
    """The first race by whose off the result is official."""
    race: int
    entries: range | None
    """The race's entries in the book, or None if the strategy was not offered the race."""
    card: RaceCard


class _Run:
    """One strategy, its account, and the results that are still to be delivered."""

    def __init__(self, tote: Tote, strategy: Strategy, staking: Staking) -> None:
        self.strategy, self.bankroll = prepare(strategy, staking, tote.rules)
        self.tote = (tote.shrunk if self.strategy.shrink else tote).with_staking(staking)
        self._max_tickets, self._rebate = max_tickets(self.strategy, staking), staking.rebate
        self.account = Account(self.tote, staking, self.bankroll, self._max_tickets)
        self.key = ToteKey(self.tote)
        self._wants_results = type(self.strategy).on_result is not Strategy.on_result
        self._pending: list[_PendingResult] = []  # a heap
        # The tickets over several races that are not yet settled, and those that are, by their last leg.
        self._running: dict[int, list[Parlay]] = defaultdict(list)
        self._finished: dict[int, list[Parlay]] = {}

    def play(self, races: np.ndarray, settle: bool) -> np.ndarray:
        """Offer the races in turn, and return those that the funds lasted for."""
        history, account, pending = self.tote.history, self.account, self._pending
        limited, bankroll = self.bankroll is not None, math.inf
        parlays, running, queued = account.book.parlays, self._running, 0
        # With no limit on the funds and no results to deliver, it is faster to settle everything at the end.
        settles_in_turn = settle and (self._wants_results or limited)
        begin_run(self.key, races, self._max_tickets, self._rebate)
        # Standard output belongs to the report, which may be JSON.
        with redirect_stdout(sys.stderr):
            for race, card in cards_of(self.key, races):
                if pending or running:
                    self.deliver_results(until=race)
                if limited:
                    bankroll = account.funds / 100
                    if account.funds < account.unit and not (
                        running or any(result.entries for result in pending)
                    ):
                        races = races[: races.searchsorted(race)]
                        break
                entries = self._offer(race, card, bankroll)
                if settles_in_turn and (entries or self._wants_results):
                    heappush(pending, _PendingResult(history.known_from.item(race), race, entries, card))
                if settles_in_turn and len(parlays) > queued:
                    for _, group in groupby(parlays[queued:], attrgetter("ticket")):
                        ticket = list(group)
                        running[max(parlay.legs[-1] for parlay in ticket)] += ticket
                    queued = len(parlays)
            pending[:] = sorted(result for result in pending if result.entries is not None)
            self.deliver_results(until=len(history.races))
        if settle and not settles_in_turn:
            account.book.settle()
            account.book.settle_parlays(parlays, self.tote.multi_race)
        return races

    def queue_other_results(self, races: np.ndarray, since: int = -1) -> None:
        """Queue the results of sound races outside the run that become official after race `since`'s off."""
        if self._wants_results and len(races):
            history = self.tote.history
            others = history.sound & (history.known_from > since) & (history.known_from <= races[-1])
            others[races] = False
            for race, card in cards_of(self.key, np.flatnonzero(others)):
                heappush(self._pending, _PendingResult(history.known_from.item(race), race, None, card))

    def deliver_results(self, until: int) -> None:
        """Settle, and pass to the strategy, the results that are official by the off of race `until`."""
        for last in [last for last in self._running if self.tote.history.known_from[last] <= until]:
            parlays = self._running.pop(last)
            self.account.funds += self.account.book.settle_parlays(parlays, self.tote.multi_race)
            if self._wants_results:
                self._finished[last] = parlays
        while self._pending and self._pending[0].official_by <= until:
            _, race, entries, card = heappop(self._pending)
            returned = self.account.book.settle(entries) if entries else 0
            self.account.funds += returned
            if self._wants_results:
                try:
                    self.strategy.on_result(self._result(race, card, entries or _NO_ENTRIES, returned))
                except USER_EXCEPTIONS as error:
                    where = f"in {card}"
                    if entries is None:
                        where += ", which it hears of without a call of on_race"
                    raise self._strategy_error(error, where) from error

    def _offer(self, race: int, card: RaceCard, bankroll: float) -> range:
        """Ask the strategy for a race's bets, and return the entries of those that the account accepts."""
        bets = None
        try:
            bets = self.strategy.on_race(card, bankroll)
            if bets is None:
                return _NO_ENTRIES
            limit = None if self._max_tickets == "all" else partial(fewer_tickets, card)
            return self.account.accept(race, (bets,) if isinstance(bets, Bet) else bets, limit)
        except USER_EXCEPTIONS as error:
            if inspect.isgenerator(bets) and bets.gi_suspended:
                # Throwing the error in at the `yield` of a bad bet adds that line to its traceback.
                with suppress(*USER_EXCEPTIONS):
                    bets.throw(error)
            raise self._strategy_error(error, f"in {card}") from error

    def _result(self, race: int, card: RaceCard, entries: range, returned: int) -> RaceResult:
        book, offsets = self.account.book, self.tote.history.fields.offsets
        # A void race has no result of its own, so its tickets come with the next.
        finished = [self._finished.pop(last) for last in sorted(self._finished) if last <= race]
        spanning = [bet for parlay in chain(*finished) for bet in settled_bets(parlay)]
        bets = (*map(book.settled_bet, entries), *spanning)
        profit = returned - sum(book.stakes[entries.start : entries.stop])
        profit += round(100 * sum(bet.payout + bet.rebate - bet.stake for bet in spanning))
        # Copy them, since a view would lead to the results of later races.
        position, final_odds, placed = self._results[:, offsets[race] : offsets[race + 1]].copy()
        return RaceResult(card, position, final_odds, bets, profit / 100, self.account.funds / 100, placed)

    @cached_property
    def _results(self) -> np.ndarray:
        return self.tote.history.starters[["position", "win_odds", "placed"]].to_numpy().T

    def _strategy_error(self, error: BaseException, where: str) -> GayauError:
        return user_code_error(error, source_file(type(self.strategy)), where)
