import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.api import Bet, Strategy
from gayau.data.tables import POOLS
from tests.backtest.racing import TOTE_POOLS, meeting, payouts, run, stakes, tote
from tests.errors import refused

PAID = {"win": {"1": 25.5}, "quinella": {"1-2": 61.5}, "tierce": {"1-2-3": 432}}


def test_an_ordinary_bet_is_paid_the_official_dividend_and_not_the_odds():
    assert payouts(meeting(dividends=PAID), [Bet.win(1, 100), Bet.win(2, 100)]) == [255, 0]


def test_without_dividends_dead_heaters_share_the_listed_odds():
    history = meeting(positions=[1, 1, 3, 4, 5, 6, 7, 8])
    assert payouts(history, [Bet.win(1, 10), Bet.win(2, 10)]) == [12.5, 20]


def test_dividends_settle_a_race_whose_placings_were_amended():
    assert payouts(meeting(dividends={"win": {"2": 40.5}}), [Bet.win(1, 10), Bet.win(2, 10)]) == [0, 40.5]


def test_order_counts_only_in_an_ordered_pool():
    bets = [Bet.on("quinella", [2, 1], 10), Bet.on("tierce", [2, 1, 3], 10), Bet.on("tierce", [1, 2, 3], 10)]
    assert payouts(meeting(dividends=PAID), bets) == [61.5, 0, 432]


def test_letters_in_a_dividend_stand_for_any_horse_and_any_order():
    history = meeting(dividends={"tierce": {"1-2-F": 50}, "forecast": {"1-2-M": 30}})
    bets = [Bet.on("tierce", [1, 2, 8], 10), Bet.on("tierce", [2, 1, 8], 10), Bet.on("forecast", [2, 1], 10)]
    assert payouts(history, bets) == [50, 0, 30]


def test_a_combination_with_a_withdrawn_runner_is_refunded():
    history = meeting(dividends=PAID, withdrawn=[9])
    ledger = run(tote(history), [Bet.win(9, 50), Bet.on("quinella", [1, 9], 20), Bet.win(2, 10)]).ledger
    assert ledger["payout"].tolist() == [50, 20, 0]
    assert ledger["runner"].tolist() == [-1, 0, 1]


@pytest.mark.parametrize("trio", [{}, {"1-2-3": 90, "1-2": 90}])
def test_a_pool_without_readable_dividends_is_closed_and_no_bet_is_lost(trio):
    done = run(tote(meeting(dividends=PAID | {"trio": trio})), [Bet.on("trio", [4, 5, 6], 10)])
    assert done.ledger.empty
    assert done.skipped == {"in a closed pool": 1}


def test_chosen_pools_shut_out_the_others():
    done = run(tote(meeting(dividends=PAID)), [Bet.win(1, 10), Bet.on("quinella", [1, 2], 10)], pools="WIN")
    assert stakes(done.ledger) == {"1": 10}
    assert done.skipped == {"in a pool that --pool leaves out": 1}


def test_stakes_are_cut_to_whole_units():
    done = run(tote(meeting()), [Bet.win(1, 39.9), Bet.win(2, 9), Bet.win(3, 0), Bet.win(4, 0.1 * 3 * 100)])
    assert stakes(done.ledger) == {"1": 30, "4": 30}
    assert done.skipped == {"under the least stake": 1}


def test_a_large_stake_lowers_its_own_dividend():
    backed = 100_000 * 0.825 / 2.55
    ledger = run(tote(meeting(dividends=PAID), size=100_000), [Bet.win(1, 10_000)]).ledger
    assert ledger["payout"].item() == round(10_000 * 0.825 * 110_000 / (backed + 10_000), 2)


def test_splitting_a_stake_does_not_escape_dilution():
    small = tote(meeting(dividends=PAID), size=100_000)
    whole = run(small, [Bet.on("quinella", [1, 2], 2000)]).ledger
    split = run(small, [Bet.on("quinella", [1, 2], 10), Bet.on("Quinella", [2, 1], 10)] * 100).ledger
    assert split.equals(whole)


def test_no_stake_wins_more_than_the_others_put_in():
    ledger = run(tote(meeting(dividends=PAID), size=100_000), [Bet.win(1, 1e9)]).ledger
    assert ledger["payout"].item() - 1e9 <= 100_000


def test_the_last_of_the_bankroll_is_staked_and_then_the_run_stops():
    done = run(tote(meeting(races=6)), [Bet.win(2, 100)], bankroll=255)
    assert done.ledger["stake"].tolist() == [100, 100, 50]
    assert done.ruined
    assert len(done.races) == 3


def test_a_races_winnings_cannot_fund_its_own_bets():
    assert stakes(run(tote(meeting()), [Bet.win(1, 100), Bet.win(2, 100)], bankroll=100).ledger) == {"1": 100}


@pytest.mark.parametrize(
    ("bet", "fact"),
    [
        (Bet.win(0, 10), "no runner 0"),
        (Bet.win(1.5, 10), "by their numbers"),
        (Bet.win(np.array([1, 2]), 10), "by their numbers"),
        (Bet.win(1, -10), "stake of -10"),
        (Bet.win(1, math.nan), "stake of nan"),
        (Bet.win(1, "ten"), "stake of ten"),
        (Bet.win(1, math.inf), "--bankroll"),
        (Bet.on("quinella", [1, 1], 10), "2 different runners"),
        (Bet.box("quinella", [1, 2], 10), "yield from"),
    ],
)
def test_a_bad_bet_is_named_with_its_race(bet, fact):
    with refused("invalid_bet", "2022-01-01 race 1", fact):
        run(tote(meeting()), [bet])


def test_a_mistyped_pool_gets_a_suggestion():
    with refused("unknown_name", "2022-01-01 race 1", "'quinela'", "'quinella'"):
        run(tote(meeting()), [Bet.on("quinela", [1, 2], 10)])


@pytest.mark.parametrize(
    ("bets", "bankroll", "placed"),
    [
        (Bet.box("win", [2, 3, 4], 100), 200, [[60, 1]] * 3),
        (Bet.box("win", [2, 3, 4], 100), 20, [[20, 1]]),
        (Bet.box("win", [2, 3, 4], total=300), 25, [[6.66, 1], [6.67, 1], [6.67, 1]]),
        ([*Bet.box("win", [2, 3], 100), Bet.win(4, 100)], 140, [[100, 1], [20, 2], [20, 2]]),
    ],
)
def test_a_ticket_is_lowered_evenly_to_the_funds_or_else_bought_as_singles(bets, bankroll, placed):
    ledger = run(tote(meeting()), bets, bankroll=bankroll).ledger
    assert ledger[["stake", "ticket"]].to_numpy().tolist() == placed


@pytest.fixture(scope="module")
def simulated_tote(simulated):
    return tote(simulated)


WISHES = st.tuples(st.sampled_from(TOTE_POOLS), st.integers(0, 3), st.floats(0, 30_000))


@pytest.mark.slow
@given(st.lists(WISHES, max_size=6), st.integers(1000, 50_000_000), st.booleans())
def test_the_bankroll_is_always_its_start_less_stakes_plus_returns(simulated_tote, wishes, start, rebate):
    seen = []

    class Wishful(Strategy):
        def on_race(self, race, bankroll):
            seen.append(round(bankroll * 100))
            fancied = race.numbers[race.odds.argsort()]
            for pool, skip, stake in wishes:
                yield Bet.on(pool, np.roll(fancied, -skip)[: POOLS[pool].picks], stake)

    done = run(simulated_tote, Wishful(), np.arange(30), bankroll=start / 100, rebate=rebate)
    ledger = done.ledger
    net = ((ledger["payout"] + ledger["rebate"] - ledger["stake"]) * 100).round()
    after = start + np.bincount(ledger["race"], net, len(done.races)).cumsum()
    assert seen == [start, *after[:-1]]
    assert after.min() >= 0
    assert done.ruined == (after[-1] < 1000)
    assert not (ledger["stake"] % 10).any()
