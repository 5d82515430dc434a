"""An All Up stakes each leg's return on the next, at the single-race dividends."""

import math
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.api import Bet
from tests.backtest.multi_race.meetings import (
    diluted,
    in_race,
    journalled,
    market_tote,
    meeting,
    replayed,
    winnings,
)
from tests.backtest.racing import card_of, run
from tests.errors import refused

PAYS = {
    "win": {"1": 3},
    "place": {"1": 1.5, "2": 2, "3": 2.5},
    "quinella": {"1-2": 7},
    "quinella_place": {"1-2": 4, "1-3": 5, "2-3": 6},
    "forecast": {"1-2": 12},
    "trio": {"1-2-3": 20},
}
"""The returns on 1 in the first race. Each later race pays 1 more than the one before."""


def day(races=3, void=(), **others):
    paid = [
        (race_no, pool, combination, 10 * (odds + race_no - 1))
        for race_no in set(range(1, races + 1)).difference(void)
        for pool, winners in PAYS.items()
        for combination, odds in winners.items()
    ]
    return meeting(*paid, races=races, void=void, **others)


def all_up(history, selection, stake=10, legs=None, **staking):
    return replayed(history, Bet.ticket("all_up", selection, stake, legs=legs), **staking)


def test_the_legs_dividends_multiply_and_one_loser_loses_it_all():
    ledger = all_up(day(), "1/1,2/1")
    assert ledger[["legs", "combination", "outcome", "payout"]].to_numpy().tolist() == [
        ["1/2/3", "1/1/1", "won", 10 * 3 * 4 * 5],
        ["1/2/3", "1/2/1", "lost", 0],
    ]


def test_each_leg_may_be_in_a_pool_of_its_own():
    ledger = all_up(day(), "place 2,4/forecast box 1,2/trio 3-2-1")
    assert (len(ledger), winnings(ledger)) == (4, {"place 2/forecast 1-2/trio 1-2-3": 10 * 2 * 13 * 22})


def test_a_3x4_holds_the_treble_and_three_doubles():
    ledger = all_up(day(), "3x4 1/2/1")
    assert dict(zip(ledger["legs"], ledger["payout"], strict=True)) == {
        "1/2": 0,
        "1/3": 150,
        "2/3": 0,
        "1/2/3": 0,
    }
    assert (set(ledger["race_no"]), set(ledger["ticket"]), set(ledger["stake"])) == ({1}, {1}, {10})


def test_a_formulas_singles_are_paid_as_plain_bets():
    ledger = all_up(day(), "2x3 1/1")
    assert dict(zip(ledger["legs"], ledger["payout"], strict=True)) == {"1": 30, "2": 40, "1/2": 120}
    assert ledger["horses"].tolist() == ["HORSE 1.1", "HORSE 2.1", "HORSE 1.1 / HORSE 2.1"]


def test_a_flexi_total_is_spread_over_all_of_a_formulas_bets():
    ledger = replayed(day(), Bet.ticket("all_up", "3x4 1,2/1/1", total=100))
    assert (len(ledger), round(ledger["stake"].sum(), 2)) == (7, 100)
    assert set(ledger["stake"]) == {14.28, 14.29}


@pytest.mark.parametrize("legs", [[1, 3], "1/3", "R1, R3"])
def test_an_all_up_may_skip_races(legs):
    assert all_up(day(), "1/1", legs=legs)[["legs", "payout"]].to_numpy().tolist() == [["1/3", 150]]


@pytest.mark.parametrize("legs", [[2, 3], [3, 1], [1, 1], [1, 9], [1, 2, 3], "soon"])
def test_the_legs_must_be_this_race_and_later_ones_in_order(legs):
    with refused("invalid_bet", "legs"):
        all_up(day(), "1/1", legs=legs)


def test_an_all_up_that_runs_past_the_last_race_is_skipped():
    result = run(market_tote(day()), Bet.ticket("all_up", "1/1", 10))
    assert (result.ledger["legs"].tolist(), sum(result.skipped.values())) == (["1/2", "2/3"], 1)


def test_a_leg_in_a_pool_without_dividends_is_not_taken():
    assert all_up(meeting(), "place 1/1").empty


def test_a_withdrawn_horse_passes_the_money_on_and_is_not_replaced_by_the_favourite():
    assert all_up(day(withdrawn={2: {8: "WV-A"}}), "1/8/1")["payout"].item() == 10 * 3 * 5


def test_a_void_race_passes_the_money_on():
    assert winnings(all_up(day(void=[2]), "place 1,5/7/1")) == {"place 1/place 7/place 1": 10 * 1.5 * 3.5}


def test_an_all_up_whose_every_leg_is_refunded_is_refunded():
    ledger = journalled(day(void=[1], withdrawn={2: {8: "WV"}}), "all_up", "1/2", "3/8")
    assert ledger[["outcome", "payout"]].to_numpy().tolist() == [["refunded", 10]]


def test_a_real_all_up_is_lost_with_its_first_loser_and_otherwise_open_until_its_last_dividend():
    history = meeting((1, "quinella", "1-2", 70))
    ledger = journalled(history, "all_up", "1/2", "quinella 1-2/quinella 1-2", "quinella 1-3/quinella 1-2")
    assert ledger["outcome"].tolist() == ["open", "lost"]


def test_real_all_ups_on_one_ticket_keep_their_own_pools():
    ledger = journalled(day(), "all_up", "1/2", "1/1", "place 1/place 1", "win 1/place 2")
    assert ledger["payout"].tolist() == [120, 37.5, 90]


def test_the_money_that_rides_on_each_leg_dilutes_it():
    first = 1000 * diluted(3, 1000, 100_000, 0.825)
    payout = all_up(day(size=100_000), "1/1", 1000)["payout"].item()
    assert payout == pytest.approx(first * diluted(4, first, 100_000, 0.825), abs=0.02)


def test_splitting_an_all_up_into_tickets_does_not_escape_dilution():
    split = replayed(
        day(size=100_000), [*Bet.ticket("all_up", "1/1", 500), *Bet.ticket("all_up", "1/1,2", 500)]
    )
    # All three bets ride on the first leg's winner, and two of them on the second's.
    first = 1000 * diluted(3, 1500, 100_000, 0.825)
    assert split["payout"].sum() == pytest.approx(first * diluted(4, first, 100_000, 0.825), abs=0.05)


def test_a_formula_returns_its_money_once_all_of_its_legs_are_run():
    heard = []
    run(market_tote(day()), in_race(1, Bet.ticket("all_up", "3x3 1/1/2", 10), heard.append), bankroll=100)
    assert [(each.profit, each.bankroll, len(each.bets)) for each in heard] == [
        (0, 70, 0),
        (0, 70, 0),
        (90, 190, 3),
    ]


@pytest.mark.parametrize(("last", "rebate"), [("win 5", 1000), ("quinella 5-6", 1000), ("trio 4-5-6", 0)])
def test_an_all_up_earns_the_least_rebate_of_its_legs(last, rebate):
    assert all_up(day(), f"5/{last}", 10_000, rebate=True)["rebate"].item() == rebate


def test_a_quote_multiplies_those_of_the_legs():
    card = card_of(market_tote(day()), 0)
    now, later = card.pool("place"), card.later[0].pool("win")
    quote = card.quote("all_up", "place 2/win 3").iloc[0]
    assert quote["probability"] == pytest.approx(now.probability[1] * later.probability[2])
    assert quote["odds"] == pytest.approx(now.odds[1] * later.odds[2], rel=1e-5)


CHOICES = {
    "win": {"1,4": ["1", "4"], "2": ["2"]},
    "place": {"1,3,5": ["1", "3", "5"], "2": ["2"]},
    "quinella": {"banker 1 with 2,3": ["1-2", "1-3"]},
    "quinella_place": {"box 1,2,3": ["1-2", "1-3", "2-3"]},
    "forecast": {"box 1,2": ["1-2", "2-1"]},
}
FOUR_RACES = day(4)


@settings(max_examples=12)
@given(
    st.lists(
        st.sampled_from([(pool, text) for pool in CHOICES for text in CHOICES[pool]]), min_size=4, max_size=4
    ),
    st.sampled_from(
        [(1, [4]), (4, [3]), (5, [3, 4]), (6, [2]), (10, [1, 2]), (11, [2, 3, 4]), (15, [1, 2, 3, 4])]
    ),
)
def test_any_formula_pays_the_sum_of_its_parlays(legs, formula):
    returns = [
        [PAYS[pool][each] + race if each in PAYS[pool] else 0 for each in CHOICES[pool][text]]
        for race, (pool, text) in enumerate(legs)
    ]
    parlays = (parlay for size in formula[1] for parlay in combinations(returns, size))
    expected = [10 * math.prod(bet) for parlay in parlays for bet in product(*parlay)]
    ledger = all_up(FOUR_RACES, f"4x{formula[0]} " + "/".join(map(" ".join, legs)))
    assert sorted(ledger["payout"]) == pytest.approx(sorted(expected), abs=0.01)
