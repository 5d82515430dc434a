import numpy as np
import pandas as pd
import pytest

from gayau.backtest.statistics.price_moves import price_moves


def closed(support):
    columns = {"stake": 10.0, "outcome": "lost", "odds": 8.0, "final_odds": 8 / support}
    return pd.DataFrame({"race": range(len(support)), **columns})


@pytest.mark.parametrize(("mean", "word"), [(1.25, "against"), (0.8, "for"), (1, "neither")])
def test_a_move_has_a_direction_only_when_its_interval_excludes_zero(mean, word):
    support = pd.Series(mean * np.tile([0.9, 1.1], 20))
    moves = price_moves(closed(support), support)
    assert moves.word == word
    assert [moves.change, moves.against_expected] == pytest.approx([1 / mean - 1] * 2)


def test_refunds_and_bets_without_an_earlier_price_are_left_out():
    support = pd.Series([2, 2, np.nan])
    assert price_moves(closed(support).assign(outcome=["won", "refunded", "lost"]), support).bets == 1
    assert price_moves(closed(support), support * np.nan) is None
