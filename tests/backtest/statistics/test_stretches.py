from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.verdicts import ledger_of
from gayau.backtest.statistics import judge, summarise, totals
from gayau.backtest.statistics.stretches import worst_stretch


def at_evens(results):
    return ledger_of(np.arange(len(results)), 2.0, np.array(results, bool))


@pytest.fixture
def nine_seasons(simulated):
    """A hundred races each, from 2001/02."""
    season = 2001 + np.minimum(np.arange(len(simulated.races)) // 100, 8)
    return replace(simulated, races=simulated.races.assign(season=season))


def test_the_worst_stretch_runs_from_a_peak_to_the_trough_and_back():
    ledger = at_evens(np.repeat([1, 0, 1, 0, 1], [12, 25, 1, 6, 40]))
    worst, days = worst_stretch(ledger), ledger["date"].dt.date
    assert (worst.fall, worst.losing_run) == (3000, 25)
    assert (worst.peak, worst.trough, worst.regained) == (days[11], days[43], days[73])


@given(st.lists(st.booleans(), max_size=60))
def test_the_worst_stretch_is_the_largest_drawdown_and_the_longest_run_of_losers(results):
    ledger = at_evens(results)
    worst = worst_stretch(ledger)
    assert (worst.fall if worst else 0) == totals(ledger).max_drawdown
    losers = "".join("w" if won else "l" for won in results).split("w")
    assert (worst.losing_run if worst else 0) == max(map(len, losers))


def test_a_profit_that_the_latest_seasons_lost_says_so(nine_seasons):
    summary = summarise(at_evens([1, 1, 0] * 200 + [1, 1, 0, 0, 0] * 60), nine_seasons, 900)
    latest = summary.lately
    assert (latest.seasons, latest.bets, latest.profit) == ("2007/08 to 2009/10", 300, -6000)
    assert latest.earlier_roi == pytest.approx(1 / 3)
    assert summary.verdict.word == "profit"
    assert summary.verdict.sentence.endswith("Taken alone, 2007/08 to 2009/10 lost money.")


def test_a_strategy_that_has_stopped_betting_has_no_bets_lately(nine_seasons):
    assert summarise(at_evens([1, 1, 0] * 200), nine_seasons, 900, last_race=899).lately.bets == 0


def test_one_season_has_no_lately(nine_seasons):
    assert summarise(at_evens([1, 0] * 50), nine_seasons, 100).lately is None


def test_three_bets_are_no_ground_for_saying_when_proof_will_come():
    assert judge(at_evens([1, 1, 0]), 3).races_needed is None
