import json
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.circuits.following import follow
from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.store import Store
from gayau.data.store.recordings import Recordings
from gayau.research.stored_races import open_races
from tests.data.circuits.hong_kong.live.stand_in import Club, standing_in
from tests.data.invented import import_frames, meetings
from tests.errors import refused

DAY, OFF = date(2021, 10, 10), datetime(2021, 10, 10, 13)
RESULTS = meetings(days=1, start=str(DAY), seed=1).assign(venue="HV")
FACTS = {"distance": 1200, "going": "GOOD", "surface": "TURF", "rail": "C+3", "race_class": "Class 4"}
RUNNERS = RESULTS.assign(**FACTS, early=RESULTS.groupby("race_no")["win_odds"].transform(np.roll, 1))


@pytest.fixture
def club(monkeypatch):
    with standing_in(Club(RUNNERS, OFF - timedelta(minutes=5), OFF), monkeypatch) as club:
        yield club


def again(feed):
    feed.wait()
    return feed.read()


def final_sizes():
    sizes = api.tables().pool_sizes.query("pool == 'win'").sort_values("read_at")
    return sizes.groupby("race_no")["size"].last().to_dict()


def test_the_card_has_allowances_off_and_no_reserves(club):
    club.scratched = {(1, 3)}
    with follow(load_rules(), DAY) as feed:
        card, (first, _) = feed.meeting.card.astype({"carried_weight": float}), feed.read()
    assert card["carried_weight"].tolist() == RUNNERS["carried_weight"].tolist()
    assert card.dropna(subset="status")[["race_no", "number"]].to_numpy().tolist() == [["1", "3"]]
    assert (first.race, first.off_time) == ((DAY, 1, "HV"), OFF)
    assert first.read_at == club.now - timedelta(seconds=2)
    assert {pool: len(odds) for pool, odds in first.odds.items()} == {
        "win": 7,
        "place": 7,
        "quinella": 21,
        "quinella_place": 21,
    }
    assert (len(first.sizes), first.sizes["quartet"]) == (10, first.sizes["first4"])
    assert (feed.scratched(), feed.obstacle(1), feed.shut_pools(1)) == ({(1, 3)}, None, set())


def test_another_days_meeting_is_never_taken_for_the_one_asked_for(club, feed):
    feed.read()
    odds_of_another_day = json.dumps({"data": {"raceMeetings": [{"pmPools": [club._odds(1, "WIN")]}]}})
    club.faults = [odds_of_another_day.replace("20211010", "20211013")]
    assert feed.read() == []
    assert "no Win pool for race 1" in str(feed.fault)
    club.shown_day = "2021-10-13"
    assert again(feed) == []
    assert feed.obstacle(1) == "Its odds could not be read"
    with refused("no_data", "2021-10-10"):
        api.record(DAY)


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        ({"frozen_at": OFF - timedelta(minutes=15)}, "The odds are 10 minutes old"),
        ({"frozen_at": OFF}, "clock is behind"),
        ({"opens": OFF}, "Betting has not opened"),
        ({"shut": {"WIN"}}, "Selling is paused"),
        ({"paused": {1}}, "Selling is paused"),
        ({"abandoned": {1}}, "The race is abandoned"),
        ({"now": OFF}, "Its post time has come"),
    ],
)
def test_odds_that_cannot_be_bet_on_say_why(club, feed, change, obstacle):
    feed.read()
    vars(club).update(change)
    again(feed)
    assert obstacle in feed.obstacle(1)


@pytest.mark.parametrize(
    "fault",
    [
        (503, {}, ""),
        (200, {"Content-Length": 999}, "{"),
        "<html>Down for the night</html>",
        '{"errors": [{"message": "WHITELIST_ERROR"}], "data": null}',
        '{"data": {"raceMeetings": [{"races": [{"no": "x"}]}]}}',
        '{"data": {"raceMeetings": []}}',
        "[" * 100_000,
    ],
    ids=range(7),
)
def test_a_fault_costs_one_round(club, feed, fault):
    feed.read()
    club.faults = [fault, fault]
    assert again(feed) == []
    assert feed.obstacle(1)
    club.faults = []
    assert len(again(feed)) == 1
    assert (feed.fault, feed.obstacle(1)) == (None, None)


def test_a_wait_that_the_club_asks_for_is_kept(club, feed):
    club.faults = [(429, {"Retry-After": 90}, "")]
    feed.read()
    again(feed)
    assert (club.asked[-1][0] - club.asked[1][0]).total_seconds() == 90


@pytest.mark.slow
def test_a_meeting_is_recorded_unattended_and_joins_its_results(club, home, tmp_path):
    import_frames(tmp_path, meetings())
    generation = Store(home).manifest().generation
    club.now = OFF - timedelta(minutes=3)
    club.on_sleep = lambda club: club.now.minute == 6 and club.faults.append((502, {}, ""))
    recorded = api.record()
    assert club.closes(2) <= club.now < club.closes(2) + timedelta(minutes=1)
    assert Store(home).manifest().generation == generation
    asked = pd.DataFrame(club.asked, columns=["at", "operation", "race_no"]).fillna(0)
    assert asked.groupby(["operation", "race_no"])["at"].diff().min() == timedelta(seconds=10)

    waiting = api.tables().odds.query("pool == 'win'")
    assert (recorded.races, recorded.boards) == (2, len(waiting) / 8)
    assert recorded.boards > 60
    import_frames(tmp_path, RESULTS)
    history = open_races().history
    assert history.races["off_time"].tolist()[-2:] == [club.off(1), club.off(2)]
    assert final_sizes() == {1: 30e6, 2: 30e6}
    whole = History.of(api.tables())
    for at in (None, "30s", "2m", "7m", "13:04"):
        thinned, every = history.board("preoff", at), whole.board("preoff", at)
        np.testing.assert_array_equal(thinned.read_at, every.read_at)
        np.testing.assert_array_equal(thinned.odds, every.odds)
        pd.testing.assert_frame_equal(thinned.pool("quinella"), every.pool("quinella"))
    assert history.board("preoff", "2m").minutes[-2:] == pytest.approx([2.03, 2.03], abs=0.01)


@pytest.mark.slow
def test_an_export_holds_the_recordings_and_imports_without_doubling_them(feed, home, tmp_path):
    import_frames(tmp_path, meetings())
    for _ in range(2):
        Recordings.of(Store(home)).add(again(feed) * 2)
    odds = api.tables().odds
    assert api.export(tmp_path / "out")[tmp_path / "out/odds.csv"] == len(odds) == 3 * (8 + 8 + 28 + 28)
    import_frames(tmp_path, RESULTS)
    api.import_data(tmp_path / "out")
    assert len(api.tables().odds) == len(odds)
    history = open_races().history
    assert history.board("preoff").priced(history.fields).tolist()[-2:] == [True, True]


def test_another_circuits_store_is_not_given_the_clubs_odds(club, simulated, keep):
    keep(History.of(simulated.tables(), rules=load_rules("japan")))
    with refused("no_data", "Japan", "--odds-file"):
        api.record()
    assert club.asked == []
