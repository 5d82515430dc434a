import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.backtest.staking import round_stakes
from gayau.data.forecasts import Policy
from gayau.strategies.profit_loss import ProfitLoss
from tests.backtest.racing import meeting, opinion, run, stakes, tote
from tests.errors import refused


def test_shares_become_whole_units_and_the_rest_is_kept():
    shares = [0.52, 0.17, 0.04, 0, 0, 0, 0, 0.01]
    assert stakes(run(tote(meeting(), share=shares), ProfitLoss()).ledger) == {"1": 50, "2": 20}


def test_rounding_up_never_passes_the_stake():
    shares = [0.37, 0.35, 0.28, 0, 0, 0, 0, 0]
    assert stakes(run(tote(meeting(), share=shares), ProfitLoss()).ledger) == {"1": 40, "2": 30, "3": 30}


@given(st.lists(st.floats(0, 500), min_size=1, max_size=14), st.floats(0, 2000))
def test_rounded_stakes_are_whole_units_within_the_limit(wanted, most):
    rounded = round_stakes(np.array(wanted), most, 10)
    assert not (rounded % 10).any()
    assert rounded.min() >= 0
    assert rounded.sum() <= most + 1e-6
    assert (rounded <= np.add(wanted, 5.000001)).all()


def test_shares_that_a_user_brings_serve_only_for_win():
    with refused("no_data", "place", "needs_shares"):
        run(tote(meeting(dividends={"place": {"1": 15}}), share=[0.1]), ProfitLoss(), pools="place")


@pytest.mark.parametrize("pool", ["place", "quinella", "tierce"])
def test_in_other_pools_the_stake_goes_to_the_values_that_clear_the_networks_margin(simulated, pool):
    def ledger(trust, margin):
        policy = Policy(np.full(900, trust), np.full((900, len(Policy.ODDS)), margin))
        prepared = tote(simulated, opinion(simulated), share=[0], policy=policy)
        return run(prepared, ProfitLoss(), np.arange(100), pools=pool).ledger

    bets = ledger(trust=1, margin=0.1)
    assert len(bets) > 10
    assert (bets["probability"] * bets["odds"]).min() > 1
    assert bets.groupby("race")["stake"].sum().max() == 100
    assert ledger(trust=0, margin=0.1).empty
    assert ledger(trust=np.nan, margin=np.nan).empty
