"""Settlement against what the Club really paid."""

import numpy as np
import pandas as pd
import pytest

from gayau.api import Bet
from gayau.backtest.engine import settle
from gayau.data.tables import POOLS
from gayau.strategies.top_pick import TopPick
from tests.backtest.racing import TOTE_POOLS, card_of, choosing, run, tote


@pytest.fixture(scope="module")
def club(hong_kong):
    return tote(hong_kong, odds="final")


def race(history, day, number):
    return np.flatnonzero((history.races["date"] == day) & (history.races["race_no"] == number))


def every_starter(card):
    return Bet.box("win", card.numbers, 10)


@pytest.mark.parametrize(
    ("strategy", "bets", "cents"),
    [(TopPick(10), 1640, -278_550), (choosing(every_starter), 19_992, -4_702_850)],
)
def test_two_seasons_of_flat_win_bets_lose_exactly_the_known_sums(club, hong_kong, strategy, bets, cents):
    ledger = run(club, strategy, np.flatnonzero(hong_kong.races["season"].isin([2018, 2019]))).ledger
    assert len(ledger) == bets
    assert ((ledger["payout"] - ledger["stake"]) * 100).round().sum() == cents


@pytest.mark.parametrize(
    ("day", "number", "paid"), [("2017-06-21", 3, {"6": 22.5}), ("2017-02-15", 6, {"8": 35.5, "12": 10.5})]
)
def test_a_disqualified_winner_and_dead_heaters_are_paid_as_they_were(club, hong_kong, day, number, paid):
    ledger = run(club, choosing(every_starter), race(hong_kong, day, number)).ledger.query("payout > 0")
    assert dict(zip(ledger["combination"], ledger["payout"], strict=True)) == paid


@pytest.mark.parametrize(
    ("day", "number", "places"), [("2018-03-18", 3, 3), ("2018-02-21", 2, 2), ("2024-04-17", 9, 3)]
)
def test_the_card_knows_the_places_that_the_pool_opened_with(club, hong_kong, day, number, places):
    assert card_of(club, race(hong_kong, day, number)[0]).pool("place").probability.sum() == pytest.approx(
        places
    )


@pytest.mark.parametrize("pool", TOTE_POOLS)
def test_every_winning_combination_returns_its_dividend_and_near_misses_nothing(hong_kong, pool):
    club = tote(hong_kong, odds="final", size=np.inf)
    official = hong_kong.dividends[hong_kong.dividends["pool"] == pool]
    official = official[hong_kong.sound[official["race"]]]
    winners = {}
    for at, combination in zip(official["race"], official["combination"], strict=True):
        winners.setdefault(at, []).append([int(number) for number in combination.split("-")])
    waiting = iter(winners.values())

    def winners_and_near_misses(card):
        tickets = set()
        for numbers in next(waiting):
            other = next((n for n in card.numbers.tolist() if n not in numbers), numbers[0])
            for ticket in (numbers, numbers[::-1], [other, *numbers[1:]]):
                tickets.add(tuple(ticket if POOLS[pool].ordered else sorted(ticket)))
        return [Bet(pool, ticket, 10) for ticket in tickets]

    ledger = run(club, choosing(winners_and_near_misses), np.array(list(winners))).ledger.drop(
        columns="dividend"
    )
    both = ledger.merge(official, on=["race", "combination"], how="outer").fillna({"dividend": 0})
    assert (both["payout"] == both["dividend"]).all()
    assert (both["dividend"] == 0).sum() > len(winners) / 2
    # Any other ticket is settled from the same record, which holds these dividends and no more.
    recorded = [at for at in club.pools[pool].dividends.race if at in winners]
    assert len(recorded) == len(official)


def test_quinella_place_is_refunded_after_a_withdrawal_left_six(club, hong_kong):
    placed = {"race": race(hong_kong, "2023-09-20", 1), "pool": "quinella_place", "combination": "3-4"}
    paid = settle(club, pd.DataFrame(placed).assign(stake=10))
    assert paid[["outcome", "payout"]].to_numpy().tolist() == [["refunded", 10]]
