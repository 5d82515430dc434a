import datetime
import gc
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

from gayau.api import Bet, GayauError
from gayau.data.history import History
from gayau.data.tables import AFTER_THE_OFF, Tables
from tests.backtest.racing import choosing, meeting, run, tote


def test_the_card_describes_its_race_and_starters(simulated):
    card, race = tote(simulated).card(17), simulated.races.iloc[17]
    starters = simulated.starters[simulated.starters["race"] == 17]
    assert card.date == race["date"].date()
    assert isinstance(card.date, datetime.date)
    for name in ("race_no", "venue", "race_class", "distance", "going"):
        assert getattr(card, name) == race[name]
    for name in ("draw", "jockey", "trainer", "horse"):
        assert getattr(card, name).tolist() == starters[name].tolist()
    assert card.preoff
    assert card.odds.tolist() == starters["preoff_odds"].tolist()


@pytest.mark.parametrize("name", [*AFTER_THE_OFF, "win_odds", "state"])
def test_the_card_refuses_what_is_known_only_afterwards(simulated, name):
    card = tote(simulated).card(0)
    assert not hasattr(card, name)
    with pytest.raises(GayauError, match="No column of the card"):
        card.column(name)


def test_no_attribute_or_view_leads_from_the_card_to_a_table_or_a_result(simulated):
    card = tote(simulated).card(5)
    waiting, seen = [card, card.draw, card.jockey, card.pool("win"), card.pool("trio")], {}
    while waiting:
        thing = waiting.pop()
        if id(thing) not in seen and not isinstance(thing, type | FunctionType | ModuleType):
            seen[id(thing)] = thing
            waiting += [thing.base] if isinstance(thing, np.ndarray) else gc.get_referents(thing)
    assert not any(isinstance(thing, History | pd.DataFrame | pd.Series) for thing in seen.values())
    arrays = [thing for thing in seen.values() if isinstance(thing, np.ndarray)]
    for column in ("position", "win_odds"):
        secret = simulated.starters[column].to_numpy()
        assert not any(
            np.may_share_memory(secret, array) or np.array_equal(secret, array) for array in arrays
        )


def test_a_strategy_cannot_write_to_the_card(simulated):
    card = tote(simulated).card(0)
    for array in (card.numbers, card.odds, card.probability, card.draw, card.jockey, card.pool("place").odds):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
    for name in ("odds", "going", "notes"):
        with pytest.raises(AttributeError):
            setattr(card, name, 1)


def test_the_result_follows_each_race_and_shows_no_later_one():
    events = []
    strategy = choosing(lambda race: events.append(race) or [Bet.win(1, 20), Bet.win(2, 10)], events.append)
    run(tote(meeting(races=2)), strategy, bankroll=100)
    _, first, card, second = events
    assert second.card is card
    assert (first.profit, first.bankroll, second.bankroll) == (20, 120, 140)
    assert first.bets == (("win", (1,), 20, 50, 0), ("win", (2,), 10, 0, 0))
    assert first.position.base.shape[-1] == len(first.position) == 8


def test_a_users_own_column_is_not_on_the_card_since_it_may_be_a_result():
    tables = dict(meeting().tables())
    history = History.of(Tables.of(**tables | {"runners": tables["runners"].assign(prize_won=1.0)}))
    with pytest.raises(GayauError, match="prize_won"):
        tote(history).card(0).column("prize_won")
