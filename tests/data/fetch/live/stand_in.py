"""A local stand-in for the Club's odds service. Replies have the real shape and invented content."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import combinations
from types import SimpleNamespace

import pandas as pd

from gayau.data.fetch.live import club, feed
from gayau.support.web import client as web
from tests.data.invented import serving

SITES_QUERIES = {"racing": "11d4151442a09dcf", "raceMeetings": "a35a02241b5ffd64"}
"""How the SHA-256 of each query starts, as the Club's site sends it."""
SIZES = {"WIN": 30, "PLA": 28, "QIN": 37, "QPL": 36, "FCT": 4, "TRI": 3, "TCE": 4, "FF": 6, "QTT": 6}


@dataclass
class Club:
    """One meeting, whose races go off every ten minutes. Its clock moves only when the feed sleeps."""

    runners: pd.DataFrame
    """With results, and `early` odds from which the board moves towards `win_odds`."""
    now: datetime
    first_off: datetime
    scratched: set = field(default_factory=set)
    faults: list = field(default_factory=list)
    """Replies to give in place of the next ones."""
    asked: list = field(default_factory=list)
    frozen_at: datetime | None = None
    shut: set = field(default_factory=set)
    opens: datetime = datetime.min
    shown_day: str | None = None
    on_sleep: object = None

    def off(self, race_no):
        return self.first_off + timedelta(minutes=10 * (race_no - 1))

    def closes(self, race_no):
        return self.off(race_no) + timedelta(seconds=70)

    def sleep(self, seconds):
        self.now += timedelta(seconds=seconds)
        if self.on_sleep:
            self.on_sleep(self)

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        operation, variables = body["operationName"], body["variables"]
        self.asked.append((self.now, operation, variables.get("raceNo")))
        if self.faults:
            return self.faults.pop(0)
        known = sha256(body["query"].encode()).hexdigest().startswith(SITES_QUERIES[operation])
        if request.path != "/graphql/base/" or not known:
            return json.dumps(
                {"errors": [{"message": "Internal server error - WHITELIST_ERROR"}], "data": None}
            )
        if operation == "racing":
            meeting = {"pmPools": [self._odds(variables["raceNo"], kind) for kind in variables["oddsTypes"]]}
        else:
            meeting = self._meeting()
        return json.dumps({"data": {"raceMeetings": [meeting]}})

    @property
    def _day(self):
        return self.shown_day or f"{self.first_off:%Y-%m-%d}"

    def _meeting(self):
        races = self.runners.groupby("race_no")
        double = self._pool(1, "DBL") | {"leg": {"number": 1, "races": [1, 2]}, "investment": "5"}
        return {
            "id": f"MTG_{self._day.replace('-', '')}_0001",
            "status": "STARTED",
            "venueCode": self.runners["venue"].iloc[0],
            "date": self._day,
            "races": [self._race(race_no, field) for race_no, field in races],
            "poolInvs": [double] + [self._size(race_no, kind) for race_no, _ in races for kind in SIZES],
            "pmPools": [],
        }

    def _race(self, race_no, field):
        race, run = field.iloc[0], self.now > self.off(race_no) + timedelta(minutes=3)
        reserve = {"no": "", "standbyNo": "1", "status": "Standby", "jockey": {"name_en": "   ---"}}
        runners = [self._runner(race_no, runner, run) for runner in field.to_dict("records")]
        return {
            "no": int(race_no),
            "status": "RESULT" if run else "DECLARED",
            "postTime": f"{self.off(race_no):%Y-%m-%dT%H:%M:%S}+08:00",
            "distance": int(race["distance"]),
            "go_en": race["going"],
            "raceTrack": {"description_en": race["surface"].replace("AWT", "ALL WEATHER TRACK")},
            "raceCourse": {"displayCode": race["rail"] if pd.notna(race.get("rail")) else "AWT"},
            "raceClass_en": race["race_class"],
            "runners": [*runners, runners[0] | reserve],
        }

    def _runner(self, race_no, runner, run):
        def text(name, form=".0f"):
            return format(runner[name], form) if pd.notna(runner.get(name)) else ""

        out, claim = (race_no, runner["number"]) in self.scratched, 7 * (runner["number"] == 2)
        return {
            "no": str(runner["number"]),
            "standbyNo": "",
            "status": "Scratched" if out else "Ran" if run else "Declared",
            "name_en": runner["horse"],
            "horse": {"id": runner["horse_id"], "code": runner["horse_id"][-4:]},
            "barrierDrawNumber": "" if out else text("draw"),
            "handicapWeight": f"{runner['carried_weight'] + claim:.0f}",
            "allowance": f"{claim or '':<2}",
            "currentWeight": "" if out else text("body_weight"),
            "currentRating": text("rating", "03.0f"),
            "gearInfo": text("gear", "").strip("-"),
            "finalPosition": int(text("position") or 0) * (run and not out),
            "winOdds": text("win_odds", "g") * (run and not out),
            "jockey": {"code": "AA", "name_en": runner["jockey"]},
            "trainer": {"code": "BB", "name_en": runner["trainer"]},
        }

    def _pool(self, race_no, kind):
        selling = self.opens <= self.now < self.closes(race_no) and kind not in self.shut
        updated = min(self.frozen_at or self.now - timedelta(seconds=2.4), self.closes(race_no))
        return {
            "id": f"MTG_{self._day.replace('-', '')}_0001{kind}{race_no}",
            "status": "START_SELL" if selling else "DEFINED" if self.now < self.opens else "PAYOUT",
            "sellStatus": "START_SELL" if selling else "STOP_SELL",
            "oddsType": kind,
            "lastUpdateTime": f"{updated.isoformat(timespec='milliseconds')}+08:00"
            * (self.now >= self.opens and kind != "QTT"),
            "leg": {"number": int(race_no), "races": [int(race_no)]},
        }

    def _size(self, race_no, kind):
        return self._pool(race_no, kind) | {"investment": f"{SIZES[kind] * 1e6 * self._filled(race_no):.0f}"}

    def _filled(self, race_no):
        to_go = self.closes(race_no) - (self.frozen_at or self.now)
        return 1 / (1 + max(to_go.total_seconds(), 0) / 300)

    def _odds(self, race_no, kind):
        field, part = (
            self.runners[self.runners["race_no"] == race_no].set_index("number"),
            self._filled(race_no),
        )
        out = [number for race, number in self.scratched if race == race_no]
        money = (field["early"] ** (part / 2 - 1) * field["win_odds"] ** (-part / 2)).drop(out)
        share = (money / money.sum()).to_dict()
        if kind in ("WIN", "PLA"):
            backed = {(number,): share.get(number, 0) for number in field.index}
        else:
            backed = {(a, b): share.get(a, 0) * share.get(b, 0) for a, b in combinations(field.index, 2)}
        paid_out = 0.825 * sum(backed.values()) / (3 if kind in ("PLA", "QPL") else 1)
        nodes = [
            {
                "combString": ",".join(f"{number:02}" for number in numbers),
                "oddsValue": _displayed(paid_out / money) if money else "SCR",
                "hotFavourite": False,
                "oddsDropValue": 0,
                "bankerOdds": [],
            }
            for numbers, money in backed.items()
        ]
        return self._pool(race_no, kind) | {"oddsNodes": nodes * (self.now >= self.opens)}


def _displayed(odds):
    return f"{max(int(odds * 10) / 10, 1):.1f}" if odds < 10 else str(min(int(odds), 999))


@contextmanager
def standing_in(stand_in, monkeypatch, interval=feed.INTERVAL):
    """Serve the meeting, and put the feed on its clock."""
    clock = SimpleNamespace(sleep=stand_in.sleep, monotonic=lambda: stand_in.now.timestamp())
    monkeypatch.setattr(club, "now", lambda: stand_in.now)
    monkeypatch.setattr(feed, "time", clock)
    monkeypatch.setattr(feed, "INTERVAL", interval)
    monkeypatch.setattr(web, "INTERVAL", 0)
    with serving(stand_in.answer) as url:
        monkeypatch.setenv("GAYAU_ODDS_URL", url)
        yield stand_in
