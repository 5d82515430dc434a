import numpy as np
import pytest

from gayau.strategies.kelly import Kelly
from tests.backtest.racing import card_of, opinion, run, tote


def kept(prepared, race):
    """Return the fraction of the forecast's edge that is left after shrinking."""
    cards = card_of(prepared, race), card_of(prepared.shrunk, race)
    whole, shrunk = (np.log(card.probability / card.market) for card in cards)
    return shrunk.std() / whole.std()


def test_an_edge_is_believed_until_earlier_races_show_it_to_be_noise(simulated):
    prepared = tote(simulated, opinion(simulated, spread=0.6), odds="final")
    assert kept(prepared, 100) == pytest.approx(1)
    assert kept(prepared, 850) < 0.2


def test_kelly_stakes_on_the_shrunk_edge_and_its_ledger_promises_no_more(simulated):
    prepared, races = tote(simulated, opinion(simulated, spread=0.6), odds="final"), np.arange(220, 260)
    bold, wary = (run(prepared, Kelly(shrink=shrink), races).ledger for shrink in (False, True))
    assert 0 < wary["stake"].sum() < bold["stake"].sum() / 2
    both = bold.merge(wary, on=["race", "combination"])
    assert (both["probability_y"] < both["probability_x"]).all()
