import numpy as np
import pandas as pd
import pytest

from gayau.data.checks.scramble import scramble
from gayau.data.tables import AFTER_THE_OFF

CUT = 600


@pytest.mark.parametrize("odds", ["preoff", "final"])
def test_all_that_was_known_at_the_off_stays_and_all_else_changes(simulated, odds):
    scrambled = scramble(simulated, simulated.board(odds), CUT)
    first, after = simulated.fields.offsets[CUT : CUT + 2]
    old, new = simulated.starters, scrambled.starters
    hidden = AFTER_THE_OFF + (["win_odds"] if odds == "preoff" else [])

    pd.testing.assert_frame_equal(new[:first], old[:first])
    pd.testing.assert_frame_equal(
        new[first:after].drop(columns=hidden), old[first:after].drop(columns=hidden)
    )
    for column in {"position", "finish_time", "lengths_behind", "win_odds"} & set(hidden):
        assert (new[column] != old[column])[first:after].all()
    assert (scrambled.board().odds != simulated.board().odds)[after:].all()
    assert np.array_equal(scrambled.win_dividends[:first], simulated.win_dividends[:first])
    assert scrambled.win_dividends[first:after].argmax() != simulated.win_dividends[first:after].argmax()
    assert np.array_equal(scrambled.sound, simulated.sound)
