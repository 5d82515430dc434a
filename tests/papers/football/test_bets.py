import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gayau.model.training.losses import profit_loss
from gayau.papers.football import bets
from gayau.papers.football.matches import PRICES, match_inputs, read_matches
from tests.papers.football.invented import season_file

HOME, DRAW, AWAY = range(3)


def test_the_loss_matches_values_worked_out_on_paper():
    # Home 2 and away 4 leave the draw 4, home or draw 4/3, and away or draw 2.
    odds = bets.derived_odds(np.array([[2, np.nan, 4]] * 3))
    gains = bets.gains(odds, np.array([HOME, DRAW, AWAY]))
    assert gains == pytest.approx(
        np.array([[1, 1 / 3, -1, -1, -1, 0], [-1, 1 / 3, -1, 1, 3, 0], [-1, -1, 3, 1, -1, 0]])
    )
    shares = torch.tensor(
        [[0.5, 0.3, 0, 0, 0, 0.2], [0.25, 0, 0, 0, 0.25, 0.5], [0.6, 0, 0.1, 0.1, 0.1, 0.1]]
    )
    assert profit_loss(shares, torch.tensor(gains)).item() == pytest.approx(-(0.6 + 0.5 - 0.3) / 3)


@given(st.tuples(*[st.floats(0.05, 1)] * 3), st.floats(1, 1.15))
def test_every_quoted_bet_loses_just_the_margin(weights, overround):
    chances = np.array([weights]) / sum(weights)
    worth = bets.expected_gains(bets.quoted_odds(1 / chances / overround), chances)
    assert worth[0] == pytest.approx([1 / overround - 1] * 5 + [0], abs=1e-9)


def test_a_draw_that_the_prices_leave_no_chance_is_not_on_offer():
    gains = bets.gains(bets.derived_odds(np.array([[1.02, 20, 30]])), np.array([DRAW]))
    assert gains[0, bets.CHOICES.index("draw")] == 0


def test_value_is_backed_and_otherwise_nothing_is():
    odds = bets.quoted_odds(np.array([[1.9, 3.8, 3.8]] * 2))
    shares = bets.best_value(odds, np.array([[0.4, 0.25, 0.35], [0.5, 0.25, 0.25]]))
    assert [bets.CHOICES[choice] for choice in shares.argmax(1)] == ["away", "no bet"]
    assert bets.staked(shares).tolist() == [1, 0]


def test_commission_is_charged_on_winnings_alone():
    assert bets.after_commission(np.array([2.0, -1.0]), 0.05).tolist() == [1.9, -1]


def test_a_matchs_inputs_hold_no_goal_of_its_own_day_or_later(tmp_path):
    matches = read_matches(season_file(tmp_path / "season.csv", 2020, 60))
    before = match_inputs(matches)
    matches.frame.loc[30:, ["home_goals", "away_goals"]] += 5
    after = match_inputs(matches)
    np.testing.assert_array_equal(after[:40], before[:40])
    assert (after[40:, 3:] > before[40:, 3:]).all()


def test_derived_odds_make_premier_league_draws_look_profitable(real_data):
    frame = read_matches(real_data / "football/premier-league.zip").frame
    derived, quoted = (
        bets.gains(odds(frame[PRICES].to_numpy()), frame["result"].to_numpy())[:, bets.CHOICES.index("draw")]
        for odds in (bets.derived_odds, bets.quoted_odds)
    )
    assert (derived.mean(), quoted.mean()) == pytest.approx((0.18, -0.075), abs=0.001)
