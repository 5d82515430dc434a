import numpy as np

from gayau.data.tables import POOLS
from gayau.strategies.top_pick import TopPick
from tests.backtest.racing import TOTE_POOLS, meeting, run, stakes, tote


def picks(probability):
    paid = {name: {"-".join("1234"[: POOLS[name].picks]): 50} for name in TOTE_POOLS}
    ledger = run(tote(meeting(dividends=paid), probability), TopPick(), pools=TOTE_POOLS).ledger
    return ledger["combination"].tolist()


def test_it_backs_the_most_probable_combination_in_every_pool():
    expected = ["8", "8", "7-8", "7-8", "8-7", "6-7-8", "8-7-6", "5-6-7-8", "8-7-6-5"]
    assert picks(np.arange(1, 9) / 36) == expected


def test_ties_go_to_the_lower_numbers():
    expected = ["2", "2", "2-3", "2-3", "2-3", "2-3-4", "2-3-4", "2-3-4-5", "2-3-4-5"]
    assert picks(np.array([1, 3, 3, 3, 3, 3, 3, 3]) / 22) == expected


def test_the_runs_stake_reaches_it():
    assert stakes(run(tote(meeting()), TopPick(), stake=30).ledger) == {"1": 30}
