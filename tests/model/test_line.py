import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.data.checks.scramble import scramble
from gayau.model.line import make_forecasts


def columns_of(history, noise):
    """A morning line that misses the closing market by this much, and an edge that tells nothing of it."""
    random, fields = np.random.default_rng(0), history.fields
    miss, edge = random.normal(0, [[noise], [0.1]], (2, len(fields.race)))
    morning = fields.softmax(np.log(history.board("final").market) + miss)
    return {"morning": morning, "edge": edge, "power": np.ones(len(edge))}


def divergence(history, line, races):
    closing = history.board("final").market
    return history.fields.sum(closing * np.log(closing / line))[races].mean()


def test_on_final_odds_the_forecast_is_the_market_times_the_edge(simulated):
    columns, board = columns_of(simulated, 0.4), simulated.board("final")
    forecasts = make_forecasts("", simulated, board, columns)
    assert np.array_equal(forecasts.line, board.market)
    assert forecasts.probability == pytest.approx(
        simulated.fields.normalise(board.market * np.exp(columns["edge"]))
    )
    assert not forecasts.spread.any()


@pytest.mark.parametrize("noise", [0.3, 1.2])
def test_the_line_learns_to_beat_both_the_board_and_the_morning_line(simulated, noise):
    columns, board = columns_of(simulated, noise), simulated.board("preoff")
    forecasts = make_forecasts("", simulated, board, columns)
    races = np.flatnonzero((simulated.fields.sum(board.market) > 0) & (np.arange(900) >= 600))
    line, *others = (
        divergence(simulated, each, races) for each in (forecasts.line, board.market, columns["morning"])
    )
    assert line < min(others) * 1.05
    assert forecasts.spread[races].mean() == pytest.approx(np.sqrt(2 * line), rel=0.5)


@pytest.mark.slow
@settings(max_examples=12)
@given(cut=st.integers(0, 899), odds=st.sampled_from(["preoff", "none", "any"]))
def test_no_line_moves_with_its_own_final_odds_or_later_boards(simulated, cut, odds):
    columns, scrambled = columns_of(simulated, 0.4), scramble(simulated, simulated.board(odds), cut)
    before, after = (make_forecasts("", each, each.board(odds), columns) for each in (simulated, scrambled))
    end = simulated.fields.offsets[cut + 1]
    assert np.array_equal(before.line[:end], after.line[:end])
    assert np.array_equal(before.probability[:end], after.probability[:end])


def test_fixed_probabilities_stay_fixed_and_the_market_is_its_own_line(simulated):
    board = simulated.board("any")
    forecasts = make_forecasts("market", simulated, board, {"probability": board.market})
    assert forecasts.fixed
    assert np.array_equal(forecasts.probability, board.market)
    assert forecasts.line == pytest.approx(board.market, rel=1e-4)


def test_a_poor_morning_line_gives_way_to_the_first_board(simulated):
    last = simulated.races.index[simulated.races["sound_preoff"]][-1]
    history = simulated.with_last_boards(
        0, simulated.odds[simulated.odds["race"] == last], simulated.pool_sizes
    )
    board, rows = history.board("preoff"), history.fields.race == last
    good, poor = (make_forecasts("", history, board, columns_of(history, noise)).line for noise in (0.4, 2))
    assert np.log(poor / board.market)[rows].std() < np.log(good / board.market)[rows].std() * 2
