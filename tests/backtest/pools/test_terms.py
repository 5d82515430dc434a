import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.backtest.pools.terms import Terms


def terms(size, share=0.825):
    return Terms(size, share, 0, 10_000, 1.05, 10, 10)


@given(st.floats(1, 1e9), st.floats(0.1, 1), st.floats(0.5, 1e6), st.lists(st.floats(0, 1e10), min_size=2))
def test_a_larger_stake_never_gets_a_better_price(size, share, odds, stakes):
    prices = terms(size, share).price(odds, np.sort(stakes))
    assert (np.diff(prices) <= 1e-12 * odds).all()
    assert prices.max() <= odds


@pytest.mark.parametrize(("stake", "part"), [(10, 1 / 2), (30, 1 / 4), (2.5, 4 / 5)])
def test_a_stake_shares_the_pool_with_the_one_ticket_that_won_it(stake, part):
    assert terms(4e6, 0.75).price(300_000, stake) == pytest.approx(part * 0.75 * (4e6 + stake) / 10)


def test_effects_under_a_thousandth_leave_the_price_as_it_was():
    assert terms(30e6).price(99, 0) == 99
    assert terms(30e6).price(99, 100) == 99
    assert terms(30e6).price(99, 1000) < 99 * 0.999


def test_dilution_stops_at_the_least_dividend():
    assert terms(1e6).price(1.5, 5e6) == 1.05


def test_benters_expected_profit_peaks_at_39_61_on_a_bet_of_416():
    stakes = np.arange(1, 2000)
    profit = stakes * (0.06 * terms(100_000, 0.83).price(20, stakes + 0.0) - 1)
    assert stakes[profit.argmax()] == 416
    assert profit.max() == pytest.approx(39.61, abs=0.005)
