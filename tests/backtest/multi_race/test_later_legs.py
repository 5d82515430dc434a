"""A bet is struck at its first leg's off, and sees the later legs only as they stood then."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gayau.api import Bet
from gayau.data.history import History
from gayau.data.tables import AFTER_THE_OFF, COLUMNS, Tables
from gayau.strategies.ev import ExpectedValue
from gayau.strategies.kelly import Kelly
from gayau.strategies.top_pick import TopPick
from tests.backtest.multi_race.meetings import POOLS, meeting, with_dividends
from tests.backtest.racing import card_of, choosing, guesses, on_the_line, run, tote
from tests.errors import refused

SEEN = ["pool", "legs", "combination", "stake", "odds", "probability", "market", "preoff", "together"]
RUNNERS_COLUMNS = [
    "horse_id",
    "horse",
    "jockey",
    "trainer",
    "draw",
    "carried_weight",
    "body_weight",
    "rating",
]


@pytest.fixture(scope="module")
def season(simulated):
    """The last ten days, without their dividends over several races, and the last day's first race."""
    history = simulated.subset(simulated.days >= np.unique(simulated.days)[-11])
    history = history.subset(history.days < history.days[-1])
    return history, int(history.days.searchsorted(history.days[-1]))


@pytest.fixture(scope="module")
def totes(season):
    """Two totes that agree on all that is known at the off of the last day's first race, and on no more."""
    history, first = season
    fields, starters = history.fields, history.starters.copy()
    rows = np.arange(len(starters))
    mirrored = fields.offsets[fields.race] + fields.offsets[fields.race + 1] - 1 - rows
    for column in [*AFTER_THE_OFF, "win_odds"]:
        starters[column] = starters[column].array.take(np.where(fields.race >= first, mirrored, rows))
    odds = history.odds.copy()
    later = odds[odds["race"] > first]
    odds.loc[later.index, "odds"] = later.groupby(["race", "pool", "read_at"], dropna=False)[
        "odds"
    ].transform(lambda board: board.to_numpy()[::-1])
    paid = history.dividends[history.dividends["race"] < first]
    pair = (replace(history, dividends=paid), replace(history, starters=starters, odds=odds, dividends=paid))
    pair = [with_dividends(each) for each in pair]
    assert all(each.sound[first:].all() for each in pair)
    assert not np.array_equal(*(each.board("preoff").odds for each in pair), equal_nan=True)
    return [on_the_line(each, *guesses(history)) for each in pair]


@pytest.mark.parametrize("strategy", [TopPick(), ExpectedValue(-0.1, stake=10), Kelly(1, 1, 1, shrink=False)])
def test_later_boards_final_odds_and_results_change_no_bet_and_no_price(season, totes, strategy):
    race = np.array([season[1]])
    before, after = (run(each, strategy, race, pools=[*POOLS, "all_up"], flexi=True).ledger for each in totes)
    assert len(before)
    pd.testing.assert_frame_equal(before.filter(SEEN), after.filter(SEEN), check_exact=True)


def test_nothing_on_a_later_card_depends_on_its_boards_final_odds_or_results(season, totes):
    cards = [card_of(each, season[1]) for each in totes]
    assert [card.race_no for card in cards[0].later] == list(season[0].races["race_no"][season[1] + 1 :])
    for one, other in zip(cards[0].later, cards[1].later, strict=True):
        assert (one.preoff, one.boards().empty) == (True, True)
        for name in ("odds", "market", "line", "probability"):
            assert np.array_equal(getattr(one, name), getattr(other, name)), name
        assert np.array_equal(one.pool("win").odds, other.pool("win").odds)
        assert np.array_equal(one.past("position"), other.past("position"), equal_nan=True)
        assert one.quote("double", "1/F").equals(other.quote("double", "1/F"))


@pytest.mark.parametrize("column", ["position", "win_odds", "status"])
def test_a_later_card_refuses_what_is_known_only_after_the_off(column):
    with refused("unknown_name", column):
        card_of(tote(meeting()), 0).later[0].column(column)


def withdrawing(history, race, status):
    """Return the history with a race's last finisher withdrawn, as a result lists it, and its number."""
    tables, key = dict(history.tables()), history.races.loc[race]
    runners = tables["runners"].copy()
    own = runners[(runners["date"] == key["date"]) & (runners["race_no"] == key["race_no"])]
    row = own["position"].idxmax()
    blank = [
        name for name in COLUMNS["runners"] if name in (*AFTER_THE_OFF, "win_odds", "draw", "body_weight")
    ]
    runners.loc[row, blank] = np.nan
    runners.loc[row, "status"] = status
    changed = History.of(Tables.of(**tables | {"runners": runners}))
    return replace(changed, races=changed.races.assign(state=history.races["state"])), own["number"][row]


@pytest.mark.parametrize("status", ["WV-A", "WX-A", "WXNR"])
def test_a_horse_that_is_withdrawn_late_is_still_on_a_later_card_with_no_blanks(season, status):
    history, first = season
    changed, number = withdrawing(history, first + 1, status)
    own = on_the_line(changed, *guesses(changed))
    later, ran = card_of(own, first).later[0], card_of(tote(history), first + 1)
    assert number not in card_of(own, first + 1).numbers
    assert later.numbers.tolist() == ran.numbers.tolist()
    for name in RUNNERS_COLUMNS:
        assert pd.isna(later.column(name)).tolist() == pd.isna(ran.column(name)).tolist(), name
    assert (later.horse.tolist(), later.draw.tolist()) == (ran.horse.tolist(), ran.draw.tolist())
    assert np.array_equal(later.past("position"), ran.past("position"), equal_nan=True)
    assert later.past_runs(number).equals(ran.past_runs(number))
    for values in (later.probability, later.line, 1 / later.odds, later.pool("place").probability):
        assert (values > 0).all()
    assert later.probability.sum() == pytest.approx(1)


def test_a_late_withdrawal_is_no_run_in_the_horses_later_form(season):
    history, _ = season
    last_race = history.starters.groupby("horse_id")["race"].transform("max")
    again = (last_race > history.starters["race"]) & (history.races["race_no"].to_numpy()[last_race] > 1)
    last = history.starters["position"] == history.fields.sizes[history.fields.race]
    race, horse = history.starters[again & last][["race", "horse_id"]].iloc[0]
    changed, _ = withdrawing(history, race, "WV-A")
    own, runs = tote(changed), changed.starters[changed.starters["horse_id"] == horse]
    later, number = runs[["race", "number"]].iloc[-1]
    assert later > race
    assert card_of(own, later - 1).later[0].past_runs(number).equals(card_of(own, later).past_runs(number))


def test_a_horse_that_was_withdrawn_before_the_meeting_is_not_on_a_later_card():
    assert 8 not in card_of(tote(meeting(withdrawn={2: {8: "WV"}})), 0).later[0].numbers


def test_a_race_that_will_be_void_is_still_a_leg_and_is_bet_on():
    own = tote(meeting((2, "double", "1/F", 30), void=[2]))
    later = card_of(own, 0).legs("double")[1]
    assert (later.numbers.tolist(), later.probability.sum()) == (list(range(1, 9)), pytest.approx(1))
    assert run(own, TopPick(10), pools="double").ledger["payout"].tolist() == [30]


def test_a_users_strategy_can_bet_from_the_later_cards(season, totes):
    def top_two(race):
        if legs := race.legs("treble"):
            best = (card.numbers[np.argsort(-card.probability)[:2]] for card in legs)
            return Bet.ticket("treble", "/".join(",".join(map(str, each)) for each in best), 10)
        return None

    result = run(totes[0], choosing(top_two), np.array([season[1]]))
    assert (len(result.ledger), result.pools) == (8, ("treble",))


def test_a_void_leg_that_is_stored_without_runners_still_has_a_card_and_is_bet_on():
    history = meeting((2, "win", "REFUND", np.nan), (2, "double", "1/F", 25), void=[2])
    history = replace(history, withdrawn=history.withdrawn[:0])
    assert [len(card.numbers) for card in card_of(tote(history), 0).legs("double")] == [8, 8]
    assert run(tote(history), TopPick(), pools="double").ledger["payout"].tolist() == [250]
