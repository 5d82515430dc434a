"""Prices from the line."""

import numpy as np
import pytest

from gayau.backtest.closing import as_closed, odds_to_watch
from gayau.strategies.ev import ExpectedValue
from gayau.strategies.top_pick import TopPick
from tests.backtest.racing import card_of, guesses, on_the_line, run, tote

RACES = np.arange(400, 880)


@pytest.mark.slow
def test_without_a_board_the_card_and_the_ledger_show_the_line(simulated):
    line, edge = guesses(simulated)
    prepared = on_the_line(simulated, line, edge, "none")
    card, own = card_of(prepared, 700), line[simulated.fields.rows(np.array([700]))]
    assert card.preoff
    assert card.market.tolist() == card.line.tolist() == own.tolist()
    assert card.odds * own == pytest.approx(1 / simulated.books[simulated.sound][:600].mean(), rel=0.01)
    assert run(prepared, TopPick(), np.array([700])).ledger["market"].item() == own[card.probability.argmax()]


def test_with_a_board_the_card_shows_that_and_prices_follow_the_line(simulated):
    board, totes = (
        simulated.board("preoff"),
        [on_the_line(simulated, *guesses(simulated), odds) for odds in ("preoff", "none")],
    )
    race = np.flatnonzero(simulated.races["sound_preoff"])[-1]
    rows, (shown, blind) = simulated.fields.rows(np.array([race])), (card_of(each, race) for each in totes)
    assert shown.odds.tolist() == board.odds[rows].tolist()
    assert shown.pool("win").market.tolist() == board.market[rows].tolist()
    assert shown.pool("trio").odds.tolist() == blind.pool("trio").odds.tolist()


@pytest.mark.parametrize("pool", ["win", "place", "quinella", "quinella_place"])
def test_bets_on_the_line_are_as_many_and_as_good_as_promised(simulated, pool):
    line, edge = guesses(simulated)
    blind, closing = (
        on_the_line(simulated, line, edge, "none"),
        simulated.fields.normalise(simulated.board("final").market * edge),
    )
    ledger = run(blind, ExpectedValue(), RACES, pools=pool).ledger
    with_hindsight = run(tote(simulated, closing, odds="final"), ExpectedValue(), RACES, pools=pool).ledger
    assert 0.8 < len(ledger) / len(with_hindsight) < 1.25
    predicted = (ledger["probability"] * ledger["odds"]).mean()
    assert predicted == pytest.approx(as_closed(blind, ledger)["worth"].mean(), abs=0.03)


def test_on_final_odds_a_bet_is_worth_what_was_predicted(simulated):
    prepared = tote(simulated, odds="final", fixed=False)
    ledger = run(prepared, TopPick(), RACES, pools="win,trio", stake=5000).ledger
    closing = as_closed(prepared, ledger.assign(preoff=True))
    assert closing["market"].equals(ledger["market"])
    assert closing["worth"].equals(ledger["probability"] * ledger["odds"])


def test_four_prices_in_five_close_within_their_likely_range(simulated):
    prepared = on_the_line(simulated, *guesses(simulated), "none")
    ledger = run(prepared, ExpectedValue(threshold=-0.3), RACES).ledger
    ends = odds_to_watch(prepared, ledger)
    assert as_closed(prepared, ledger)["final_odds"].between(
        ends["low"], ends["high"]
    ).mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.slow
def test_a_tote_on_new_boards_bets_as_a_new_one_would(simulated):
    line, edge = guesses(simulated)
    earlier, later = (on_the_line(simulated, line, edge, odds) for odds in ("none", "preoff"))
    races, pools = RACES[-5:], "win,trio,quinella"
    run(earlier, ExpectedValue(), races, pools=pools)
    again = run(earlier.with_forecasts(later.forecasts), ExpectedValue(), races, pools=pools).ledger
    assert again.equals(run(later, ExpectedValue(), races, pools=pools).ledger)
