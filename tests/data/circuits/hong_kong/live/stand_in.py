"""A local stand-in for the Club's odds service. Replies have the real shape and invented content.

The statuses of stopped, refunded and abandoned pools and races are as other clients report them.
The rest are as in saved replies.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import combinations
from types import SimpleNamespace

import pandas as pd

from gayau.data.circuits import following
from gayau.data.circuits.feed import Feed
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
    """Races and numbers."""
    faults: list = field(default_factory=list)
    """Replies to give in place of the next ones, or functions that alter the meeting in them."""
    broken: dict = field(default_factory=dict)
    """By race, the reply to every request for its odds. None stands for the meeting."""
    asked: list = field(default_factory=list)
    frozen_at: datetime | None = None
    shut: set = field(default_factory=set)
    """Pools that are not selling in any race, such as "QPL"."""
    opens: datetime = datetime.min
    shown_day: str | None = None
    on_sleep: object = None
    paused: set = field(default_factory=set)
    """Races whose pools have stopped selling for now."""
    delays: dict = field(default_factory=dict)
    """By race, the minutes by which its post time has been put back."""
    overruns: dict = field(default_factory=dict)
    """By race, the minutes for which betting goes on after post time, if not 70 seconds."""
    overweight: dict = field(default_factory=dict)
    """By race and number, the pounds that are carried above the runner's `carried_weight`."""
    refunded: set = field(default_factory=set)
    """Races and pools, such as (1, "QPL")."""
    abandoned: set = field(default_factory=set)
    events: list = field(default_factory=list)

    def at(self, minutes, **changes):
        """Set these fields so many minutes after the first post time, as in `at(-3, paused={1})`."""
        self.events.append((self.first_off + timedelta(minutes=minutes), changes))
        self.events.sort(key=lambda event: event[0])
        return self

    def off(self, race_no):
        return self.first_off + timedelta(minutes=10 * (int(race_no) - 1) + self.delays.get(race_no, 0))

    def closes(self, race_no):
        return self.off(race_no) + timedelta(minutes=self.overruns.get(race_no, 70 / 60))

    def sleep(self, seconds):
        self.now += timedelta(seconds=seconds)
        while self.events and self.events[0][0] <= self.now:
            vars(self).update(self.events.pop(0)[1])
        if self.on_sleep:
            self.on_sleep(self)

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        operation, variables = body["operationName"], body["variables"]
        self.asked.append((self.now, operation, variables.get("raceNo")))
        fault = self.faults.pop(0) if self.faults else self.broken.get(variables.get("raceNo"))
        if fault is not None and not callable(fault):
            return fault
        known = sha256(body["query"].encode()).hexdigest().startswith(SITES_QUERIES[operation])
        if request.path != "/graphql/base/" or not known:
            return json.dumps(
                {"errors": [{"message": "Internal server error - WHITELIST_ERROR"}], "data": None}
            )
        if operation == "racing":
            meeting = {"pmPools": [self._odds(variables["raceNo"], kind) for kind in variables["oddsTypes"]]}
        else:
            meeting = self._meeting()
        if fault:
            fault(meeting)
        return json.dumps({"data": {"raceMeetings": [meeting]}})

    @property
    def _day(self):
        return self.shown_day or f"{self.first_off:%Y-%m-%d}"

    def _meeting(self):
        races = self.runners.groupby("race_no")
        double = self._pool(1, "DBL") | {"leg": {"number": 1, "races": [1, 2]}, "investment": "40000"}
        return {
            "id": f"MTG_{self._day.replace('-', '')}_0001",
            "status": "STARTED" if self.now >= self.opens else "DECLARED",
            "totalNumberOfRace": len(races),
            "venueCode": self.runners["venue"].iloc[0],
            "date": self._day,
            "races": [self._race(race_no, field) for race_no, field in races],
            "poolInvs": [double] + [self._size(race_no, kind) for race_no, _ in races for kind in SIZES],
            "changeHistories": [self._change("92", *runner) for runner in sorted(self.scratched)]
            + [self._change("98", *runner, pounds) for runner, pounds in self.overweight.items()],
            "pmPools": [],
        }

    def _change(self, kind, race_no, number, pounds=None):
        runner = self.runners.set_index(["race_no", "number"]).loc[race_no, number]
        return {
            "type": kind,
            "time": f"{self.first_off:%Y-%m-%d}T10:03:48.160+08:00",
            "raceNo": int(race_no),
            "runnerNo": str(number),
            "horseName_en": runner["horse"],
            "jockeyName_en": None,
            "handicapWeight": pounds and f"{runner['carried_weight'] + pounds:.0f}",
        }

    def _race_status(self, race_no):
        if race_no in self.abandoned:
            return "ABANDONED"
        if self.now > self.closes(race_no) + timedelta(seconds=110):
            return "RESULT"
        return "CLOSED" if self.now >= self.closes(race_no) else "DECLARED"

    def _pool_status(self, race_no, kind):
        closed = self.now >= self.closes(race_no)
        if race_no in self.abandoned or (race_no, kind) in self.refunded:
            return "REFUND_AFTER_CLOSE" if closed else "REFUND_BEFORE_CLOSE"
        if self.now < self.opens:
            return "INITIAL" if self.opens - self.now > timedelta(hours=1) else "DEFINED"
        if self._race_status(race_no) == "RESULT":
            return "PAYOUT"
        return "STOP_SELL" if closed or kind in self.shut or race_no in self.paused else "START_SELL"

    def _race(self, race_no, field):
        race, run = field.iloc[0], self._race_status(race_no) == "RESULT"
        reserve = {"no": "", "standbyNo": "1", "status": "Standby", "jockey": {"name_en": "   ---"}}
        runners = [self._runner(race_no, runner, run) for runner in field.to_dict("records")]
        return {
            "no": int(race_no),
            "status": self._race_status(race_no),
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

        out, claim = (race_no, runner["number"]) in self.scratched, 7 if runner["number"] == 2 else 0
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
            "finalPosition": int(text("position") or 0) if run and not out else 0,
            "winOdds": text("win_odds", "g") if run and not out else "",
            "jockey": {"code": "AA", "name_en": runner["jockey"]},
            "trainer": {"code": "BB", "name_en": runner["trainer"]},
        }

    def _pool(self, race_no, kind):
        status = self._pool_status(race_no, kind)
        updated = min(self.frozen_at or self.now - timedelta(seconds=2.4), self.closes(race_no))
        stamp = f"{updated.isoformat(timespec='milliseconds')}+08:00"
        return {
            "id": f"MTG_{self._day.replace('-', '')}_0001{kind}{race_no}",
            "status": status,
            "sellStatus": "START_SELL" if status == "START_SELL" else "STOP_SELL",
            "oddsType": kind,
            "lastUpdateTime": {"INITIAL": None, "DEFINED": ""}.get(status, "" if kind == "QTT" else stamp),
            "leg": {"number": -1 if status == "INITIAL" else int(race_no), "races": [int(race_no)]},
        }

    def _size(self, race_no, kind):
        size = f"{SIZES[kind] * 1e6 * self._filled(race_no):.0f}" if self.now >= self.opens else None
        return self._pool(race_no, kind) | {"investment": size}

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
        return self._pool(race_no, kind) | {"oddsNodes": nodes if self.now >= self.opens else []}


def _displayed(odds):
    return f"{max(int(odds * 10) / 10, 1):.1f}" if odds < 10 else str(min(int(odds), 999))


@contextmanager
def standing_in(stand_in, monkeypatch, interval=following.INTERVAL):
    """Serve the meeting, and put the feed on its clock."""
    clock = SimpleNamespace(sleep=stand_in.sleep, monotonic=lambda: stand_in.now.timestamp())
    monkeypatch.setattr(Feed, "now", lambda _: stand_in.now)
    monkeypatch.setattr(following, "time", clock)
    monkeypatch.setattr(following, "INTERVAL", interval)
    monkeypatch.setattr(web, "INTERVAL", 0)
    with serving(stand_in.answer) as url:
        monkeypatch.setenv("GAYAU_ODDS_URL", url)
        yield stand_in
