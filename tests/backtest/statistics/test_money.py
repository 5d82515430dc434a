import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.verdicts import ledger_of
from gayau.backtest.statistics.money import best_payouts, curve, totals


def paying(race, returns, stake=10.0):
    returns = np.array(returns, float)
    return ledger_of(np.array(race), np.maximum(returns, 2), returns > 0, stake, paid=returns)


def test_many_small_sums_add_up_exactly():
    found = totals(paying(np.arange(100_000), np.full(100_000, 1.01)).assign(rebate=0.07))
    assert (found.returned, found.rebates, found.profit) == (1_017_000, 7_000, 17_000)


def test_a_refund_is_staked_and_returned_but_no_winner():
    found = totals(paying([0, 1, 2], [1, 3, 0]).assign(outcome=["refunded", "won", "lost"]))
    assert (found.bets, found.winners, found.staked, found.returned) == (3, 1, 30, 40)


def test_drawdown_runs_from_the_start_and_ignores_the_order_of_bets_in_a_race():
    assert totals(paying([0, 1, 2], [0, 0, 9])).max_drawdown == 20
    assert totals(paying([0, 0, 0], [0, 0, 9])).max_drawdown == 0


@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from([0, 0, 1, 1.05, 7.35])), min_size=1))
def test_the_curve_ends_at_the_profit_and_reaches_the_drawdown(bets):
    ledger = paying(*zip(*sorted(bets), strict=True))
    days, whole = curve(ledger), totals(ledger)
    assert days["date"].is_unique
    assert (days["total"].iloc[-1], days["drawdown"].max()) == (whole.profit, whole.max_drawdown)


def test_the_three_best_payouts_can_be_more_than_the_whole_profit():
    best = best_payouts(paying(np.arange(14), [2, 9, 5, 4, *[0] * 10]))
    assert (best.profit, best.share) == (150, 2.5)
    assert best.roi_without == pytest.approx(-90 / 110)
