import numpy as np
import pytest

from gayau.api import Bet
from tests.backtest.racing import card_of, meeting, payouts, tote

SIX = (2.5, 4.0, 5.0, 6.0, 9.0, 10.0)
NAN = np.nan


def starting_prices(runners):
    """A book of about 1.2, whose favourite is at 5."""
    return (5.0, *[runners - 1.0] * (runners - 1))


@pytest.mark.parametrize(
    ("odds", "positions", "paid", "places"),
    [
        (SIX, None, "12", 2),
        (SIX, None, "123", 3),
        (SIX, [1, 2, 2, 4, 5, 6], "123", 2),
        (SIX, [1, 2, 3, 3, 5, 6], "1234", 3),
        ((*SIX, 50), None, "12", 2),
        ((*SIX, 50), None, "1234", 4),
        ((*SIX, 50), [1, 2, 2, 4, 5, 6, 7], "123", 3),
        ((*SIX, 50), [1, 2, *[NAN] * 5], "12", 3),
    ],
)
def test_places_are_those_that_the_pool_pays_whatever_the_dead_heats(odds, positions, paid, places):
    quotes = card_of(tote(meeting(odds, positions, {"place": dict.fromkeys(paid, 15.0)})), 0).pool("place")
    assert quotes.layout.shape.places == places
    assert quotes.probability.sum() == pytest.approx(places)


@pytest.mark.parametrize(
    ("rules", "starters", "withdrawn", "places"),
    [("hong-kong", 6, [], 2), ("hong-kong", 6, [7], 3), ("hong-kong", 5, [6], 2), ("japan", 7, [8], 3)],
)
def test_a_card_pays_the_places_of_the_field_that_was_declared(rules, starters, withdrawn, places):
    card = meeting([5.0] * starters, [NAN] * starters, withdrawn=withdrawn, rules=rules, state="unrun")
    assert card_of(tote(card), 0).pool("place").probability.sum() == pytest.approx(places)


def test_place_odds_pay_the_third_of_six_that_were_declared_as_seven():
    history = meeting(SIX, withdrawn=[7], runners={"place_odds": 2.0})
    assert payouts(history, [Bet.place(3, 10), Bet.place(4, 10)]) == [20, 0]


def test_each_way_terms_go_by_the_runners_that_started():
    history = meeting(starting_prices(7), withdrawn=[8], rules="britain")
    assert payouts(history, [Bet.on("each_way", [3], 10)]) == [0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runners", "handicap", "position", "returned"),
    [
        (4, 0, 1, 500),
        (4, 0, 2, 0),
        (5, 0, 1, 250 + 100),
        (7, 0, 2, 100),
        (7, 0, 3, 0),
        (8, 0, 3, 90),
        (12, 0, 3, 90),
        (12, 1, 3, 100),
        (15, 1, 4, 0),
        (16, 0, 4, 0),
        (16, 1, 4, 100),
    ],
)
def test_each_way_is_half_to_win_and_half_on_the_standard_place_terms(runners, handicap, position, returned):
    positions = [position, *(other for other in range(1, runners + 1) if other != position)]
    history = meeting(starting_prices(runners), positions, rules="britain", race={"handicap": handicap})
    assert payouts(history, [Bet.on("each_way", [1], 100)]) == [returned]


@pytest.mark.parametrize(
    ("positions", "returned"),
    [
        ([1, 1, 3, 4, 5, 6, 7, 8], 125 + 90),
        ([2, 1, 2, 4, 5, 6, 7, 8], 90),
        ([3, 1, 2, 3, 5, 6, 7, 8], 45),
        ([2, 1, 2, 2, 5, 6, 7, 8], 60),
    ],
)
def test_dead_heaters_each_way_share_the_places_that_are_left(positions, returned):
    history = meeting(starting_prices(8), positions, rules="britain")
    assert payouts(history, [Bet.on("each_way", [1], 100)]) == [returned]


def test_each_way_is_worth_the_mean_of_its_two_halves():
    card = card_of(tote(meeting(starting_prices(8), rules="britain")), 0)
    quotes, win = card.pool("each_way"), card.pool("win")
    place = quotes.probability * (1 + (win.odds - 1) / 5) - 1
    assert quotes.probability.sum() == pytest.approx(3)
    assert quotes.value == pytest.approx((win.value + place) / 2)


def test_each_way_is_closed_where_only_the_winner_is_known():
    assert (
        payouts(meeting(starting_prices(8), [1, *[NAN] * 7], rules="britain"), [Bet("each_way", (1,), 2)])
        == []
    )


@pytest.mark.parametrize(
    ("placed", "returned"), [([1, 1, 0, 0], [15, 20, 0, 0]), ([1, 1, 1, 0], [15, 10, 12.5, 0])]
)
def test_an_exchanges_place_is_settled_from_who_was_placed(placed, returned):
    runners = {"placed": placed, "place_odds": [1.5, 2, 2.5, 3]}
    history = meeting(
        (2.5, 4, 5, 6.6), [1, NAN, NAN, NAN], rules="exchange", race={"places": 2}, runners=runners
    )
    assert payouts(history, [Bet.place(number, 10) for number in (1, 2, 3, 4)], commission=0) == returned
    assert card_of(tote(history), 0).pool("place").odds == pytest.approx([1.46, 1.92, 2.38, 2.84])
    assert tote(history, odds="none").pool("place").open.all()


def test_final_place_odds_move_the_chance_of_a_place_so_the_market_finds_no_value_in_them():
    runners = {"place_odds": [2.0, 1.25, 2.5, 10 / 3]}
    quotes = card_of(tote(meeting((2.5, 4, 5, 6.6), rules="exchange", runners=runners)), 0).pool("place")
    assert quotes.probability == pytest.approx([0.5, 0.8, 0.4, 0.3])
    assert (quotes.value < 0).all()
