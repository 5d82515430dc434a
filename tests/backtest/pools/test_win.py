import numpy as np
import pytest

from gayau.api import Bet
from gayau.backtest.closing import odds_to_watch
from gayau.backtest.pools.catalogue import pool_class
from gayau.backtest.staking import Staking
from tests.backtest.racing import ODDS, card_of, meeting, payouts, run, tote
from tests.errors import refused

BSP = (2.5, 4.0, 5.0, 6.6)


def lay(number, liability):
    return Bet.on("lay", [number], liability)


def test_the_win_dividend_to_expect_is_learnt_from_earlier_races():
    usual = card_of(tote(meeting()), 0).pool("win").odds
    assert (usual > ODDS).all()
    assert (usual < np.multiply(ODDS, 1.05)).all()
    at_listed_odds = tote(meeting(races=10, days=200))
    assert card_of(at_listed_odds, 1999).pool("win").odds[0] == pytest.approx(2.5, abs=0.002)


def test_a_short_priced_dead_heater_gets_the_least_dividend_only_where_there_is_one():
    odds, positions = (1.6, 3.0, 6.0, 10.0), [1, 1, 3, 4]
    assert payouts(meeting(odds, positions), [Bet.win(1, 100)]) == [105]
    assert payouts(meeting(odds, positions, rules="britain"), [Bet.win(1, 100)]) == [80]


def test_a_starting_price_is_neither_lowered_nor_rebated():
    history = meeting(rules="britain")
    ledger = run(tote(history), [Bet.win(1, 1e7), Bet.win(2, 1e7)], rebate=True).ledger
    assert ledger[["payout", "odds", "rebate"]].to_numpy().tolist() == [[2.5e7, 2.5, 0], [0, 4, 0]]


def test_a_lay_wins_the_backers_stake_for_its_liability():
    assert payouts(meeting(BSP, rules="exchange"), [lay(1, 30), lay(2, 30)], commission=0) == [0, 40]


def test_the_layer_of_a_dead_heater_pays_on_half_of_the_backers_stake():
    history = meeting(BSP, [1, 1, 3, 4], rules="exchange")
    assert payouts(history, [lay(2, 30)], commission=0) == [30 + 10 - 10 / 2 * 4]


@pytest.mark.parametrize(
    ("bets", "commission"),
    [
        ([Bet.win(1, 100)], 12),
        ([Bet.win(1, 100), Bet.win(2, 50)], 8),
        ([Bet.win(1, 100), Bet.win(2, 200)], 0),
        ([Bet.win(1, 100), lay(1, 50), lay(2, 60)], 9.6),
        ([Bet.win(1, 100), Bet.place(4, 100)], 12),
    ],
)
def test_commission_is_charged_on_each_markets_net_winnings(bets, commission):
    runners = {"place_odds": [1.5, 2, 2.5, 3]}
    prepared = tote(meeting(BSP, rules="exchange", runners=runners))
    charged, free = (run(prepared, bets, commission=rate).ledger for rate in (None, 0))
    assert charged["commission"].sum() == pytest.approx(commission)
    assert charged["payout"].sum() == pytest.approx(free["payout"].sum() - commission)


def test_values_are_after_commission():
    card = card_of(tote(meeting(BSP, rules="exchange")), 0)
    assert card.pool("win").odds[0] == pytest.approx(1 + 1.5 * 0.92)
    assert card.pool("lay").odds[0] == pytest.approx(1 + 0.92 / 1.5)
    assert card.pool("lay").probability == pytest.approx(1 - card.probability)


@pytest.mark.parametrize("staking", [{}, {"pools": "lay"}])
def test_a_pool_that_the_circuit_lacks_is_refused(staking):
    with refused("unknown_name", "Hong Kong", "lay", "win, place"):
        run(tote(meeting()), [lay(1, 10)], **staking)


def test_a_lay_is_watched_at_the_win_odds_and_breaks_even_where_a_back_bet_does():
    prepared = tote(meeting(BSP, rules="exchange"), [0.25] * 4).with_staking(Staking(commission=0))
    ledger = run(prepared, [Bet.win(1, 10), lay(1, 10)], commission=0).ledger
    back, laid = odds_to_watch(prepared, ledger).to_numpy()
    assert laid == pytest.approx(back)
    assert laid[-1] == pytest.approx(4)


def test_displayed_odds_become_each_pools_own_return():
    returns = [pool_class(name).return_at(np.array([5.0])).item() for name in ("win", "lay", "each_way")]
    assert returns == pytest.approx([5, 1.25, np.nan], nan_ok=True)
