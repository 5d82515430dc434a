"""Intervals and verdicts on bets that share legs, or that lack some of their prizes."""

import numpy as np
import pytest

from benchmarks.verdicts import MULTI_RACE_MAKERS, Ticket, race_days, rates
from gayau.backtest.statistics.verdict import reach_verdict


def width(ledger):
    verdict = reach_verdict(ledger, 0)
    return verdict.roi_high - verdict.roi_low


def drawn(*tickets, days=30, roi=0):
    return race_days(tickets, days)(np.random.default_rng(0), roi)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["overlapping Doubles, favourites", "Six Ups, 2 or 3 a leg"])
def test_fair_bets_are_covered_and_seldom_called_a_profit_or_a_loss(name):
    found = rates(MULTI_RACE_MAKERS[name], 30, 0.0, ledgers=100)
    assert found.covered >= 0.93
    assert max(found.profit, found.loss) <= 0.05


def test_doubles_that_share_a_leg_have_a_wider_interval_than_those_that_do_not():
    overlapping = drawn(Ticket("double", "3/3", (1, 2, 3, 4)))
    apart = overlapping.assign(legs=overlapping["race_no"].map({1: "1/2", 2: "3/4", 3: "5/6", 4: "7/8"}))
    assert width(overlapping) > 1.1 * width(apart)


def test_a_win_bet_is_linked_to_a_double_through_its_later_leg():
    linked = drawn(Ticket("double", "1/1", (1,)), Ticket("win", "4", (2,)))
    assert width(linked) > width(linked.assign(legs=linked["legs"].replace("1/2", "1/3")))


def test_a_six_ups_variance_allows_for_its_bonus():
    ledger = drawn(Ticket("six_up", "1/1/1/1/1/1", (4,)), days=3)
    # Half of the return comes from a prize that is at least four times as rare as the main one.
    assert (ledger["together"] > 0.5**2 * (1 + 2 + 4)).all()


def test_a_loss_is_not_declared_if_the_unpaid_prizes_could_explain_it():
    floor = drawn(Ticket("double", "1,2/1,2", (1, 3, 5, 7)), days=60, roi=-0.6)
    assert reach_verdict(floor, 0).word == "loss"
    assert reach_verdict(floor.assign(unrecorded=0.1 * floor["payout"]), 0).word == "loss"
    for unpaid in ({"unrecorded": 1.5 * floor["payout"]}, {"unwon": floor["payout"] > 0}):
        verdict = reach_verdict(floor.assign(**unpaid), 0)
        assert (verdict.word, "not paid" in verdict.sentence) == ("unproven", True)


def test_unpaid_prizes_never_make_a_profit():
    floor = drawn(Ticket("double", "1,2/1,2", (1, 3, 5, 7)), days=60, roi=-0.6)
    assert reach_verdict(floor.assign(unrecorded=9 * floor["payout"]), 0).word == "unproven"
