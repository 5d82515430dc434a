import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.verdicts import ledger_of
from gayau.backtest.statistics.money import totals
from gayau.backtest.statistics.risk import risk, worst_stretch


def evens(bets, chance, seed=0):
    won = np.random.default_rng(seed).permutation(bets) < chance * bets
    return ledger_of(np.arange(bets), np.full(bets, 2.0), won)


def test_ruin_is_near_the_gamblers_ruin_formula():
    assert risk(evens(9000, 0.55), bankroll=500).ruin == pytest.approx((0.45 / 0.55) ** 5, abs=0.07)


def test_ruin_falls_as_the_bankroll_grows_and_needs_one():
    ledger = evens(2000, 0.49)
    needed = risk(ledger).bankroll_needed
    assert risk(ledger).ruin is None
    assert risk(ledger, needed).ruin == pytest.approx(0.05, abs=0.01)
    assert risk(ledger, needed / 10).ruin > 0.5


def test_the_likely_drawdown_is_what_such_bets_usually_suffer():
    usual = np.median([totals(evens(3000, 0.52, seed)).max_drawdown for seed in range(60)])
    found = risk(evens(3000, 0.52))
    assert found.likely_drawdown == pytest.approx(usual, rel=0.25)
    assert found.bad_drawdown > found.likely_drawdown


def test_a_drawdown_cannot_exceed_the_bankroll_that_it_empties():
    found = risk(evens(900, 0), bankroll=1000)
    assert (found.ruin, found.bad_drawdown) == (1, 1000)


def test_the_large_stakes_of_a_grown_bankroll_are_not_charged_to_the_first_one():
    won = evens(2000, 0.56)["payout"].to_numpy() > 0
    bankroll = 10_000 * np.cumprod(np.append(1, np.where(won, 1.03, 0.97)[:-1]))
    assert bankroll[-1] > 1_000_000
    ledger = ledger_of(np.arange(2000), np.full(2000, 2.0), won, stake=(0.03 * bankroll).round(-1))
    found = risk(ledger, 10_000)
    assert found.ruin < 0.01
    assert found.bad_drawdown < 2 * bankroll.max()


def test_a_few_days_say_nothing_about_risk():
    found = risk(evens(20, 0.5), bankroll=1000)
    assert found.ruin is None
    assert np.isnan(found.likely_drawdown)


def at_evens(results):
    return ledger_of(np.arange(len(results)), 2.0, np.array(results, bool))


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
