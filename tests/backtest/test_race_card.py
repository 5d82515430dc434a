import copy
import datetime
import gc
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

from gayau.api import Bet
from gayau.backtest import race_card
from gayau.data.history import History
from gayau.data.tables import AFTER_THE_OFF, Tables
from tests.backtest.racing import card_of, choosing, meeting, run, tote
from tests.errors import refused


def test_the_card_describes_its_race_and_starters(simulated):
    at = simulated.races["sound_preoff"].idxmax()
    card, race = card_of(tote(simulated), at), simulated.races.iloc[at]
    starters = simulated.starters[simulated.starters["race"] == at]
    assert card.date == race["date"].date()
    assert isinstance(card.date, datetime.date)
    for name in ("race_no", "venue", "race_class", "distance", "going"):
        assert getattr(card, name) == race[name]
    for name in ("draw", "jockey", "trainer", "horse"):
        assert getattr(card, name).tolist() == starters[name].tolist()
    assert card.preoff
    assert card.odds.tolist() == simulated.board("preoff").odds[starters.index].tolist()


@pytest.mark.parametrize("name", [*AFTER_THE_OFF, "win_odds", "state"])
def test_the_card_refuses_what_is_known_only_afterwards(simulated, name):
    card = card_of(tote(simulated), 0)
    assert not hasattr(card, name)
    with refused("unknown_name", name):
        card.column(name)


def test_no_attribute_view_or_closure_leads_from_the_card_to_another_race(simulated):
    prepared = tote(simulated, features=lambda: {"draw": simulated.starters["draw"]})
    card = card_of(prepared, 700)
    waiting = [card, card.numbers, card.odds, card.draw, card.jockey, card.pool("win"), card.pool("place")]
    waiting += [card.pool, card.past("position"), card.feature("draw"), card.orders(1)]
    seen = {}
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen or isinstance(thing, type | ModuleType):
            continue
        seen[id(thing)] = thing
        if isinstance(thing, FunctionType):
            waiting += thing.__closure__ or ()
        else:
            waiting += [thing.base] if isinstance(thing, np.ndarray) else gc.get_referents(thing)
    assert not any(isinstance(thing, History | pd.DataFrame | pd.Series) for thing in seen.values())
    held = [thing for thing in seen.values() if isinstance(thing, np.ndarray | bytes)]
    assert (
        max(thing.nbytes if isinstance(thing, np.ndarray) else len(thing) for thing in held)
        == card.odds.nbytes
    )


@pytest.mark.slow
def test_a_card_outlives_its_run_and_nothing_else_does():
    cards, before = [], len(race_card._TOTES)
    run(tote(meeting()), choosing(cards.append))
    gc.collect()
    assert copy.deepcopy(cards[0]).odds[0] == 2.5
    cards.clear()
    gc.collect()
    assert len(race_card._TOTES) <= before


def test_past_runs_are_the_horses_earlier_races_latest_first(simulated):
    card, runs = (
        card_of(tote(simulated), 800),
        simulated.with_race_keys(simulated.starters[simulated.starters["race"] < 800]),
    )
    counts = []
    for at, (number, horse) in enumerate(zip(card.numbers, card.horse_id, strict=True)):
        own = runs[runs["horse_id"] == horse][::-1].reset_index(drop=True)
        columns = ["date", "position", "win_odds"]
        pd.testing.assert_frame_equal(card.past_runs(number)[columns], own[columns])
        third = own.reindex([2]).iloc[0]
        assert card.past("win_odds", back=3)[at] == pytest.approx(third["win_odds"], nan_ok=True)
        assert card.past("jockey", back=3)[at] == third.fillna("")["jockey"]
        counts.append(len(own))
    assert max(counts) >= 3
    assert np.isnan(card_of(tote(simulated), 0).past("position")).all()


def test_the_boards_so_far_end_with_the_cards_odds_and_need_a_board(simulated):
    race = np.flatnonzero(simulated.races["sound_preoff"])[-1]
    card = card_of(tote(simulated), race)
    assert card.boards().iloc[-1].to_dict() == dict(zip(card.numbers, card.odds, strict=True))
    assert card_of(tote(simulated, odds="none"), race).boards().empty


def test_a_strategy_cannot_write_to_the_card(simulated):
    card = card_of(tote(simulated), 0)
    for array in (card.numbers, card.odds, card.probability, card.draw, card.jockey, card.pool("place").odds):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    for name in ("odds", "going", "notes"):
        with pytest.raises(AttributeError):
            setattr(card, name, 1)


def test_the_result_follows_each_race_and_shows_no_later_one():
    told = []
    strategy = choosing(lambda race: told.append(race) or [Bet.win(1, 20), Bet.win(2, 10)], told.append)
    run(tote(meeting(races=2)), strategy, bankroll=100)
    _, first, card, second = told
    assert second.card is card
    assert (first.profit, first.bankroll, second.bankroll) == (20, 120, 140)
    assert first.bets == (("win", (1,), 20, 50, 0), ("win", (2,), 10, 0, 0))
    assert first.position.base.shape[-1] == len(first.position) == 8


def test_a_users_own_column_is_not_on_the_card_since_it_may_be_a_result():
    tables = dict(meeting().tables())
    history = History.of(Tables.of(**tables | {"runners": tables["runners"].assign(prize_won=1.0)}))
    with refused("unknown_name", "prize_won"):
        card_of(tote(history), 0).column("prize_won")
