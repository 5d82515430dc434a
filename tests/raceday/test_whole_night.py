"""From the morning's import to the next day's journal, against local servers, with a night's mishaps."""

from datetime import date, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

from gayau import api
from gayau.data import updating
from gayau.support.web import client as web
from tests.data import invented
from tests.data import invented_sets as sets
from tests.data.circuits.hong_kong import invented_pages as pages
from tests.data.circuits.hong_kong.live.stand_in import Club, standing_in

RUNNERS = sets.timed(invented.meetings(days=4, races=4, field=9))
RUNNERS["horse"] = "KITE " + RUNNERS["horse_id"].str[-2:]
DAY = RUNNERS["date"].max()
PAST, TONIGHT = RUNNERS[RUNNERS["date"] < DAY], RUNNERS[RUNNERS["date"] == DAY]
FIRST_OFF = datetime.fromisoformat(f"{DAY} 19:00")
RUN = {"model": "market", "strategy": "top-pick", "pools": "win,quinella_place", "at": "2m"}


def priced(race_no, odds):
    """The race with these final odds, in finishing order."""
    return TONIGHT[TONIGHT["race_no"] == race_no].assign(win_odds=odds)


# The favourite wins race 1. In race 2 it is scratched, and the second favourite wins. It loses race 3.
REST = [9.0, 12.0, 15.0, 20.0, 30.0, 40.0]
CARD = pd.concat(
    [
        priced(1, [2.5, 3.5, 6.0, *REST]),
        priced(2, [3.5, 6.0, *REST, 2.5]),
        priced(3, [6.0, 3.5, 2.5, *REST]),
        priced(4, [2.5, 3.5, 6.0, *REST]),
    ]
)


def number(race_no, position):
    return CARD.query("race_no == @race_no and position == @position")["number"].item()


RESULTS = CARD[CARD["race_no"] < 4].drop(CARD.query("race_no == 2 and position == 9").index)
RESULTS.loc[RESULTS["race_no"] == 2, "win_odds"] = [2.3, 4.0, 6.0, 8.0, 10.0, 13.0, 20.0, 27.0]


def result_page(race_no):
    if race_no == 4:
        return pages.cancelled(CARD.query("race_no == 4"))
    race = RESULTS.query("race_no == @race_no")
    a, b, c = race["number"][:3]
    paid = [["QUINELLA PLACE", f"{a},{b}", "30.00"], [f"{a},{c}", "40.00"], [f"{b},{c}", "50.00"]]
    rows = [["QUINELLA PLACE", "-", "REFUND"]] if race_no == 1 else paid
    return invented.result_page(race, races=4, other_pools=rows).replace("250.00", "55.00")


@pytest.fixture
def archive(monkeypatch):
    """The files of the one repository that answers, and the Club's result pages."""
    files = {}

    def answer(request):
        address = urlsplit(request.path)
        query = {name: value for name, [value] in parse_qs(address.query).items()}
        if "tianxi" in address.path:
            return sets.zipped(files)
        if address.path.endswith("localresults") and query["racedate"] == DAY.replace("-", "/"):
            return result_page(int(query.get("RaceNo", 1)))
        return (404, {}, "") if address.path.endswith(".zip") else invented.NO_INFORMATION

    monkeypatch.setattr(web, "INTERVAL", 0)
    monkeypatch.setattr(updating, "today", lambda _: date.fromisoformat(DAY) + timedelta(days=1))
    with invented.serving(answer) as url:
        monkeypatch.setenv("GAYAU_GITHUB_URL", url)
        monkeypatch.setenv("GAYAU_HKJC_URL", url)
        yield files


@pytest.mark.slow
def test_a_night_of_mishaps_ends_with_the_right_money(archive, monkeypatch):
    placeholder = PAST[PAST["date"] == PAST["date"].max()].query("race_no == 1").assign(date=DAY)
    archive |= sets.chinese_meetings(pd.concat([PAST, placeholder])) | sets.records(PAST)
    assert api.import_data("hong-kong").check.info.last < FIRST_OFF.date()

    runners = CARD.assign(
        early=CARD["win_odds"], distance=1200, going="GOOD", surface="TURF", race_class="Class 4"
    )
    club = Club(
        runners, FIRST_OFF - timedelta(minutes=14), FIRST_OFF, opens=FIRST_OFF - timedelta(minutes=11)
    )
    club.at(-8, paused={1}).at(-6, paused=set())
    club.at(-5, faults=[(503, {}, ""), "garbage", lambda meeting: meeting.update(races=[])])
    club.at(-1, overruns={1: 3.5}, refunded={(1, "QPL")}).at(5, overweight={(2, number(2, 1)): 2})
    club.at(9, scratched={(2, number(2, 9))}).at(19, delays={3: 6}).at(29, abandoned={4})
    with standing_in(club, monkeypatch, interval=30):
        screens = list(api.predict_live(DAY, journal=True, **RUN))
    assert not [screen for screen in screens if isinstance(screen, api.GayauError)]
    notes = {note for screen in screens for note in screen.races["note"]}
    assert {"Betting has not opened, so no bets.", "Selling is paused, so no bets."} <= notes
    boards = api.tables().odds.query("race_no == 1")
    assert boards["read_at"].max() > FIRST_OFF + timedelta(minutes=2.5)

    api.journal_add(DAY, 3, "win", number(3, 1), 50)
    assert api.journal().summary.totals.bets == 0
    card = CARD.drop(columns=["position", "lengths_behind", "finish_time"])
    api.predict(card, journal=True, **RUN | {"at": None, "stake": 500})

    api.fetch(DAY, DAY)
    archive |= sets.chinese_meetings(RESULTS)
    api.import_data("hong-kong")
    journal = api.journal()
    assert journal.bets[["race_no", "pool", "stake", "outcome", "payout"]].to_numpy().tolist() == [
        [1, "win", 100, "won", 250],
        [1, "quinella_place", 100, "refunded", 100],
        [2, "win", 100, "refunded", 100],
        [2, "quinella_place", 100, "refunded", 100],
        [2, "win", 100, "won", 230],
        [2, "quinella_place", 100, "won", 300],
        [3, "win", 100, "lost", 0],
        [3, "quinella_place", 100, "won", 500],
        [3, "win", 50, "won", 300],
        [4, "win", 100, "refunded", 100],
        [4, "quinella_place", 100, "refunded", 100],
    ]
    assert (journal.summary.totals.profit, journal.summary.totals.hindsight_bets) == (1030, 0)
    assert not journal.warnings
