from datetime import date

import numpy as np
import pandas as pd
import pytest

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.data.tables import Tables
from gayau.model import market, metrics
from gayau.model.metrics import calibration_table


def test_log_loss_averages_dead_heaters_and_is_finite_for_a_winner_given_no_chance():
    fields = Fields.of_sizes(np.array([3, 2]))
    losses = metrics.log_loss(fields, np.array([0.5, 0.25, 0.25, 1, 0]), np.array([1, 1, 0, 0, 1], bool))
    assert losses == pytest.approx([1.5 * np.log(2), np.log(1e6)])


def test_uniform_is_scored_as_a_random_pick(hong_kong):
    races = np.flatnonzero(hong_kong.between(date(2018, 8, 1), date(2020, 7, 31)))
    board = hong_kong.board("final")
    favourite = metrics.score(hong_kong, board.market, races).sum()
    uniform = metrics.score(hong_kong, market.baseline_probability("uniform", hong_kong, board), races).mean()
    assert (favourite["accuracy"], favourite["top3"]) == (515, 1046)
    assert (uniform["accuracy"], uniform["top3"]) == pytest.approx((0.084, 0.252), abs=0.001)


def test_calibration_accounts_for_every_runner_and_winner(simulated):
    races = np.flatnonzero(simulated.sound)
    bands = calibration_table(simulated, simulated.board().market, races)
    assert bands["runners"].sum() == simulated.fields.sizes[races].sum()
    assert bands["runners"] @ bands["actual"] == pytest.approx(len(races))
    assert bands["runners"] @ bands["predicted"] == pytest.approx(len(races))


@pytest.mark.parametrize(("places", "top3"), [(3, 1), (2, np.nan)])
def test_without_an_order_of_finish_the_first_three_are_known_only_from_three_places(places, top3):
    race = {"date": pd.Timestamp("2024-01-01"), "race_no": 1, "venue": ""}
    runners = race | {"number": [1, 2, 3, 4], "horse_id": [*"ABCD"], "win_odds": 4.0, "status": "finished"}
    runners |= {"position": [np.nan, 1, np.nan, np.nan], "placed": [1, 1, places - 2, 0]}
    tables = Tables.of(races=pd.DataFrame([race | {"places": places}]), runners=pd.DataFrame(runners))
    found = metrics.hits(History.of(tables), np.array([0.4, 0.3, 0.2, 0.1]), np.array([0]))
    np.testing.assert_equal(found, [[0], [top3]])
