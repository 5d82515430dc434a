"""Refunded pools and void races, from the user's files to settlement."""

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.api import Bet
from gayau.backtest.engine import settle
from gayau.data.store import Store
from gayau.strategies.ev import ExpectedValue
from tests.backtest.racing import ODDS, meeting, run, tote
from tests.data import invented

RUNNERS = invented.meetings(days=2)
PAID = invented.dividends(RUNNERS)
LAST = (RUNNERS["date"] == RUNNERS["date"].max()) & (RUNNERS["race_no"] == 2)
KEY = RUNNERS.loc[LAST, ["date", "venue", "race_no"]][:1]
TICKETS = {"win": "1", "quinella_place": "1-2", "trio": "1-2-3"}
EARLIER = PAID[(PAID["date"] < KEY["date"].item()) | (PAID["race_no"] < 2)]


def outcomes(history, tickets=TICKETS):
    """What became of these tickets in the last race."""
    placed = pd.DataFrame({"pool": list(tickets), "combination": list(tickets.values()), "stake": 10.0})
    paid = settle(tote(history), placed.assign(race=len(history.races) - 1)).sort_index()
    assert (paid["payout"][paid["outcome"] == "refunded"] == 10).all()
    assert (paid["payout"].isna() == (paid["outcome"] == "open")).all()
    return paid["outcome"].tolist()


def stored():
    return Store.home().read()[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("combination", "dividend"), [("-", "退款"), ("1-2", "Refund"), (None, "REFUND"), ("REFUND", None)]
)
def test_a_refunded_pool_is_refunded_and_one_without_dividends_stays_open(tmp_path, combination, dividend):
    refund = KEY.assign(pool="quinella_place", combination=combination, dividend=dividend)
    invented.import_frames(tmp_path, RUNNERS, pd.concat([PAID, refund]))
    assert outcomes(stored())[1:] == ["refunded", "open"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "runners",
    [
        RUNNERS[~LAST],
        RUNNERS.assign(position=RUNNERS["position"].mask(LAST), win_odds=RUNNERS["win_odds"].mask(LAST)),
        RUNNERS,
    ],
    ids=["not listed", "a card", "run"],
)
def test_a_refund_of_win_voids_the_race_and_survives_an_export(tmp_path, monkeypatch, runners):
    refund = KEY.assign(pool="win", combination="-", dividend="REFUND")
    invented.import_frames(tmp_path, runners, pd.concat([EARLIER, refund]))
    assert outcomes(stored()) == ["refunded"] * 3
    api.export(tmp_path / "exported")
    monkeypatch.setenv("GAYAU_HOME", str(tmp_path / "another"))
    api.import_data(tmp_path / "exported")
    assert outcomes(stored()) == ["refunded"] * 3


@pytest.mark.slow
def test_void_runners_void_the_race_even_for_a_number_that_is_not_listed(tmp_path):
    invented.import_frames(
        tmp_path, RUNNERS.assign(position=RUNNERS["position"].astype(str).mask(LAST, "VOID"))
    )
    assert outcomes(stored(), TICKETS | {"place": "14"}) == ["refunded"] * 4


@pytest.mark.slow
def test_a_result_that_comes_later_replaces_a_refund(tmp_path):
    refund = KEY.assign(pool="win", combination="-", dividend="REFUND")
    invented.import_frames(tmp_path, RUNNERS[~LAST], pd.concat([EARLIER, refund]))
    invented.import_frames(tmp_path, RUNNERS, PAID)
    assert "refunded" not in outcomes(stored())


def test_the_refund_of_one_withdrawn_runner_is_not_its_pools(tmp_path):
    refund = KEY.assign(pool="win", combination="9", dividend="REFUND")
    invented.import_frames(tmp_path, RUNNERS, pd.concat([PAID, refund]))
    assert "refunded" not in outcomes(stored())


@pytest.mark.parametrize(
    ("starters", "state", "outcome"),
    [
        (6, "sound", "refunded"),
        (6, "mispriced", "refunded"),
        (7, "sound", "open"),
        (6, "incomplete", "open"),
        (4, "unpriced", "open"),
        (6, "unrun", "open"),
    ],
)
def test_too_few_starters_refund_a_pool_once_the_whole_field_is_known(starters, state, outcome):
    assert outcomes(meeting(ODDS[:starters], state=state), {"quinella_place": "1-2"}) == [outcome]


@pytest.mark.parametrize(
    ("state", "outcome"),
    [("sound", "refunded"), ("unpriced", "refunded"), ("incomplete", "open"), ("unrun", "open")],
)
def test_a_runner_that_a_whole_result_lacks_was_withdrawn(state, outcome):
    assert outcomes(meeting(state=state), {"win": "9"}) == [outcome]


@pytest.mark.parametrize("bankroll", [None, 1000])
@pytest.mark.parametrize(
    "strategy",
    [[Bet.on("quinella", [1, 2], 10), *Bet.box("quinella", [2, 3, 4], 10)], ExpectedValue(-1, stake=10)],
)
def test_a_backtest_takes_bets_in_a_pool_that_was_to_be_refunded_and_gives_them_back(strategy, bankroll):
    history = meeting(dividends={"quinella": {"REFUND": np.nan}}, races=3)
    ledger = run(tote(history), strategy, pools="quinella", bankroll=bankroll).ledger
    assert ledger["race"].nunique() == 3
    assert set(zip(ledger["outcome"], ledger["payout"], strict=True)) == {("refunded", 10)}
