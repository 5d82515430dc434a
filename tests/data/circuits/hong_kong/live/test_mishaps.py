"""Nights on which something goes wrong, or merely takes long, are still recorded to the end."""

import gzip
import json
from datetime import date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gayau import api
from gayau.data.cards import read_card
from gayau.data.circuits.following import follow
from gayau.data.horses import Horse
from gayau.data.rules import load_rules
from gayau.data.store import Store
from gayau.data.store.journal import Journal
from tests.data.circuits.hong_kong.live.stand_in import Club, standing_in
from tests.data.circuits.hong_kong.live.test_feed import DAY, OFF, RESULTS, RUNNERS, again, final_sizes
from tests.data.invented import import_frames
from tests.errors import refused

ROUND = timedelta(seconds=40)


@pytest.fixture
def club(monkeypatch):
    with standing_in(Club(RUNNERS, OFF - timedelta(minutes=2), OFF), monkeypatch, ROUND.seconds) as club:
        yield club


def board_times(race_no):
    return api.tables().odds.query(f"pool == 'win' and race_no == {race_no}")["read_at"].drop_duplicates()


def assert_recorded_to_the_off(club, race_nos=(1, 2)):
    for race_no in race_nos:
        assert timedelta(0) <= club.closes(race_no) - board_times(race_no).max() <= ROUND * 1.1
    assert final_sizes().items() >= dict.fromkeys(race_nos, 30e6).items()


def every(part, **fields):
    return lambda meeting: [item.update(fields) for item in meeting.get(part, [])]


def all_paid_out(meeting):
    every("races", status="RESULT")(meeting)
    for part in ("poolInvs", "pmPools"):
        every(part, status="PAYOUT", sellStatus="STOP_SELL")(meeting)


ODD_REPLIES = {
    "no races": lambda meeting: meeting.update(races=[], pmPools=[]),
    "a missing race": lambda meeting: meeting.update(races=meeting.get("races", [])[:1]),
    "no runners": every("races", runners=[]),
    "no pools": lambda meeting: meeting.update(poolInvs=[], pmPools=[]),
    "another day": lambda meeting: meeting.update(date="2021-10-13"),
    "a stray result": all_paid_out,
    "a stray abandonment": every("poolInvs", status="REFUND_BEFORE_CLOSE", sellStatus="STOP_SELL"),
    "no post time": every("races", postTime=None),
    "an early post time": every("races", postTime=f"{DAY}T00:00:00+08:00"),
    "an error": (403, {}, ""),
    "garbage": "<html>",
}


@pytest.mark.slow
@pytest.mark.parametrize("odd", ODD_REPLIES)
def test_an_odd_reply_does_not_end_the_night_whether_first_or_at_the_gates(club, odd):
    club.now, club.faults = OFF + timedelta(minutes=8), [ODD_REPLIES[odd]] * 2
    club.overruns = {2: 3.5}
    club.at(11, faults=[ODD_REPLIES[odd]] * 2)
    api.record(DAY)
    assert_recorded_to_the_off(club, [2])
    assert api.tables().races["off_time"].iloc[-1] == club.off(2)


@pytest.mark.slow
def test_a_recording_started_the_day_before_waits_politely_for_betting_to_open(club):
    club.first_off = datetime(2021, 10, 10, 1)
    club.now, club.opens = datetime(2021, 10, 9, 23, 30), datetime(2021, 10, 10, 0, 55)
    club.on_sleep = lambda club: club.now < club.opens and setattr(club, "now", club.now + 2 * ROUND)
    assert api.record().day == DAY
    assert_recorded_to_the_off(club)
    early = [at for at, _, race_no in club.asked if race_no == 1 and at.date() < DAY]
    assert early[1] - early[0] >= 6 * ROUND


def test_the_clubs_own_replies_before_betting_opens_are_not_the_end(real_data, club):
    meeting, odds = (
        gzip.decompress((real_data / f"hkjc/live/{name}-initial.json.gz").read_bytes())
        for name in ("meeting", "odds")
    )
    club.now, club.faults = datetime(2026, 3, 24, 9), [meeting, odds]
    with follow(load_rules(), date(2026, 3, 25)) as feed:
        assert feed.read() == []
        assert (feed.over, feed.followed, feed.obstacle(1)) == (False, [1], "Betting has not opened")
        runners = read_card(feed.meeting.card, Store.home()).runners.set_index(["race_no", "number"])
    assert runners.loc[(2, 2), ["draw", "carried_weight"]].tolist() == [4, 127]
    assert feed.meeting.horses(1)[1] == Horse("HK_2022_H213", "JOYFUL PROSPERITY")


def test_a_paused_race_stays_followed_and_is_advised_on_again(club, feed):
    club.paused = {1}
    assert [reading.race[1] for reading in again(feed)] == [2]
    assert (feed.followed, feed.obstacle(1)) == ([1], "Selling is paused")
    club.paused = set()
    assert len(again(feed)) == 1
    assert feed.obstacle(1) is None


@pytest.mark.slow
def test_a_long_pause_at_the_gates_and_a_long_delay_are_waited_out(club):
    club.now = OFF + timedelta(minutes=9)
    club.overruns = {2: 100}
    club.at(10, paused={2}).at(50, delays={2: 180}, overruns={}).at(185, paused=set())
    club.on_sleep = lambda club: club.paused and setattr(club, "now", club.now + timedelta(minutes=4))
    api.record(DAY)
    assert_recorded_to_the_off(club, [2])
    assert api.tables().races["off_time"].iloc[-1] == OFF + timedelta(minutes=190)


def test_a_wanted_race_is_recorded_after_post_time_until_it_is_really_off(club, feed):
    club.overruns, feed.wanted = {1: 6}, (1,)
    read = []
    while not feed.over:
        read += again(feed)
        if club.now >= OFF:
            assert (feed.followed, feed.to_go) == ([], [2])
    *_, last_board = (reading for reading in read if reading.race[1] == 1 and reading.odds)
    *_, final = (reading for reading in read if reading.race[1] == 1)
    assert club.closes(1) - ROUND * 1.1 < last_board.read_at < final.read_at
    assert (last_board.off_time, final.sizes["win"]) == (OFF, 30e6)
    assert club.now <= club.closes(1) + 3 * ROUND


@pytest.mark.parametrize("fault", [(500, {}, ""), (503, {}, ""), "{}"])
def test_one_races_fault_does_not_starve_another(club, feed, fault):
    feed.wanted = (1, 2)
    club.broken = {1: fault}
    read = [reading.race[1] for _ in range(2) for reading in again(feed)]
    assert set(read) == {2}
    assert (feed.obstacle(1), feed.obstacle(2)) == ("Its odds could not be read", None)


def test_odds_are_recorded_without_the_card_but_not_bet_on_for_long(club, feed):
    club.broken, feed.wanted = {None: "{}"}, (2,)
    assert again(feed)[-1].sizes
    assert feed.obstacle(2) is None
    *_, (*_, reading) = (again(feed) for _ in range(3))
    assert (bool(reading.odds), reading.sizes, feed.obstacle(2)) == (True, {}, "Its card could not be read")


def test_a_stray_result_is_not_passed_on(club, feed):
    club.faults = [all_paid_out]
    assert all(reading.odds for reading in again(feed))
    assert (feed.meeting.results, feed.followed, feed.obstacle(1)) == ({}, [1], None)


def test_a_first_reply_that_lacks_a_race_is_asked_for_again(club):
    club.faults = [ODD_REPLIES["a missing race"]]
    with follow(load_rules(), DAY) as feed:
        assert list(feed.meeting.races) == [1, 2]


@pytest.mark.parametrize(
    "misnumber",
    [lambda race: race.update(no=7), lambda race: race["runners"][0].update(no="77")],
    ids=["race", "runner"],
)
def test_a_wrong_number_lasts_no_longer_than_its_reply(club, feed, misnumber):
    card = feed.meeting.card
    club.faults = [lambda meeting: misnumber(meeting["races"][1])]
    again(feed)
    again(feed)
    assert list(feed.meeting.races) == [1, 2]
    assert feed.meeting.card.equals(card)


def leaves(value):
    """Each container in a reply, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from leaves(value[key])


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.integers(0, 999), st.sampled_from([None, "", "?", -1, 77, 1e99, [], {}, [None], True]))
def test_one_odd_field_in_a_race_costs_the_other_races_nothing(club, place, odd):
    def spoil(meeting):
        places = list(leaves(meeting["races"][1]))
        container, key = places[place % len(places)]
        container[key] = odd

    club.now, club.faults = OFF - timedelta(minutes=2), [spoil] * 4
    with follow(load_rules(), DAY) as feed:
        club.faults = []
        assert feed.read()[0].odds
        assert feed.obstacle(1) is None
        assert (read_card(feed.meeting.card, Store.home()).runners["race_no"] == 1).sum() == 8


@pytest.mark.slow
def test_an_abandoned_race_ends_and_is_reported(club):
    club.at(2, paused={2}).at(4, abandoned={2})
    recorded = api.record(DAY)
    assert recorded.abandoned == (2,)
    assert club.now < club.off(2)
    assert_recorded_to_the_off(club, [1])


def test_a_refunded_pool_leaves_its_race_open(club, feed):
    club.refunded = {(1, "QPL")}
    again(feed)
    assert (feed.obstacle(1), feed.shut_pools(1), feed.abandoned) == (None, {"quinella_place"}, [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"abandoned": {1, 2}}, "The meeting is abandoned"),
        ({"now": OFF + timedelta(hours=1)}, "Betting is over"),
        ({"now": OFF + timedelta(minutes=125), "opens": datetime.max}, "Betting is over"),
    ],
)
def test_recording_nothing_is_an_error(club, change, cause):
    vars(club).update(change)
    with refused("no_data", str(DAY), cause):
        api.record(DAY)


@pytest.mark.slow
def test_a_night_whose_connection_never_returns_ends_and_keeps_what_it_read(club):
    club.at(0, faults=[(502, {}, "")] * 9999)
    club.on_sleep = lambda club: club.faults and setattr(club, "now", club.now + timedelta(minutes=10))
    assert api.record(DAY).races == 2
    assert timedelta(hours=2) < club.now - club.off(2) < timedelta(hours=3)


def weights(feed):
    return feed.meeting.card.astype({"carried_weight": float}).set_index(["race_no", "number"])[
        "carried_weight"
    ]


def test_overweight_is_carried_until_the_jockey_is_replaced(club, feed):
    """No. 2's jockey claims 7 pounds. The Club lists only its latest announcements."""
    declared = weights(feed)
    club.overweight = {(1, 2): 1, (1, 5): 2}
    again(feed)
    club.overweight = {}
    again(feed)
    assert (weights(feed) - declared).loc[lambda extra: extra != 0].to_dict() == {
        ("1", "2"): 1,
        ("1", "5"): 2,
    }
    new_jockey = {"type": "99", "time": f"{DAY}T12:00:00.000+08:00", "raceNo": 1, "runnerNo": "5"}
    club.faults = [lambda meeting: meeting.update(changeHistories=[new_jockey])]
    again(feed)
    assert (weights(feed) - declared).sum() == 1


def test_a_reading_names_its_horses(feed):
    first = RUNNERS.query("race_no == 1").set_index("number")
    assert feed.read()[0].horses == {row.Index: Horse(row.horse_id, row.horse) for row in first.itertuples()}


def test_a_mistyped_store_is_refused_before_anything_is_asked_or_written(club, home, monkeypatch):
    monkeypatch.setenv("GAYAU_STORE", "hongkng")
    with refused("unknown_name", "hongkng"):
        api.record(DAY)
    assert (club.asked, (home / "stores").exists()) == ([], False)


def test_a_store_of_only_recordings_is_listed_and_goes_on(club, home, gayau, monkeypatch, tmp_path):
    club.now = club.off(2)
    boards = api.record(DAY).boards
    (typo := home / "stores/hongkng").mkdir(parents=True)
    (home / "recordings.sqlite").rename(typo / "recordings.sqlite")
    with Journal.of(Store(home)).database.writing():
        pass
    listed = json.loads(gayau("data", "stores", "--json").stdout)["stores"]
    assert [(store["name"], store["races"], store["recordings"], store["journal"]) for store in listed] == [
        ("default", 0, False, True),
        ("hongkng", 0, True, False),
    ]
    monkeypatch.setenv("GAYAU_STORE", "hongkng")
    club.now = club.off(2) - ROUND / 2
    assert api.record(DAY).boards > boards
    import_frames(tmp_path, RESULTS)
    assert len(board_times(2)) > boards
