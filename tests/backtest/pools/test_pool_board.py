from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.backtest.racing import card_of, meeting, tote
from tests.errors import refused


def with_board(prepared, pool, table):
    """Return the tote with this pre-off board of the pool, bypassing the checks of soundness."""
    history = prepared.forecasts.history
    history = replace(history, pool_boards=table.assign(pool=pool, read_at=pd.Series(dtype="datetime64[us]")))
    return tote(history)


def board_of(prepared, pool, races, departure):
    quotes = [card_of(prepared, race).pool(pool) for race in races]
    rows = [
        (race, "-".join(map(str, numbers)))
        for race, each in zip(races, quotes, strict=True)
        for numbers in each.combinations
    ]
    table = pd.DataFrame(rows, columns=["race", "combination"])
    return table.assign(odds=np.concatenate([each.odds for each in quotes]) * departure(len(table)))


def test_a_pools_own_board_moves_its_estimate_a_third_of_the_way_at_first():
    plain = tote(meeting(dividends={"quinella": {"1-2": 60}}))
    estimated = card_of(plain, 0).pool("quinella")
    quoted = pd.DataFrame(
        {"race": 0, "combination": ["1-3", "2-3"], "odds": estimated.odds[[1, 7]] * [3.375, 1 / 3.375]}
    )
    moved = card_of(with_board(plain, "quinella", quoted), 0).pool("quinella").odds / estimated.odds
    assert moved[[1, 7]] == pytest.approx([1.5, 1 / 1.5])
    assert np.delete(moved, [1, 7]) == pytest.approx(1)


def test_a_board_that_has_not_predicted_dividends_is_eventually_ignored(simulated):
    plain, random = tote(replace(simulated, pool_boards=simulated.pool_boards[:0])), np.random.default_rng(0)
    noisy = with_board(
        plain,
        "place",
        board_of(plain, "place", range(len(simulated.races)), lambda n: random.lognormal(0, 0.4, n)),
    )
    first, last = (
        np.log(card_of(noisy, race).pool("place").odds / card_of(plain, race).pool("place").odds)
        for race in (5, 850)
    )
    assert last.std() < 0.05 < first.std()


def test_preoff_odds_of_the_winners_alone_are_refused(simulated):
    paid = simulated.dividends[simulated.dividends["pool"] == "quinella"]
    with refused("inconsistent_data", "quinella"):
        card_of(with_board(tote(simulated), "quinella", paid.assign(odds=paid["dividend"] / 9)), 0).pool(
            "quinella"
        )
