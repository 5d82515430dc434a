"""What each pool over several races pays. Dividends are on 10, and so are the stakes unless they say."""

import math
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.api import Bet
from gayau.backtest.statistics.breakdowns import breakdown
from gayau.backtest.statistics.unpaid import unpaid
from tests.backtest.multi_race.meetings import (
    LEGS,
    POOLS,
    diluted,
    joined,
    journalled,
    meeting,
    positions,
    replayed,
    winnings,
)
from tests.backtest.racing import card_of, run, tote
from tests.errors import refused

DOUBLE = (2, "double", "1/1", 80), (2, "double", "1/2", 20)
SIX_UP, BONUS = (6, "six_up", "/".join(["1,2"] * 6), 500), (6, "six_up", "1/1/1/1/1/1", 9000)
TRIPLE, TWO_LEGS = (3, "triple_trio", "1-2-3/1-2-3/1-2-3", 70_000), (3, "triple_trio", "1-2-3/1-2-3/F", 600)


def ticket(history, pool, selection, stake=10, **staking):
    return replayed(history, Bet.ticket(pool, selection, stake), **staking)


def test_a_double_pays_two_winners_and_a_consolation_for_a_winner_and_then_a_second():
    history = meeting((2, "double", "3/5", 800), (2, "double", "3/7", 150), orders={1: [3, 4], 2: [5, 7]})
    ledger = ticket(history, "double", "F/F", 20)
    assert winnings(ledger) == {"3/5": 1600, "3/7": 300}
    assert ledger["outcome"].value_counts().to_dict() == {"lost": 62, "won": 2}
    assert ledger["profit"].sum() == 1900 - 64 * 20
    assert unpaid(ledger) is None


def test_the_ledger_names_the_first_race_the_legs_and_every_horse():
    history = meeting((3, "double", "1/1", 80), races=3)
    ledger = replayed(history, [*Bet.ticket("double", "4/2,1", 10), Bet.win(1, 10)], race_no=2)
    assert ledger[["race_no", "pool", "legs", "combination", "horses"]].fillna("").to_numpy().tolist() == [
        [2, "win", "", "1", "HORSE 2.1"],
        [2, "double", "2/3", "4/1", "HORSE 2.4 / HORSE 3.1"],
        [2, "double", "2/3", "4/2", "HORSE 2.4 / HORSE 3.2"],
    ]
    assert ledger["ticket"].tolist() == [1, 2, 2]
    assert ledger["selection"].tolist() == ["1", "4/1,2", "4/1,2"]


def test_a_trebles_consolation_needs_the_second_in_the_last_leg():
    history = meeting((3, "treble", "1/1/1", 300), (3, "treble", "1/1/2", 60), races=3)
    assert winnings(ticket(history, "treble", "1,2/1,2/1,2,3")) == {"1/1/1": 300, "1/1/2": 60}


def test_a_triple_trios_winner_does_not_also_get_the_consolation():
    ledger = ticket(
        meeting(TRIPLE, TWO_LEGS, races=3), "triple_trio", "3-2-1/banker 1-2 with 3,4/box 1,2,3,4"
    )
    consoled = {f"1-2-3/1-2-3/{last}": 600 for last in ("1-2-4", "1-3-4", "2-3-4")}
    assert winnings(ledger) == {"1-2-3/1-2-3/1-2-3": 70_000, **consoled}


def test_a_six_up_takes_first_or_second_and_pays_its_bonus_on_top():
    ledger = ticket(meeting(SIX_UP, BONUS, races=6), "six_up", "1,2,3/1/1/1/1/1,2")
    assert winnings(ledger) == {
        "1/1/1/1/1/1": 9500,
        "1/1/1/1/1/2": 500,
        "2/1/1/1/1/1": 500,
        "2/1/1/1/1/2": 500,
    }


def test_the_order_of_the_dividends_does_not_matter():
    assert winnings(ticket(meeting(BONUS, SIX_UP, races=6), "six_up", "1/1/1/1/1/1")) == {"1/1/1/1/1/1": 9500}
    history = meeting(TWO_LEGS, TRIPLE, races=3)
    assert ticket(history, "triple_trio", "1-2-3/1-2-3/1-2-3")["payout"].tolist() == [70_000]


def test_dividends_are_paid_as_declared_after_the_placings_were_amended():
    ledger = ticket(meeting(*DOUBLE, orders={1: [2, 1]}), "double", "1,2/1,2")
    assert winnings(ledger) == {"1/1": 80, "1/2": 20}
    assert unpaid(ledger) is None


def test_a_bet_in_a_race_that_opens_no_such_pool_is_skipped_and_counted():
    history = meeting((3, "double", "1/1", 80), races=3)
    result = run(tote(history), Bet.ticket("double", "1/1", 10))
    assert result.ledger["legs"].tolist() == ["2/3"]
    assert sum(result.skipped.values()) == 2


def test_legs_that_are_not_consecutive_are_settled_on_the_races_stated():
    history = meeting((3, "double", "4/6", 900, "1/3"), races=3, orders={1: [4], 3: [6]})
    assert [card.race_no for card in card_of(tote(history), 0).legs("double")] == [1, 3]
    ledger = ticket(history, "double", "4/1,6")
    assert (winnings(ledger), set(ledger["legs"])) == ({"4/6": 900}, {"1/3"})


# Dead heats


def test_dead_heaters_with_a_dividend_each_are_paid_their_own():
    history = meeting((2, "double", "1/1", 40), (2, "double", "5/1", 150), orders={1: [(1, 5)]})
    assert winnings(ticket(history, "double", "F/1")) == {"1/1": 40, "5/1": 150}


def test_a_dead_heat_for_third_needs_the_first_two_with_either_horse():
    history = meeting((2, "double_trio", "1-2>3,4/1-2-3", 5000), orders={1: [1, 2, (3, 4)]})
    ledger = ticket(history, "double_trio", "box 1,2,3,4/1-2-3")
    assert winnings(ledger) == {"1-2-3/1-2-3": 5000, "1-2-4/1-2-3": 5000}


def test_a_dead_heater_whose_dividend_the_source_dropped_is_counted_as_not_on_record():
    ledger = ticket(meeting((2, "double", "1/1", 40), orders={1: [(1, 5)]}), "double", "1,5,6/1")
    assert winnings(ledger) == {"1/1": 40}
    assert ledger["combination"][ledger["unrecorded"] > 0].tolist() == ["5/1"]
    assert not ledger["unwon"].any()


# Void legs and refunds


def test_a_void_leg_pays_any_selection_and_no_consolation():
    history = meeting((3, "treble", "1/F/1", 90), races=3, void=[2])
    ledger = ticket(history, "treble", "1,2/4,8/1,2")
    assert winnings(ledger) == {"1/4/1": 90, "1/8/1": 90}
    assert unpaid(ledger) is None


def test_a_void_last_leg_makes_the_first_legs_winner_a_main_prize():
    ledger = ticket(meeting((2, "double", "1/F", 25), void=[2]), "double", "1,2/F")
    assert winnings(ledger) == {f"1/{number}": 25 for number in range(1, 9)}
    assert (len(ledger), unpaid(ledger)) == (16, None)


def test_a_real_bet_whose_first_leg_was_void_is_paid_on_the_second():
    history = meeting((2, "double", "F/1", 25), void=[1])
    assert journalled(history, "double", "1/2", "7/1", "7/2")["payout"].tolist() == [25, 0]


@pytest.mark.parametrize("void", [[], [2]])
def test_a_refunded_pool_returns_every_stake(void):
    ledger = ticket(meeting((2, "double", "REFUND", None), void=void), "double", "1,5/1", 30)
    assert ledger[["outcome", "payout", "profit"]].to_numpy().tolist() == [["refunded", 30, 0]] * 2


def test_a_real_bet_is_refunded_if_every_leg_was_void_and_open_if_its_pool_has_no_dividends():
    assert journalled(meeting(races=3, void=[1, 2]), "double", "1/2", "1/1")["outcome"].item() == "refunded"
    waiting = journalled(meeting(), "double", "1/2", "1/1")
    assert (waiting["outcome"].item(), waiting["payout"].isna().item()) == ("open", True)


# Withdrawals

FIVE_IS_FAVOURITE = (9.0, 4.0, 5.0, 7.0, 2.5, 15.0, 25.0, 60.0)


@pytest.mark.parametrize("named", ["1/5", "1/5,8"])
def test_the_favourite_takes_a_withdrawn_horses_place_whether_or_not_the_dividend_says_so(named):
    history = meeting(
        (2, "double", named, 80), odds={2: FIVE_IS_FAVOURITE}, orders={2: [5]}, withdrawn={2: {8: "WV-A"}}
    )
    assert winnings(ticket(history, "double", "1,2/F")) == {"1/5": 80, "1/8": 80}
    assert journalled(history, "double", "1/2", "1/8", "2/8")["payout"].tolist() == [80, 0]


def test_a_withdrawn_horse_is_not_refunded_and_loses_with_the_favourite():
    history = meeting(*DOUBLE, odds={2: FIVE_IS_FAVOURITE}, withdrawn={2: {8: "WV-A"}})
    assert ticket(history, "double", "1/8")[["outcome", "payout"]].to_numpy().tolist() == [["lost", 0]]


def test_a_withdrawn_horse_gets_the_consolation_when_the_favourite_is_second():
    paid = (2, "double", "1/1", 300), (2, "double", "1/5", 20)
    history = meeting(*paid, odds={2: FIVE_IS_FAVOURITE}, orders={2: [1, 5]}, withdrawn={2: {8: "WV-A"}})
    assert winnings(ticket(history, "double", "1/8")) == {"1/8": 20}


def test_a_dividend_that_names_one_withdrawn_horse_is_not_extended_to_another():
    history = meeting((2, "double", "1/1,8", 80), withdrawn={2: {7: "WV", 8: "WV-A"}})
    assert journalled(history, "double", "1/2", "1/7", "1/8")["payout"].tolist() == [0, 80]


def test_the_second_favourite_stands_in_where_a_trio_already_has_the_favourite():
    history = meeting(
        (2, "double_trio", "1-2-3/1-2-6", 900), orders={2: [6, 1, 2]}, withdrawn={2: {8: "WX-A"}}
    )
    ledger = ticket(history, "double_trio", "1-2-3/box 1,2,6,8")
    assert set(winnings(ledger)) == {"1-2-3/1-2-6", "1-2-3/1-6-8", "1-2-3/2-6-8"}


def test_a_horse_that_is_already_withdrawn_is_no_way_to_back_the_closing_favourite():
    history = meeting(
        (2, "double", "1/5", 80), odds={2: FIVE_IS_FAVOURITE}, orders={2: [5]}, withdrawn={2: {3: "WV"}}
    )
    assert 3 not in card_of(tote(history), 0).legs("double")[1].numbers
    assert winnings(ticket(history, "double", "1/3")) == {}


def test_a_number_that_a_later_leg_never_had_is_refused():
    with refused("invalid_bet", "race 2", "no runner 9"):
        ticket(meeting(*DOUBLE), "double", "1/9")


# Pools that nobody won, and prizes that are not on record


def test_a_combination_that_nobody_had_gets_only_the_lesser_prize_and_is_counted():
    ledger = ticket(meeting(TWO_LEGS, races=3), "triple_trio", "1-2-3/1-2-3/banker 1-2 with 3,4")
    assert ledger[["payout", "unwon", "unrecorded"]].to_numpy().tolist() == [[600, True, 0], [600, False, 0]]
    assert (unpaid(ledger).unwon_tickets, unpaid(ledger).unrecorded_bets) == (1, 0)


@pytest.mark.parametrize("pool", ["double_trio", "triple_trio"])
def test_the_first_leg_alone_is_paid_if_nobody_has_two(pool):
    rest = LEGS[pool] - 1
    history = meeting((LEGS[pool], pool, "1-2-3" + "/F" * rest, 45), races=3)
    ledger = ticket(history, pool, "banker 1-2 with 3,4/banker 1-2 with 3,4" + "/4-5-6" * (rest - 1))
    assert ledger["payout"].tolist() == [45, 45, 0, 0]
    assert ledger["unwon"].tolist() == [True, False, False, False]


def test_the_first_leg_alone_wins_nothing_if_somebody_has_both():
    ledger = ticket(meeting((2, "double_trio", "1-2-3/1-2-3", 5000)), "double_trio", "1-2-3/1-2-4")
    assert (ledger["outcome"].item(), unpaid(ledger)) == ("lost", None)


@pytest.mark.parametrize("combination", ["1/1/1", "F/F/F"])
def test_a_pool_listed_as_not_won_keeps_the_stakes(combination):
    ledger = ticket(meeting((3, "treble", combination, None), races=3), "treble", "1,3/1/1")
    assert ledger[["outcome", "profit", "unwon"]].to_numpy().tolist() == [
        ["lost", -10, True],
        ["lost", -10, False],
    ]


def test_a_bonus_that_nobody_won_leaves_the_main_prize():
    ledger = ticket(meeting(SIX_UP, (*BONUS[:3], None), races=6), "six_up", "1/1/1/1/1/1")
    assert ledger[["payout", "unwon", "unrecorded"]].to_numpy().tolist() == [[500, True, 0]]


def test_a_consolation_that_is_not_on_record_pays_nothing_and_is_estimated():
    history = meeting(DOUBLE[0])
    ledger = ticket(history, "double", "1,2/1,2,3", 100)
    assert winnings(ledger) == {"1/1": 800}
    assert ledger["combination"][ledger["unrecorded"] > 0].tolist() == ["1/2"]
    chance = 1 / history.starters["win_odds"][:8] / history.books[0]
    missing = unpaid(ledger)
    assert missing.unrecorded == pytest.approx(100 * 0.825 * 0.15 / (chance[0] * chance[1]), rel=0.15)
    assert (missing.unrecorded_bets, missing.unwon_tickets) == (1, 0)
    assert missing.unrecorded_roi == pytest.approx(missing.unrecorded / 600)
    assert "floor" in missing.sentence(history.rules)


def test_a_bonus_that_is_not_on_record_is_estimated_for_six_winners_only():
    history = meeting(SIX_UP, races=6)
    ledger = ticket(history, "six_up", "1,2/1/1/1/1/1")
    assert ledger["payout"].tolist() == [500, 500]
    fair = 10 * 0.75 * 0.5 * (2.5 * history.books[0]) ** 6
    assert fair / 2 < ledger["unrecorded"][0] < fair * 2
    assert ledger["unrecorded"][1] == 0


def test_a_jackpot_pool_that_a_source_lists_only_when_won_still_takes_the_stakes():
    won, six_winners = (8, *SIX_UP[1:]), Bet.ticket("six_up", "1/1/1/1/1/1", 10)
    listed = [[DOUBLE[0]], [DOUBLE[0], won], [DOUBLE[0]], [], [DOUBLE[0], won], [DOUBLE[0]]]
    history = joined(*(meeting(*paid, races=8, day=day) for day, paid in enumerate(listed, 1)))
    ledger = run(tote(history), six_winners).ledger
    # The first and last days lie outside the record, and the source missed the whole of the fourth.
    assert ledger["date"].dt.day.tolist() == [2, 3, 5]
    assert set(ledger["legs"]) == {"3/4/5/6/7/8"}
    assert ledger[["payout", "unwon"]].to_numpy().tolist() == [[500, False], [0, True], [500, False]]


def test_a_pool_that_is_always_won_is_not_invented_where_it_has_no_dividend():
    listed = [[DOUBLE[0]], [], [DOUBLE[0]]]
    history = joined(*(meeting(*paid, day=day) for day, paid in enumerate(listed, 1)))
    assert ticket(history, "double", "1/1")["date"].dt.day.tolist() == [1, 3]


# Dilution


def test_each_prize_is_diluted_within_its_own_share_of_the_pool():
    history = meeting((2, "double", "1/1", 800), (2, "double", "1/2", 200), size=100_000)
    assert ticket(history, "double", "1/1,2", 500)["dividend"].tolist() == pytest.approx(
        [diluted(80, 500, 100_000, 0.825 * 0.85), diluted(20, 500, 100_000, 0.825 * 0.15)], rel=1e-4
    )


def test_all_our_tickets_on_a_combination_dilute_it():
    history = meeting((2, "double", "1/1", 800), size=100_000)
    ledger = replayed(history, [*Bet.ticket("double", "1/1,3", 300), *Bet.ticket("double", "1,3/1", 200)])
    won = ledger[ledger["combination"] == "1/1"]
    assert won["dividend"].tolist() == pytest.approx([diluted(80, 500, 100_000, 0.825 * 0.85)] * 2, rel=1e-4)


def test_all_our_tickets_on_a_combination_lower_its_expected_odds():
    history = meeting(*DOUBLE, size=100_000)
    whole = ticket(history, "double", "5/5", 500)["odds"].item()
    split = replayed(history, [*Bet.ticket("double", "5/5", 300), *Bet.ticket("double", "5/5,6", 200)])
    assert split["odds"][split["combination"] == "5/5"].tolist() == pytest.approx([whole] * 2)


def test_all_of_a_six_ups_winning_combinations_dilute_one_dividend():
    ledger = ticket(meeting(SIX_UP, races=6, size=100_000), "six_up", "/".join(["1,2"] * 6))
    assert ledger["dividend"].tolist() == pytest.approx([diluted(50, 640, 100_000, 0.375)] * 64, rel=1e-3)


def test_a_second_ticket_on_a_jackpot_that_one_person_won_halves_it():
    history = meeting((*TRIPLE[:3], 40_000_000), TWO_LEGS, races=3, size=10_000_000)
    payout = ticket(history, "triple_trio", "1-2-3/1-2-3/1-2-3")["payout"].item()
    assert payout == pytest.approx(20_000_000, rel=1e-4)


def test_a_bet_that_was_really_in_the_pool_is_paid_the_whole_dividend():
    history = meeting((2, "double", "1/1", 800), size=100_000)
    assert journalled(history, "double", "1/2", "1/1", stake=500)["payout"].item() == 40_000


# Any result, against the rules applied to the placings

FIELD = range(1, 7)
PRIZES = {
    "double": [(["win", "win"], 1000), (["win", "second"], 100)],
    "treble": [(["win"] * 3, 1000), (["win", "win", "second"], 100)],
    "double_trio": [(["trio", "trio"], 1000)],
    "triple_trio": [(["trio"] * 3, 1000), (["trio", "trio", "any"], 100)],
    "six_up": [(["first_two"] * 6, 100), (["win"] * 6, 1000)],
}


@st.composite
def races(draw):
    """A race's final odds, its positions with perhaps a dead heat, and its late withdrawal if any."""
    numbers, out = draw(st.permutations(FIELD)), draw(st.sampled_from([0, 0, 1]))
    order, tie = numbers[out:], draw(st.sampled_from([None, None, 0, 1, 2]))
    leaders = order if tie is None else [*order[:tie], tuple(order[tie : tie + 2])]
    odds = draw(st.permutations([2.5, 4.0, 5.0, 7.0, 9.0, 15.0]))
    return odds, leaders, positions(leaders, order), numbers[:out]


def winning(kind, placed):
    if kind == "trio":
        best = sorted(placed.values())[:3]
        return [trio for trio in combinations(sorted(placed), 3) if sorted(map(placed.get, trio)) == best]
    places = {"win": [1], "second": [2], "first_two": [1, 2]}[kind]
    return [(number,) for number in sorted(placed) if placed[number] in places]


def as_printed(kind, placed):
    if kind == "any":
        return "F"
    held = winning(kind, placed)
    if kind != "trio" or len(held) == 1:
        return ",".join("-".join(map(str, each)) for each in held)
    bankers = set(held[0]).intersection(*held)
    others = set().union(*held) - bankers
    return f"{'-'.join(map(str, sorted(bankers)))}>{','.join(map(str, sorted(others)))}"


def as_run(numbers, odds, placed):
    favourites = (number for number in sorted(placed, key=lambda n: odds[n - 1]) if number not in numbers)
    return tuple(sorted(number if number in placed else next(favourites) for number in numbers))


@pytest.mark.parametrize("pool", POOLS)
@settings(max_examples=4)
@given(data=st.data())
def test_any_ticket_is_paid_what_the_rules_make_of_the_placings(pool, data):
    count, picks = LEGS[pool], 3 if "trio" in pool else 1
    odds, leaders, placed, out = zip(*(data.draw(races()) for _ in range(count)), strict=True)
    lines = [("/".join(map(as_printed, kinds, placed)), dividend) for kinds, dividend in PRIZES[pool]]
    history = meeting(
        *((count, pool, line, dividend) for line, dividend in lines if all(line.split("/"))),
        races=count,
        odds=dict(enumerate(odds, 1)),
        orders=dict(enumerate(leaders, 1)),
        withdrawn={race_no: dict.fromkeys(each, "WV-A") for race_no, each in enumerate(out, 1)},
    )
    # The leaders and any withdrawn horse are always taken, so that most tickets win something.
    taken = [sorted({*list(own)[: picks + 1], *gone}) for own, gone in zip(placed, out, strict=True)]
    bets = Bet.ticket(pool, "/".join(",".join(map(str, leg)) for leg in taken), 10)

    expected = {}
    winners = [[k != "any" and winning(k, own) for k, own in zip(kinds, placed)] for kinds, _ in PRIZES[pool]]  # noqa: B905
    for bet in product(*(combinations(leg, picks) for leg in taken)):
        ran = list(map(as_run, bet, odds, placed))
        won = [
            dividend
            for legs, (_, dividend) in zip(winners, PRIZES[pool], strict=True)
            if all(leg is False or own in leg for leg, own in zip(legs, ran, strict=True))
        ]
        text = "/".join("-".join(map(str, leg)) for leg in bet)
        expected[text] = sum(won) if pool == "six_up" else max(won, default=0)

    ledger = replayed(history, bets)
    assert len(ledger) == math.prod(math.comb(len(leg), picks) for leg in taken)
    assert dict(zip(ledger["combination"], ledger["payout"], strict=True)) == expected
    assert unpaid(ledger) is None
    assert journalled(history, pool, ledger["legs"][0], *expected)["payout"].tolist() == [*expected.values()]


def test_a_consolation_is_not_counted_against_the_winners_that_were_expected():
    history = meeting((2, "double", "1/1", 60), (2, "double", "1/2", 20))
    ledger = replayed(history, Bet.ticket("double", "1/1,2,3", 10))
    assert ledger["consolation"].tolist() == [False, True, False]
    assert breakdown(ledger, history, "pool")["winners"].item() == 1


def test_a_bonus_that_a_source_of_every_prize_lacks_was_not_won():
    paid = (6, "six_up", "/".join(["1,2"] * 6), 900), (6, "double", "1/1", 60), (6, "double", "1/2", 20)
    ledger = replayed(meeting(*paid, races=6), Bet.ticket("six_up", "1/1/1/1/1/1", 10))
    assert ledger[["payout", "unrecorded", "unwon"]].to_numpy().tolist() == [[900, 0, True]]
