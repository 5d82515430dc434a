"""Stakes, the bankroll, rebates and commission of tickets over several races."""

import numpy as np
import pytest

from gayau.api import Bet, Strategy
from tests.backtest.multi_race.meetings import in_race, journalled, market_tote, meeting, replayed, winnings
from tests.backtest.racing import run
from tests.errors import refused

DOUBLE = (2, "double", "1/1", 80), (2, "double", "1/2", 20)
REBATE = "pools.double.rebate = 0.1"


def bankrolls(history, bets, bankroll):
    """Return the bankroll at each race's off, when the bets are handed in at the first."""
    seen = []

    class Watching(Strategy):
        def on_race(self, race, bankroll):
            seen.append(bankroll)
            return bets if race.race_no == 1 else None

    run(market_tote(history), Watching(), bankroll=bankroll)
    return seen


def test_a_stake_is_cut_to_whole_units_and_one_under_the_unit_is_skipped():
    assert replayed(meeting(*DOUBLE), Bet.ticket("double", "1/1,2", 29))["stake"].tolist() == [20, 20]
    result = run(market_tote(meeting(*DOUBLE)), in_race(1, Bet.ticket("double", "1/1,2", 9)))
    assert (len(result.ledger), result.skipped) == (0, {"under the least stake": 2})


@pytest.mark.parametrize("stake", [-10, float("nan"), float("inf"), "10"])
def test_a_stake_that_is_no_sum_of_money_is_refused(stake):
    with refused("invalid_bet", "stake"):
        replayed(meeting(*DOUBLE), Bet.ticket("double", "1/1", stake))


@pytest.mark.parametrize("money", [{}, {"stake": 10, "total": 100}])
def test_a_ticket_has_a_stake_or_a_total(money):
    with refused("invalid_bet", "either"):
        Bet.ticket("double", "1/1", **money)


def test_a_flexi_bet_spreads_its_total_to_the_cent_and_is_paid_on_its_exact_share():
    ledger = replayed(meeting(*DOUBLE), Bet.ticket("double", "1/1,2,3", total=10))
    assert sorted(ledger["stake"]) == [3.33, 3.33, 3.34]
    assert ledger["payout"].tolist() == [26.67, 6.67, 0]


def test_with_flexi_only_a_tickets_total_need_be_whole_units():
    ledger = replayed(meeting(*DOUBLE), Bet.ticket("double", "1,2/1,2", 2.5), flexi=True)
    assert (ledger["stake"].tolist(), winnings(ledger)) == ([2.5] * 4, {"1/1": 20, "1/2": 5})


def test_a_total_is_refused_where_the_rules_have_no_flexi_bet():
    with refused("conflicting_arguments", "Flexi"):
        replayed(meeting(*DOUBLE, rules="flexi = false"), Bet.ticket("double", "1/1,2", total=10))


def test_a_plain_bet_deals_its_numbers_out_to_the_legs():
    history = meeting(*DOUBLE, (2, "double_trio", "1-2-3/1-2-3", 900))
    ledger = replayed(history, [Bet.on("double", (1, 2), 10), Bet.on("double_trio", (3, 1, 2, 2, 1, 3), 10)])
    assert winnings(ledger) == {"1/2": 20, "1-2-3/1-2-3": 900}


def test_tickets_beyond_the_limit_and_pools_that_are_left_out_are_skipped_and_counted():
    bets = [bet for first in "123" for bet in Bet.ticket("double", f"{first}/1,2", 10)]
    limited = run(market_tote(meeting(*DOUBLE)), in_race(1, bets), tickets=2)
    assert (limited.ledger["selection"].unique().tolist(), sum(limited.skipped.values())) == (
        ["1/1,2", "2/1,2"],
        2,
    )
    other = run(market_tote(meeting(*DOUBLE)), in_race(1, bets), pools="win")
    assert (len(other.ledger), sum(other.skipped.values())) == (0, 6)


def test_a_ticket_that_is_too_small_to_place_does_not_use_up_the_limit():
    bets = [*Bet.ticket("double", "2/2", 5), *Bet.ticket("double", "1/1", 10)]
    assert replayed(meeting(*DOUBLE), bets, tickets=1)["combination"].tolist() == ["1/1"]


def test_the_stake_leaves_at_the_first_leg_and_the_return_comes_after_the_last():
    history = meeting((3, "treble", "1/1/1", 300), races=4)
    assert bankrolls(history, Bet.ticket("treble", "1/1/1,3", 10), 1000) == [1000, 980, 980, 1280]


def test_a_bettor_whose_last_money_is_riding_is_not_ruined():
    history = meeting((3, "treble", "1/1/1", 300), races=4)
    assert bankrolls(history, Bet.ticket("treble", "1/1/1", 10), 10) == [10, 0, 0, 300]
    lost = run(market_tote(history), in_race(1, Bet.ticket("treble", "1/1/5", 10)), bankroll=10)
    assert (lost.ruined, lost.races.tolist()) == (True, [0, 1, 2])


def test_a_ticket_is_lowered_evenly_to_the_bankroll():
    ledger = replayed(meeting(*DOUBLE), Bet.ticket("double", "1/1,2,3", 100), bankroll=80)
    assert ledger["stake"].tolist() == [20, 20, 20]


def test_a_strategy_hears_of_a_ticket_with_its_last_leg():
    heard = []
    bets = [*Bet.ticket("double", "1/1,3", 10), Bet.win(2, 10)]
    run(market_tote(meeting(*DOUBLE, races=3)), in_race(1, bets, heard.append), bankroll=100)
    assert [(each.card.race_no, each.profit, each.bankroll) for each in heard] == [
        (1, -10, 70),
        (2, 60, 150),
        (3, 0, 150),
    ]
    assert [(*bet, bet.outcome) for bet in heard[1].bets] == [
        ("double", (1, 1), 10, 80, 0, "won"),
        ("double", (1, 3), 10, 0, 0, "lost"),
    ]


def test_a_strategy_hears_of_a_ticket_whose_last_leg_it_is_not_offered():
    heard = []
    strategy = in_race(1, Bet.ticket("double", "1/1", 10), heard.append)
    run(market_tote(meeting(*DOUBLE, races=3)), strategy, np.array([0, 2]))
    assert [each.profit for each in heard] == [0, 70, 0]


def test_a_strategy_hears_of_a_ticket_whose_last_leg_was_void():
    heard = []
    history = meeting((2, "double", "1/F", 30), races=3, void=[2])
    run(market_tote(history), in_race(1, Bet.ticket("double", "1/4", 10), heard.append), bankroll=100)
    assert (heard[-1].bankroll, sum(each.profit for each in heard)) == (120, 20)


def test_a_ticket_is_settled_though_the_run_ends_before_its_last_leg():
    strategy = in_race(1, Bet.ticket("double", "1/1", 10))
    for staking in ({}, {"bankroll": 100}):
        assert (
            run(market_tote(meeting(*DOUBLE)), strategy, np.array([0]), **staking).ledger["payout"].item()
            == 80
        )


def test_hong_kong_gives_no_rebate_on_a_double():
    assert replayed(meeting(*DOUBLE), Bet.ticket("double", "5/5", 20_000), rebate=True)["rebate"].item() == 0


@pytest.mark.parametrize(
    ("tickets", "rebate"),
    [
        ([("5/5,6", 5000)], 1000),
        ([("5/5,6", 4990)], 0),
        ([("5/5", 5000), ("5/6", 5000)], 0),
        ([("1,5,6/2,3", 5000)], 2000),
    ],
    ids=["at the threshold", "under it", "two tickets", "net of a consolation"],
)
def test_a_rebate_in_the_rules_is_paid_on_one_tickets_whole_loss(tickets, rebate):
    bets = [bet for each in tickets for bet in Bet.ticket("double", *each)]
    ledger = replayed(meeting(*DOUBLE, rules=REBATE), bets, rebate=True)
    assert ledger["rebate"].sum() == pytest.approx(rebate)
    assert not ledger["rebate"][ledger["outcome"] == "won"].any()


def test_a_rebate_is_paid_only_if_asked_for_and_reaches_the_bankroll():
    history, bets, heard = meeting(*DOUBLE, rules=REBATE), Bet.ticket("double", "5/5", 10_000), []
    assert replayed(history, bets)["rebate"].item() == 0
    run(market_tote(history), in_race(1, bets, heard.append), rebate=True, bankroll=50_000)
    assert (heard[-1].profit, heard[-1].bankroll) == (-9000, 41_000)


def test_an_open_bet_earns_no_rebate():
    ledger = journalled(meeting(rules=REBATE), "double", "1/2", "5/5", stake=20_000, rebate=True)
    assert ledger["rebate"].item() == 0


def test_commission_is_charged_on_net_winnings():
    ledger = replayed(meeting(*DOUBLE), Bet.ticket("double", "1/1,3", 100), commission=0.05)
    assert ledger[["payout", "commission"]].to_numpy().tolist() == [[770, 30], [0, 0]]
    lost = replayed(meeting(*DOUBLE), Bet.ticket("double", "1,2,3/2", 100), commission=0.05)
    assert (lost["payout"].sum(), lost["commission"].sum()) == (200, 0)


def test_commission_is_on_the_whole_market_however_its_bets_are_split_into_tickets():
    bets = [*Bet.ticket("double", "1/1", 100), *Bet.ticket("double", "1/3", 100)]
    assert replayed(meeting(*DOUBLE), bets, commission=0.05)["commission"].sum() == 30
