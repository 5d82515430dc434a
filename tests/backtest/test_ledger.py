import numpy as np
import pandas as pd
import pytest

from gayau.api import Bet
from gayau.backtest.engine import advise, settle
from gayau.backtest.ledger import COLUMNS, RESULT_COLUMNS
from tests.backtest.racing import choosing, meeting, run, tote

PAID = {"win": {"1": 25.5}, "tierce": {"1-2-3": 432}}
MULTI_RACE = {"consolation", "unrecorded", "unwon", "together"}
NAMES = {"horse": ["A", "B", "C", "D", None, "F", "G", "H", "WITHDRAWN"]}


@pytest.mark.parametrize("bets", [[], [Bet.win(1, 10)]])
def test_the_ledger_has_the_declared_columns_and_types(bets):
    ledger = run(tote(meeting(rules="exchange")), bets).ledger
    assert list(ledger.dtypes.astype(str).items()) == [
        (name, each.dtype) for name, each in COLUMNS.items() if name not in MULTI_RACE
    ]


def test_advice_has_every_column_but_the_results():
    advice = advise(tote(meeting()), choosing(lambda race: Bet.win(1, 10)), np.array([0]))
    assert set(COLUMNS) - set(advice) == {*RESULT_COLUMNS, *MULTI_RACE}


def test_profit_counts_the_rebate_and_the_dividend_is_the_payout_on_1():
    bets = [Bet.win(1, 100), Bet.win(2, 10_000), Bet.win(9, 50)]
    ledger = run(tote(meeting(dividends=PAID, withdrawn=[9])), bets, rebate=True).ledger
    assert ledger["outcome"].tolist() == ["won", "lost", "refunded"]
    assert ledger["profit"].tolist() == [155, -9000, 0]
    assert ledger["dividend"].tolist() == [2.55, 0, 1]


def test_an_open_bet_has_no_profit_or_dividend():
    placed = pd.DataFrame({"race": [0], "pool": "trio", "combination": "1-2-3", "stake": 10})
    assert settle(tote(meeting()), placed)[["payout", "profit", "dividend"]].isna().all(axis=None)


def test_horses_are_named_in_the_order_of_the_combination_even_if_withdrawn():
    bets = [Bet.on("tierce", [3, 9, 1], 10), Bet.win(5, 10), Bet.on("tierce", [2, 5, 4], 10), Bet.win(8, 10)]
    ledger = run(tote(meeting(dividends=PAID, withdrawn=[9], runners=NAMES)), bets).ledger
    assert ledger["horses"].fillna("").tolist() == ["C / WITHDRAWN / A", "", "B / D", "H"]


def test_a_bet_on_brackets_names_no_horses():
    runners = {"horse": "A", "bracket": range(1, 9)}
    history = meeting(dividends={"bracket_quinella": {"1-2": 50}}, rules="japan", runners=runners)
    assert run(tote(history), [Bet.on("bracket_quinella", [1, 2], 100)]).ledger["horses"].isna().item()
