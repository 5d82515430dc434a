"""Invented races, and helpers for betting on them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gayau.api import Strategy
from gayau.backtest.engine import replay
from gayau.backtest.race_card import RaceCard, ToteKey
from gayau.backtest.staking import Staking
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.tables import Tables

ODDS = (2.5, 4.0, 5.0, 7.0, 9.0, 15.0, 25.0, 60.0)

TOTE_POOLS = tuple(load_rules().pools)


def meeting(
    odds=None,
    positions=None,
    dividends=None,
    withdrawn=(),
    quoted=None,
    races=1,
    days=1,
    rules=None,
    race=None,
    runners=None,
    state="sound",
):
    """Return a history of the same race, run `races` times a day. Runners finish in number order by default.

    `race` and `runners` hold further columns.
    """
    odds = ODDS if odds is None else odds
    numbers = np.arange(1, len(odds) + 1)
    field = pd.DataFrame(
        {"number": numbers, "win_odds": odds, "position": positions or numbers, "status": "finished"}
    )
    field = pd.concat([field, pd.DataFrame({"number": withdrawn, "status": "WV"})]).assign(**runners or {})
    card = pd.MultiIndex.from_product(
        [pd.date_range("2022-01-01", periods=days), range(1, races + 1)], names=["date", "race_no"]
    ).to_frame(index=False)

    def table(pools, column):
        rows = [(pool, *entry) for pool, entries in (pools or {}).items() for entry in entries.items()]
        return card.merge(pd.DataFrame(rows, columns=["pool", "combination", column]), how="cross")

    tables = Tables.of(
        races=card.assign(**race or {}),
        runners=card.merge(field.assign(horse_id=field["number"].astype(str)), how="cross"),
        dividends=table(dividends, "dividend"),
        odds=table(quoted, "odds"),
    )
    history = History.of(tables, rules=load_rules(rules))
    # The invented prices are chosen for round figures, and need not make a believable book.
    return replace(history, races=history.races.assign(state=state))


def tote(history, probability=None, share=None, odds="any", size=None, features=None, **forecast):
    """Return a tote with the market's forecasts, or with the given ones repeated for every race."""
    board, rules = history.board(odds), history.rules
    if size:
        pools = {
            name: replace(pool, size=replace(pool.size, changes=(), values=(size,)))
            for name, pool in rules.pools.items()
        }
        rules = replace(rules, pools=pools)
    probability = board.market if probability is None else np.resize(probability, len(board.market))
    share = None if share is None else np.resize(share, len(board.market))
    return Tote(Forecasts("test", history, board, probability, share, **forecast), rules, features)


def card_of(tote, race):
    return RaceCard(ToteKey(tote), race, slice(*tote.history.fields.offsets[race : race + 2].tolist()))


def opinion(history, spread=0.3):
    """Return forecasts that differ from the market at random."""
    noise = np.random.default_rng(0).normal(0, spread, len(history.starters))
    return history.fields.normalise(history.board().market * np.exp(noise))


def choosing(choose, on_result=None):
    """Return a strategy made of functions."""

    class Choosing(Strategy):
        def on_race(self, race, bankroll):
            return choose(race)

        def on_result(self, result):
            if on_result:
                on_result(result)

    return Choosing()


def run(tote, strategy, races=None, **staking):
    """Replay a strategy, or a list of bets in every race."""
    if isinstance(strategy, list):
        bets = strategy
        strategy = choosing(lambda race: bets)
    return replay(tote, strategy, tote.forecasts.races() if races is None else races, Staking.of(**staking))


def stakes(ledger):
    return dict(zip(ledger["combination"], ledger["stake"], strict=True))


def payouts(history, bets, **staking):
    return run(tote(history), bets, **staking).ledger["payout"].tolist()


def guesses(history):
    """Return a line that misses the close by 0.3, and an edge. Like a model's, they survive scrambling."""
    random, closing = np.random.default_rng(0), history.board("final").market
    line = history.fields.normalise(closing * random.lognormal(0, 0.3, len(closing)))
    return line, random.lognormal(0, 0.25, len(closing))


def on_the_line(history, line, edge, odds="preoff"):
    """Return a tote whose forecasts are the line times the edge."""
    fields, line, edge = history.fields, line[: len(history.starters)], edge[: len(history.starters)]
    return tote(
        history,
        fields.normalise(line * edge),
        odds=odds,
        line=line,
        fixed=False,
        spread=np.full(len(fields), 0.3),
        closing_probability=fields.normalise(history.board("final").market * edge),
    )
