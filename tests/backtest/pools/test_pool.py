from dataclasses import replace

import numpy as np
import pytest

from gayau.strategies.ev import ExpectedValue
from tests.backtest.racing import TOTE_POOLS, card_of, meeting, opinion, run, tote


def test_a_dead_heat_does_not_show_in_the_prices():
    plain = meeting(dividends={"quinella": {"1-2": 60}})
    tied = meeting(positions=[1, 2, 2, 4, 5, 6, 7, 8], dividends={"quinella": {"1-2": 30, "1-3": 40}})
    one, other = (card_of(tote(history), 0).pool("quinella") for history in (plain, tied))
    assert one.terms == other.terms
    assert one.odds.tolist() == other.odds.tolist()


def test_a_closed_pool_has_no_combinations():
    quotes = card_of(tote(meeting()), 0).pool("Quinella Place")
    assert quotes.combinations.shape == (0, 2)
    assert quotes.bets(quotes.value > -1, 10) == []


@pytest.mark.parametrize("known", [0, 0.8])
def test_the_estimate_learns_how_much_of_the_forecast_the_crowd_knows(simulated, known):
    forecast = opinion(simulated, spread=0.5)
    pool, paid = tote(simulated, forecast, odds="final").pools["forecast"], simulated.dividends
    paid = paid[paid["pool"] == "forecast"]
    race = paid["race"].to_numpy()
    rows = simulated.locate(race, paid["combination"].str.split("-", expand=True).astype(int).to_numpy().T)
    probability, market, _ = pool.prices(race, rows)
    crowd = market * (probability / market) ** known
    history = replace(simulated, dividends=paid.assign(dividend=8 / crowd))

    liked = (probability > 1.5 * market) & (race >= 800)
    expected = tote(history, forecast, odds="final").pools["forecast"].prices(race, rows).odds
    assert np.mean((expected * crowd / 0.8)[liked]) == pytest.approx(1, abs=0.05)


def test_a_field_of_24_is_priced_in_the_largest_pool():
    history = meeting(np.linspace(8, 40, 24), dividends={"quartet": {"1-2-3-4": 90_000}})
    quotes = card_of(tote(history), 0).pool("quartet")
    assert quotes.combinations.shape == (24 * 23 * 22 * 21, 4)
    assert quotes.probability.sum() == pytest.approx(1)


@pytest.mark.parametrize("pool", TOTE_POOLS)
def test_the_market_finds_no_value_in_its_own_prices(hong_kong, pool):
    market = tote(hong_kong)
    assert len(run(market, ExpectedValue(), market.forecasts.races()[-300:], pools=pool).ledger) <= 3
