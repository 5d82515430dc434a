import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.verdicts import MAKERS, ledger_of
from gayau.backtest.statistics.luck import luck, luck_band


def level(bets, winners, odds=5.0):
    return ledger_of(np.arange(bets), np.full(bets, odds), np.arange(bets) < winners).assign(
        market=0.82 / odds
    )


@pytest.mark.parametrize(("bets", "winners"), [(1, 1), (40, 0), (40, 9), (3000, 500), (3000, 530)])
def test_luck_is_the_chance_of_as_many_winners_at_the_markets_rate(bets, winners):
    assert luck(level(bets, winners)) == pytest.approx(binom.sf(winners - 1, bets, 0.164), abs=0.02)


def test_one_huge_winner_is_as_likely_as_the_market_said():
    ledger = level(500, 82)
    ledger.loc[499, ["stake", "odds", "market", "payout", "outcome"]] = [10_000, 20, 0.04, 200_000, "won"]
    assert 0.01 < luck(ledger) < 0.04


def test_a_winner_that_paid_more_than_its_estimate_is_no_rarer_for_it():
    assert luck(level(1, 1).assign(payout=501.0)) == pytest.approx(0.164, abs=0.02)


def test_rivals_cannot_both_win_in_a_simulation():
    ledger = ledger_of(np.zeros(2, int), np.array([2.5, 2.5]), np.array([True, False]))
    assert luck(ledger) == pytest.approx(0.8, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["odds of 1.5 to 99", "four pools at once"])
def test_fair_bets_look_lucky_only_as_often_as_stated(name):
    random = np.random.default_rng(0)
    chances = np.array([luck(MAKERS[name](random, 800, 0.0)) for _ in range(150)])
    assert 0.04 <= (chances <= 0.1).mean() <= 0.16


def test_the_band_widens_about_the_loss_of_the_take():
    ledger = level(3000, 600)
    band = luck_band(ledger)
    assert band["date"].iloc[-1] == ledger["date"].iloc[-1]
    expected = binom.ppf([0.025, 0.5, 0.975], 3000, 0.164) * 500 - 300_000
    assert band[["low", "middle", "high"]].iloc[-1].tolist() == pytest.approx(expected, abs=1500)
