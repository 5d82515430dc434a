import pickle
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest

from gayau.api import Bet, GayauError, Strategy
from gayau.backtest.engine import advise
from gayau.backtest.staking import Staking
from gayau.data.history import History
from gayau.data.tables import POOLS, RACE_KEY, Tables
from gayau.strategies.ev import ExpectedValue
from gayau.strategies.kelly import Kelly
from gayau.strategies.top_pick import TopPick
from tests.backtest.racing import choosing, meeting, opinion, run, tote


@dataclass
class Doubling(Strategy):
    staked: list[float] = field(default_factory=list)

    def on_race(self, race, bankroll):
        self.staked.append(self.stake * 2 ** len(self.staked))
        return Bet.win(2, self.staked[-1])


class DoublingOnTheClass(Strategy):
    staked = []  # noqa: RUF012
    on_race = Doubling.on_race


@pytest.mark.parametrize("strategy", [Doubling(), DoublingOnTheClass()])
def test_each_replay_starts_from_a_fresh_copy_with_the_stake_set(strategy):
    prepared = tote(meeting(races=3))
    for _ in range(2):
        assert run(prepared, strategy, stake=20).ledger["stake"].tolist() == [20, 40, 80]
    assert strategy.staked == []


def test_a_used_tote_travels_and_gives_the_same_ledger(simulated):
    prepared, races = tote(simulated, opinion(simulated)), np.arange(400, 450)
    here = run(prepared, ExpectedValue(), races, pools="win,quinella").ledger
    there = run(pickle.loads(pickle.dumps(prepared)), ExpectedValue(), races, pools="win,quinella").ledger
    assert len(here) > 50
    assert there.equals(here)


def test_what_a_strategy_prints_stays_off_standard_output(capsys):
    run(tote(meeting()), choosing(lambda race: print("hello")))
    assert capsys.readouterr() == ("", "hello\n")


@pytest.mark.parametrize(
    ("staking", "message"),
    [({"stake": 15}, "multiple of the \\$10"), ({"stake": 0}, "above 0"), ({"bankroll": 5}, "least stake")],
)
def test_impossible_staking_is_refused(staking, message):
    with pytest.raises(GayauError, match=message):
        run(tote(meeting()), TopPick(), **staking)


def nonsense_from(history, race):
    """The history with results, final odds and dividends drawn at random from that race on."""
    random, starters, dividends = np.random.default_rng(1), history.starters.copy(), history.dividends.copy()
    later = np.flatnonzero(starters["race"] >= race)
    shuffled = later[np.lexsort([random.random(len(later)), starters["race"].to_numpy()[later]])]
    starters.loc[later, ["position", "win_odds"]] = starters.loc[
        shuffled, ["position", "win_odds"]
    ].to_numpy()
    dividends.loc[dividends["race"] >= race, "dividend"] *= 7
    return replace(history, starters=starters, dividends=dividends)


@pytest.mark.parametrize("strategy", [ExpectedValue(threshold=0.2), Kelly(), TopPick()])
def test_nonsense_from_a_race_on_moves_no_bet_or_price_up_to_that_race(simulated, strategy):
    forecast, races = opinion(simulated), np.arange(595, 604)
    real, scrambled = (
        run(tote(history, forecast), strategy, races, pools=POOLS).ledger.drop(columns="payout")
        for history in (simulated, nonsense_from(simulated, races[-1]))
    )
    assert races[-1] in real["race"].to_numpy()
    pd.testing.assert_frame_equal(real, scrambled, check_exact=True)


def test_a_race_not_yet_run_gets_the_bets_that_the_backtest_gives_it(simulated):
    race, forecast = 603, opinion(simulated)
    starters = simulated.starters[simulated.starters["race"] <= race].copy()
    starters.loc[starters["race"] == race, ["position", "win_odds", "status"]] = np.nan
    tonight = History.of(
        Tables.of(
            races=simulated.races[RACE_KEY][: race + 1],
            runners=simulated.keyed(starters),
            dividends=simulated.keyed(simulated.dividends[simulated.dividends["race"] < race]),
        )
    )
    races, pools = np.array([race]), "win,place,quinella,trio"
    advised = advise(tote(tonight, forecast), ExpectedValue(), races, Staking.of(pools))
    tested = run(tote(simulated, forecast), ExpectedValue(), races, pools=pools).ledger
    assert len(advised) > 3
    pd.testing.assert_frame_equal(advised, tested.drop(columns=["payout", "rebate"]))
