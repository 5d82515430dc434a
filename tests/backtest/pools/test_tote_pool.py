from dataclasses import replace

import numpy as np
import pytest

from gayau.data.tables import POOLS
from gayau.strategies.ev import ExpectedValue
from gayau.support.errors import GayauError
from tests.backtest.racing import ODDS, meeting, opinion, run, tote

SIX = (2.5, 4.0, 5.0, 6.0, 9.0, 10.0)


@pytest.mark.parametrize(
    ("positions", "withdrawn", "paid", "places"),
    [
        (None, [], "12", 2),
        (None, [7], "12", 2),
        (None, [7], "123", 3),
        ([1, 2, 2, 4, 5, 6], [], "123", 2),
        ([1, 2, 2, 4, 5, 6], [7], "123", 2),
        ([1, 2, 3, 3, 5, 6], [7], "1234", 3),
    ],
)
def test_places_are_those_that_the_pool_opened_with_whatever_the_dead_heats(
    positions, withdrawn, paid, places
):
    history = meeting(SIX, positions, {"place": dict.fromkeys(paid, 15.0)}, withdrawn)
    quotes = tote(history).card(0).pool("place")
    assert quotes.kind.places == places
    assert quotes.probability.sum() == pytest.approx(places)


def test_a_dead_heat_does_not_show_in_the_prices():
    plain = meeting(dividends={"quinella": {"1-2": 60}})
    tied = meeting(positions=[1, 2, 2, 4, 5, 6, 7, 8], dividends={"quinella": {"1-2": 30, "1-3": 40}})
    one, other = (tote(history).card(0).pool("quinella") for history in (plain, tied))
    assert one.terms == other.terms
    assert one.odds.tolist() == other.odds.tolist()


def test_a_closed_pool_has_no_combinations():
    quotes = tote(meeting()).card(0).pool("Quinella Place")
    assert quotes.combinations.shape == (0, 2)
    assert quotes.bets(quotes.value > -1, 10) == []


def test_the_win_dividend_to_expect_is_learnt_from_earlier_races():
    usual = tote(meeting()).card(0).pool("win").odds
    assert (usual > ODDS).all()
    assert (usual < np.multiply(ODDS, 1.05)).all()
    at_listed_odds = tote(meeting(races=10, days=200))
    assert at_listed_odds.card(1999).pool("win").odds[0] == pytest.approx(2.5, abs=0.002)


def test_a_pools_real_preoff_odds_replace_the_estimate():
    paid = {"quinella": {"1-2": 60}}
    estimated = tote(meeting(dividends=paid)).card(0).pool("quinella")
    quoted = {"quinella": {"3-1": 77, "4-8": 500, "1-9": 5}}
    real = tote(meeting(dividends=paid, quoted=quoted, withdrawn=[9])).card(0).pool("quinella")
    changed = real.odds != estimated.odds
    assert real.combinations[changed].tolist() == [[1, 3], [4, 8]]
    assert real.odds[changed].tolist() == [77, 500]


def test_preoff_odds_copied_from_the_dividends_are_refused(simulated):
    paid = simulated.dividends[simulated.dividends["pool"] == "quinella"]
    copied = replace(simulated, odds=paid.assign(odds=paid["dividend"] / 10))
    with pytest.raises(GayauError, match="gives quinella results away"):
        tote(copied).card(0).pool("quinella")


@pytest.mark.parametrize("known", [0, 0.8])
def test_the_estimate_learns_how_much_of_the_forecast_the_crowd_knows(simulated, known):
    forecast = opinion(simulated, spread=0.5)
    tote_pool, paid = tote(simulated, forecast).pools["forecast"], simulated.dividends
    paid = paid[paid["pool"] == "forecast"]
    race = paid["race"].to_numpy()
    rows = simulated.locate(race, paid["combination"].str.split("-", expand=True).astype(int).to_numpy().T)
    probability, market, _ = tote_pool.prices(race, rows)
    crowd = market * (probability / market) ** known
    history = replace(simulated, dividends=paid.assign(dividend=8 / crowd))

    liked = (probability > 1.5 * market) & (race >= 800)
    expected = tote(history, forecast).pools["forecast"].prices(race, rows).odds
    assert np.mean((expected * crowd / 0.8)[liked]) == pytest.approx(1, abs=0.05)


def test_a_field_of_24_is_priced_in_the_largest_pool():
    history = meeting(np.linspace(8, 40, 24), dividends={"quartet": {"1-2-3-4": 90_000}})
    quotes = tote(history).card(0).pool("quartet")
    assert quotes.combinations.shape == (24 * 23 * 22 * 21, 4)
    assert quotes.probability.sum() == pytest.approx(1)


@pytest.mark.parametrize("pool", POOLS)
def test_the_market_finds_no_value_in_its_own_prices(hong_kong, pool):
    market = tote(hong_kong)
    assert len(run(market, ExpectedValue(), market.forecasts.races()[-300:], pools=pool).ledger) <= 3
