"""The replay: race by race, the card goes out, bets come in, the race is settled, the result goes out."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from gayau.backtest.account import Account, Slip
from gayau.backtest.bets import Bet
from gayau.backtest.events import RaceCard, RaceResult, Settled
from gayau.backtest.isolation import isolate
from gayau.backtest.ledger import ledger
from gayau.backtest.pools.combinations import pool_name
from gayau.backtest.programme import Programme
from gayau.backtest.quotes import Quotes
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
    strategy, bankroll = staking.start(strategy, tote.rules)
    account = Account(tote, staking, bankroll)
    looked_at: dict[str, None] = {}

    @cache
    def quoter(pool: str) -> Callable[[int], Quotes]:
        looked_at[pool_name(pool)] = None
        return tote.programme.quoter(pool)

    replayed = _run(tote, replace(tote.programme, quoter=quoter), strategy, races, account, settle=True)
    pools = staking.pools or account.pools or tuple(looked_at) or Strategy.pools
    ruined = account.funds < account.unit
    return Replay(
        ledger(tote, account.entries), races[:replayed], bankroll, pools, ruined, dict(account.skipped)
    )


def advise(
    tote: Tote, strategy: Strategy, races: np.ndarray, staking: Staking = _AS_IT_LIKES
) -> pd.DataFrame:
    """The bets on races that are not yet run. Their stakes come off the bankroll, and nothing comes back."""
    strategy, bankroll = staking.start(strategy, tote.rules)
    account = Account(tote, staking, bankroll)
    _run(tote, tote.programme, strategy, races, account, settle=False)
    return ledger(tote, account.entries).drop(columns=["payout", "rebate"])


def _run(
    tote: Tote, programme: Programme, strategy: Strategy, races: np.ndarray, account: Account, settle: bool
) -> int:
    """The number of races that the funds lasted."""
    isolate(strategy)
    offsets = tote.forecasts.history.fields.offsets
    rows = map(slice, offsets[races].tolist(), offsets[races + 1].tolist())
    listens = settle and type(strategy).on_result is not Strategy.on_result
    # Standard output belongs to the report, which may be JSON.
    with redirect_stdout(sys.stderr):
        for done, (race, starters) in enumerate(zip(races.tolist(), rows, strict=True), start=1):
            card, bets = RaceCard(programme, race, starters), None
            try:
                bets = strategy.on_race(card, account.funds / 100)
                slip = account.accept(
                    race, () if bets is None else (bets,) if isinstance(bets, Bet) else bets
                )
                if slip and settle:
                    account.settle(race, slip)
                if listens:
                    strategy.on_result(_result(tote, card, starters, account, slip))
            except FAILURES as error:
                raise _blamed(error, strategy, card, bets) from error
            if account.funds < account.unit:
                return done
    return len(races)


def _result(tote: Tote, card: RaceCard, starters: slice, account: Account, slip: Slip) -> RaceResult:
    entries, settled, profit = account.entries, [], 0
    for selection, entry in slip.items():
        stake = entries.stakes[entry]
        payout, rebate = entries.payouts.get(entry, 0), entries.rebates.get(entry, 0)
        settled.append(
            Settled(selection.tote_pool.name, selection.numbers, stake / 100, payout / 100, rebate / 100)
        )
        profit += payout + rebate - stake
    # Copies, since a view would lead on to the results of later races.
    position, final_odds = tote.outcomes[:, starters].copy()
    return RaceResult(card, position, final_odds, tuple(settled), profit / 100, account.funds / 100)


def _blamed(error: BaseException, strategy: Strategy, card: RaceCard, bets: object) -> GayauError:
    """The error with the race and the strategy's line: the one that failed, or that gave the bad bet."""
    if inspect.isgenerator(bets) and bets.gi_suspended:
        # Throwing the error in at the `yield` adds that line to its traceback.
        with suppress(*FAILURES):
            bets.throw(error)
    return blame(error, source_file(type(strategy)), f"in {card}")
