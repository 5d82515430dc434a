import json
import signal
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.api import Bet, Strategy
from gayau.data.tables import Tables
from gayau.raceday.timing import local_time
from tests.data.circuits.hong_kong.live.stand_in import SIZES, Club, standing_in
from tests.data.invented import serving
from tests.raceday.meeting import before, last_meeting, placed

MARKET = {"model": "market", "strategy": "top-pick"}


@pytest.fixture
def eve(fitted_home, keep, simulated):
    return keep(before(simulated, last_meeting(simulated)[0]))


@pytest.fixture
def results(simulated):
    """Two races of the last meeting with no withdrawals, and of them only what the Club's feed can tell."""
    whole = np.setdiff1d(last_meeting(simulated), simulated.withdrawn["race"])[:2]
    tables = simulated.subset(np.isin(np.arange(len(simulated.races)), whole)).tables()
    renumbered = dict(zip(tables.races["race_no"], (1, 2), strict=True))
    frames = {name: frame.assign(race_no=frame["race_no"].map(renumbered)) for name, frame in tables}
    return Tables.of(
        races=frames["races"].drop(columns="off_time"),
        runners=frames["runners"].drop(columns="preoff_odds"),
        dividends=frames["dividends"],
    )


@pytest.fixture
def club(results):
    runners, off = (
        results.runners.merge(results.races),
        results.races["date"][0].to_pydatetime().replace(hour=19),
    )
    early = runners["win_odds"] * np.exp(np.random.default_rng(0).normal(0, 0.4, len(runners)))
    return Club(runners.assign(early=early), off - timedelta(minutes=4), off)


def test_a_whole_meeting_from_the_card_to_a_settled_journal(eve, keep, results, club, monkeypatch):
    outsider = results.runners.query("race_no == 2 and position > 4").nlargest(1, "win_odds")
    run = {"model": "quick", "settings": {"threshold": -0.12}, "pools": "win,place,quinella,trio", "at": "2m"}

    def events(club):
        minutes = (club.now - club.first_off) / timedelta(minutes=1)
        club.scratched = {(2, outsider["number"].item())} if minutes >= 5 else set()
        club.faults = [(503, {}, "")] if 6 <= minutes < 7 else []

    club.on_sleep = events
    with standing_in(club, monkeypatch, interval=45):
        screens = list(api.predict_live(club.first_off.date(), journal=True, **run))
    shown = pd.concat([screen.races.assign(bets=len(screen.bets)) for screen in screens])
    assert shown["race_no"].is_monotonic_increasing
    assert shown["read_at"].nunique() > 8
    assert shown["scratched"].iloc[-1] == [outsider["number"].item()]
    assert set(shown["note"][~shown["advised"]]) == {
        "Its odds could not be read, so no bets.",
        "Its post time has come, so no bets.",
        "Betting has closed, so no bets.",
    }
    assert not shown["bets"][~shown["advised"]].any()
    assert any("503" in warning for screen in screens for warning in screen.warnings)

    last_advice = {screen.races["race_no"].item(): screen.bets for screen in screens if len(screen.bets)}
    advised, waiting = placed(pd.concat(last_advice.values())), api.journal()
    assert len({tuple(placed(screen.bets)) for screen in screens}) > 4
    assert placed(waiting.open) == advised
    assert waiting.figures()["bets"] == 0

    runners = results.runners.copy()
    runners.loc[outsider.index, ["status", "position", "win_odds"]] = "WV", np.nan, np.nan
    rest = runners["race_no"] == 2
    runners.loc[rest, "position"] = runners["position"][rest].rank(method="min")
    keep(eve.followed_by(replace(results, runners=runners)))
    backtest, journal = api.backtest("ev", start=club.first_off.date(), **run), api.journal()
    assert placed(backtest.ledger) == advised
    assert set(backtest.ledger["pool"]) == {"win", "place", "quinella", "trio"}
    assert journal.open.empty
    paid, replayed = journal.summary.totals, backtest.summary.totals
    assert (paid.bets, paid.winners, paid.staked) == (replayed.bets, replayed.winners, replayed.staked)
    assert paid.returned == pytest.approx(replayed.returned, rel=0.02)
    assert journal.moves.bets == len(advised)


def test_stale_odds_and_a_closed_pool_get_no_advice_and_a_new_jockey_is_reported(eve, club, monkeypatch):
    club.shut = {"QPL"}
    with standing_in(club, monkeypatch, interval=30):
        night = api.predict_live(club.first_off.date(), pools="win,quinella_place", races=[2], **MARKET)
        assert next(night).bets[["race_no", "pool"]].to_numpy().tolist() == [[2, "win"]]
        club.frozen_at, row = club.now, club.runners.index[-1]
        was, club.runners.loc[row, "jockey"] = club.runners["jockey"][row], "Jockey Z"
        screens = [next(night) for _ in range(5)]
        night.close()
    assert [len(screen.bets) for screen in screens] == [1, 1, 1, 1, 0]
    assert screens[-1].races["note"].item() == "The odds are 2 minutes old, so no bets."
    assert screens[0].changes[0].endswith(f"Jockey Z rides in place of {was}.")


def test_a_pools_real_size_decides_what_a_large_bet_does_to_its_price(eve, club, monkeypatch):
    class Favourite(Strategy):
        def on_race(self, race, bankroll):
            return Bet.win(race.numbers[race.odds.argmin()], self.stake)

    def first_bet(stake, strategy=Favourite):
        run = MARKET | {"strategy": strategy, "stake": stake}
        return next(api.predict_live(club.first_off.date(), **run)).bets.iloc[0]

    with standing_in(club, monkeypatch):
        small, large = first_bet(10)["odds"], first_bet(100_000)["odds"]
        club.now += timedelta(seconds=1)
        monkeypatch.setitem(SIZES, "WIN", 0.3)
        assert first_bet(100_000)["odds"] < 0.8 * large < small
        assert first_bet(100_000, "top-pick")["stake"] < 5000


def test_the_night_goes_on_when_the_odds_cannot_be_recorded(eve, home, club, monkeypatch):
    (home / "recordings.sqlite").touch()
    with standing_in(club, monkeypatch):
        night = api.predict_live(club.first_off.date(), **MARKET)
        next(night)
        (home / "recordings.sqlite").write_text("overwritten by something else" * 9)
        screen = next(night)
        night.close()
    assert len(screen.bets) == 1
    assert screen.warnings[-1].startswith("The odds are not being recorded.")


def test_the_command_follows_the_real_clock_until_ctrl_c(eve, club, started, gayau, monkeypatch):
    club.now = local_time(eve.rules)
    club.first_off = (club.now + timedelta(minutes=9)).replace(microsecond=0)
    command = "predict", club.first_off.date(), "--live", "--model", "market", "--strategy", "top-pick"
    with serving(club.answer) as url:
        monkeypatch.setenv("GAYAU_ODDS_URL", url)
        process = started(*command, "--journal")
        screen = "".join(takewhile(lambda line: not line.startswith("As of"), process.stdout))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        once = json.loads(gayau(*command, "--journal", "--json").stdout)
    for expected in (f"Off at {club.first_off:%H:%M}, in ", " s old", "To place: 1 ticket"):
        assert expected in screen
    assert [ticket["journal"] for ticket in once["tickets"]] == [1]
    assert len(api.journal().open) == 1


def test_the_feed_states_the_legs_and_the_size_of_their_pool(eve, results, club, monkeypatch):
    with standing_in(club, monkeypatch):
        advice = next(
            api.predict_live(
                club.first_off.date(), strategy="top-pick", model="quick", pools="double,DT", stake=1000
            )
        )
    assert advice.races["opens"].tolist() == [{"double": "1/2"}]
    assert advice.tickets[["pool", "legs", "stake"]].to_numpy().tolist() == [["double", "1/2", 200]]
