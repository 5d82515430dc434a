import pytest

from gayau.api import Bet
from gayau.backtest.statistics.liquidity import liquidity
from tests.backtest.racing import meeting, run, tote


def figures(bet, volume=(1000, 400, 100, 50)):
    history = meeting((2.5, 4, 5, 6.6), races=10, days=10, rules="exchange", runners={"win_volume": volume})
    return liquidity(run(tote(history), [bet]).ledger, history)


@pytest.mark.slow
@pytest.mark.parametrize(("stake", "within", "borne"), [(100, 1, True), (1000, 0.25, False)])
def test_a_profit_is_borne_only_by_stakes_that_are_small_beside_the_volume(stake, within, borne):
    found = figures(Bet.win(1, stake))
    assert (found.median_share, found.within, found.borne) == (stake / 1000, within, borne)
    assert found.roi_within == pytest.approx(1.5 * 0.92)


def test_a_lay_counts_as_the_backers_stake_that_it_takes_on():
    assert figures(Bet.on("lay", [2], 120)).median_share == pytest.approx(40 / 400)


def test_without_volumes_there_is_nothing_to_say():
    assert figures(Bet.win(1, 100), volume=float("nan")) is None
