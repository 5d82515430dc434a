from collections import defaultdict
from datetime import date
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest

from gayau import api
from gayau.data.cards import read_card
from gayau.data.fetch import hkjc
from gayau.data.store import Store
from gayau.support import web
from gayau.support.errors import GayauError
from tests.data import invented

RUNNERS = invented.meetings(days=3)
RUNNERS.loc[RUNNERS["date"] == "2021-09-19", "venue"] = "HV"
DAYS = RUNNERS["date"].unique()
SECOND = ("2021-09-19", "HV", 2)


@pytest.fixture
def site(monkeypatch):
    """A local stand-in for the Club's site, and a clock that only sleeping moves."""
    site = SimpleNamespace(asked=[], times=[], faults=defaultdict(list), now=0.0)
    races = RUNNERS.groupby(["date", "venue", "race_no"])
    site.pages = {key: invented.result_page(race, listed=DAYS) for key, race in races}

    def sleep(seconds):
        site.now += seconds

    def answer(request):
        query = {name: value for name, [value] in parse_qs(urlsplit(request.path).query).items()}
        key = (query["racedate"].replace("/", "-"), query["Racecourse"], int(query["RaceNo"]))
        site.asked.append(key)
        site.times.append(site.now)
        site.agent, site.path = request.headers["User-Agent"], request.path
        return site.faults[key].pop(0) if site.faults[key] else site.pages.get(key, invented.NO_INFORMATION)

    monkeypatch.setattr(web, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: site.now, time=lambda: 0))
    with invented.serving(answer) as url:
        monkeypatch.setenv("GAYAU_HKJC_URL", url)
        yield site


def test_a_period_is_fetched_at_one_request_a_second_and_only_on_meeting_days(site):
    info = api.fetch("2021-09-11", "2021-09-26").check.info
    assert (info.sound, info.venues, info.dividends) == (6, {"ST": 4, "HV": 2}, 30)
    assert {day for day, _, _ in site.asked} == {"2021-09-11", *DAYS}
    assert site.times == list(range(len(site.times)))
    assert site.agent.startswith("gayau/")


def test_by_default_it_goes_on_from_the_last_stored_day(site, tmp_path, monkeypatch):
    with pytest.raises(GayauError, match="Give --from"):
        api.fetch()
    invented.bring(tmp_path, RUNNERS[RUNNERS["date"] <= DAYS[1]])
    monkeypatch.setattr(hkjc, "today", lambda: date(2021, 9, 27))
    assert api.fetch().added["races"] == 2
    assert (site.asked[0][0], site.asked[-1][0]) == (DAYS[1], "2021-09-27")


def test_a_period_without_meetings_changes_nothing(site, tmp_path):
    invented.bring(tmp_path, RUNNERS)
    assert not api.fetch("2021-10-01", "2021-10-02").changed


def test_it_backs_off_and_honours_retry_after(site):
    cut_short = (200, {"Content-Length": 999}, "<html>")
    site.faults[SECOND] = [(503, {}, ""), cut_short, (429, {"Retry-After": 40}, "")]
    assert api.fetch(DAYS[1], DAYS[1]).added["races"] == 2
    assert site.times == [0, 1, 2, 3, 5, 45]


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([(500, {}, "")] * 5, "500 Internal Server Error"),
        ([(403, {}, "")], "403 Forbidden"),
        ([(429, {"Retry-After": "Thu, 01 Jan 1970 02:00:00 GMT"}, "")], "a wait of 120 minutes"),
        (["<html><body>Our site has a new look</body></html>"], "is not one of the HKJC's result pages"),
        ([invented.result_page(RUNNERS[24:32]).replace("Win Odds", "Tote")], "the table of runners"),
        ([invented.result_page(RUNNERS[24:32]).replace("<td>8</td>", "<td>?</td>")], "is not a placing"),
        ([invented.result_page(RUNNERS[24:32]).rpartition("0.00</td></tr><tr>")[0]], "cut short"),
        ([(200, {"Content-Length": 2**40}, "")], "more than the limit"),
    ],
    ids=range(8),
)
def test_a_failure_is_loud(site, home, faults, cause):
    site.faults[SECOND] = list(faults)
    with pytest.raises(GayauError, match=cause):
        api.fetch(DAYS[1], DAYS[1])
    assert Store(home).manifest() is None


def test_after_a_failure_earlier_meetings_are_kept_and_no_page_is_asked_for_twice(site, home):
    site.faults[SECOND] = [(403, {}, "")]
    with pytest.raises(GayauError, match="2 races before that day are stored"):
        api.fetch(DAYS[0], DAYS[2])
    assert api.info().races == 2
    site.asked.clear()
    assert api.fetch(DAYS[0], DAYS[2]).check.info.races == 6
    assert site.asked == [SECOND, (DAYS[2], "ST", 1), (DAYS[2], "ST", 2)]
    assert not list(home.rglob("*.html"))


def test_another_days_page_and_an_overseas_race_are_not_taken_for_a_meeting(site):
    site.pages["2021-09-11", "ST", 1] = site.pages[DAYS[2], "ST", 1]
    site.pages["2021-09-11", "HV", 1] = site.pages[DAYS[0], "ST", 1].replace(
        "12/09/2021 Sha Tin", "11/09/2021 S1"
    )
    info = api.fetch("2021-09-11", DAYS[0]).check.info
    assert (info.races, str(info.first), str(info.last)) == (2, DAYS[0], DAYS[0])


@pytest.mark.parametrize("abandoned", [True, False])
def test_a_listed_race_that_was_abandoned_or_shows_another_is_reported(site, abandoned):
    heading = site.pages[SECOND].partition('<div class="performance">')[0]
    site.pages[SECOND] = f"{heading}Abandoned</div></html>" if abandoned else site.pages[DAYS[0], "ST", 2]
    imported = api.fetch(DAYS[1], DAYS[1])
    assert imported.added["races"] == 1
    assert imported.remarks == ["The site lists, but shows no result for: 2021-09-19 race 2."]


def test_a_card_is_fetched_by_its_date(site, home):
    site.pages = {
        key: invented.card_page(race) for key, race in RUNNERS[:16].groupby(["date", "venue", "race_no"])
    }
    assert len(read_card(DAYS[0], Store(home)).runners) == 16
    assert "/racecard?" in site.path
    with pytest.raises(GayauError, match="no race card for 2021-09-13"):
        read_card(date(2021, 9, 13), Store(home))


def test_the_saved_pages_fetched_give_what_they_give_imported(site, real_data):
    saved = real_data / "hkjc/pages/results-english.zip"
    with ZipFile(saved) as archive:
        for name in archive.namelist():
            year, month, day, venue, _, race_no = name.removesuffix(".html").split("_")
            site.pages[f"{year}-{month}-{day}", venue, int(race_no)] = archive.read(name)
    assert api.fetch("2009-01-01", "2009-01-14").added["races"] == 47
    assert not api.import_data(saved).changed
