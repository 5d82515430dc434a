"""An invented circuit with every optional part: two formats, an archive, a fetcher and a feed."""

import json
import os
from datetime import datetime

from gayau.data.circuits.circuit import Archive, Circuit, Fetched, Repository
from gayau.data.circuits.feed import Feed, LiveMeeting, LivePool, LiveRace, LiveRunner, State
from gayau.data.horses import Horse
from gayau.data.importing.readers.formats import Format, has_headers
from gayau.data.importing.sheets.sheet import Sheet

_COLUMNS = ["date", "venue", "race_no", "number", "horse", "win_odds", "position"]
_TABLET_HEADERS = {
    "date": "day",
    "venue": "ring",
    "race_no": "heat",
    "going": "underfoot",
    "number": "cloth",
    "horse": "steed",
    "win_odds": "price",
    "position": "came_home",
}
_CREDIT = "The results are the Oracle's."


def _read_scroll(name, content):
    return [(SCROLLS, Sheet.of_records(name, _COLUMNS, json.loads(content)["scroll"]))]


def _convert_tablets(sheets):
    return [sheet.with_only_columns(_TABLET_HEADERS) for sheet in sheets]


def _url(path):
    return f"{os.environ['ATLANTIS_URL']}/{path}"


SCROLLS = Format("scrolls", 5, _CREDIT, "atlantis", signature=b'"scroll"', read=_read_scroll)
TABLETS = Format(
    "tablets", 4, _CREDIT, "atlantis", has_headers({"steed", "came_home"}), convert=_convert_tablets
)


class OracleFetcher:
    publisher = "The Oracle"

    def __init__(self, client):
        self.client = client

    def card(self, day):
        url = _url(f"card/{day}")
        return _read_scroll(url, self.client.get(url))

    def results(self, first, last, retry, cache):
        url = _url(f"results/{first}/{last}")
        return Fetched({url: _read_scroll(url, self.client.get(url))})


class OracleFeed(Feed):
    def read_meeting(self, days, venue):
        reply = json.loads(self.client.get(_url("meeting")))
        off_time = self.local(datetime.fromisoformat(reply["off"]))
        runners = {number: LiveRunner(Horse(None, name)) for number, name in enumerate(reply["horses"], 1)}
        return LiveMeeting(days[0], "PSD", {1: LiveRace(1, off_time, State.SELLING)}, {1: runners})

    def read_odds(self, meeting, race_no):
        win = LivePool(selling=True, updated=self.now(), odds=json.loads(self.client.get(_url("odds"))))
        return LiveRace(race_no, meeting.races[race_no].off_time, State.SELLING, {"win": win})


CIRCUIT = Circuit(
    formats=(SCROLLS, TABLETS),
    archive=Archive(_CREDIT, (Repository("plato/scrolls", r"\.json$", (SCROLLS,)),)),
    fetcher=OracleFetcher,
    feed=OracleFeed,
)
