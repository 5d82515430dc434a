from collections import Counter

import pytest

from gayau.api import Bet
from tests.backtest.racing import card_of, meeting, payouts, run, tote
from tests.errors import refused

BRACKETS = [1, 2, 3, 3, 4, 4, 4, 5]


def race(paid="3-3", withdrawn=(), brackets=BRACKETS):
    dividends = {"bracket_quinella": {paid: 123}, "quinella": {"3-4": 200}}
    return meeting(None, None, dividends, withdrawn, rules="japan", runners={"bracket": brackets})


def test_a_pair_of_brackets_is_as_likely_as_all_of_its_quinellas():
    card = card_of(tote(race()), 0)
    summed, quinella, quotes = Counter(), card.pool("quinella"), card.pool("bracket_quinella")
    for (one, other), chance in zip(quinella.combinations, quinella.probability, strict=True):
        summed[BRACKETS[one - 1], BRACKETS[other - 1]] += chance
    assert list(map(tuple, quotes.combinations.tolist())) == sorted(summed)
    assert quotes.probability == pytest.approx([summed[pair] for pair in sorted(summed)])


@pytest.mark.parametrize(("paid", "returned"), [("3-3", [1230, 0, 0]), ("3-4", [0, 1230, 0])])
def test_it_is_paid_by_brackets_and_may_name_one_twice(paid, returned):
    bets = [Bet.on("bracket_quinella", pair, 100) for pair in ([3, 3], [4, 3], [4, 4])]
    assert payouts(race(paid), bets) == returned


def test_only_a_bet_that_a_withdrawal_makes_impossible_is_refunded():
    history = race(withdrawn=[9], brackets=[*BRACKETS, 5])
    assert payouts(history, [Bet.on("bracket_quinella", pair, 100) for pair in ([5, 5], [1, 5])]) == [100, 0]


def test_a_bracket_of_one_runner_cannot_be_named_twice():
    with refused("invalid_bet", "(1, 1)"):
        run(tote(race()), [Bet.on("bracket_quinella", [1, 1], 100)])
