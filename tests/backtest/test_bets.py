import pytest

from gayau.api import Bet
from tests.errors import refused


def combinations(bets):
    return [bet.combination for bet in bets]


@pytest.mark.parametrize(("pool", "bets"), [("place", 5), ("quinella", 10), ("tierce", 60), ("first4", 5)])
def test_a_box_covers_every_combination_once(pool, bets):
    box = Bet.box(pool, [3, 1, 4, 1, 5, 9], 10)
    assert len(box) == len(set(box)) == bets


def test_a_banker_is_in_every_combination_and_is_not_its_own_leg():
    assert combinations(Bet.banker("trio", 7, [1, 2, 7, 3], 10)) == [(7, 1, 2), (7, 1, 3), (7, 2, 3)]


def test_bankers_take_the_first_places_of_an_ordered_pool():
    assert combinations(Bet.banker("quartet", [7, 5], [1, 2], 10)) == [(7, 5, 1, 2), (7, 5, 2, 1)]


def test_bankers_must_leave_room_for_a_leg():
    with refused("invalid_bet", "quinella", "(1, 2)"):
        Bet.banker("quinella", [1, 2], [3], 10)
