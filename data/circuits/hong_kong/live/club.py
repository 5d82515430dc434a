"""Asking the Club for a meeting's card and a race's odds, and believing only what fits the question."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, timezone
from enum import Enum, auto
from functools import cached_property
from importlib.resources import files
from itertools import product
from typing import Any

import msgspec
import pandas as pd

from gayau.data.circuits.hong_kong.club import VENUES
from gayau.data.circuits.hong_kong.live import replies
from gayau.data.horses import Horse
from gayau.data.importing.cells import bets, names, numbers
from gayau.data.importing.cells.text import BadCell
from gayau.data.tables import WITHDRAWN
from gayau.support.errors import GayauError
from gayau.support.web.client import Client

_HOST, _PATH = "https://info.cld.hkjc.com", "/graphql/base"
_HONG_KONG = timezone(timedelta(hours=8))
_WITH_ODDS = ["WIN", "PLA", "QIN", "QPL"]
_SINGLE_RACE = {*_WITH_ODDS, "FCT", "TRI", "TCE", "FF", "QTT"}
_SELLING, _OFFICIAL, _SCRATCHED = "START_SELL", "RESULT", "SCR"
_UNOPENED, _CLOSED = {"INITIAL", "DEFINED"}, {"CLOSED", "RESULT", "PAYOUT"}
_CALLED_OFF = re.compile("ABANDON|VOID|CANCEL|REFUND")
"""No saved reply has these. Other clients report ABANDONED, VOIDED and REFUND_BEFORE_CLOSE, among others."""
_NEW_HORSE, _NEW_WEIGHT, _NEW_JOCKEY = 96, 98, 99


class NoMeeting(GayauError):
    """The Club answered, but not about the day that was asked for."""


class State(Enum):
    """What one reply says of the betting on a race."""

    UNOPENED = auto()
    SELLING = auto()
    STOPPED = auto()
    """Selling has stopped, and may start again."""
    CLOSED = auto()
    ABANDONED = auto()


@dataclass(frozen=True)
class LivePool:
    selling: bool
    updated: datetime | None
    size: float | None
    odds: dict[str, float]


@dataclass(frozen=True)
class LiveRace:
    race_no: int
    off_time: datetime
    """The announced post time."""
    state: State
    pools: dict[str, LivePool]
    scratched: frozenset[int]

    @property
    def updated(self) -> datetime | None:
        """When the Win pool last changed."""
        return self.pools["win"].updated if "win" in self.pools else None


@dataclass(frozen=True, eq=False)
class LiveMeeting:
    day: date
    venue: str
    race_count: int
    """How many races the Club says that there are, whether or not it listed them."""
    races: dict[int, LiveRace]
    """With their pools' sizes, and without odds."""
    entries: dict[int, replies.Race]
    """Each race's conditions and runners, as the Club sent them."""
    changes: frozenset[replies.Change]

    @property
    def complete(self) -> bool:
        """Whether every race is listed, with runners."""
        return len(self.entries) >= max(self.race_count, *self.races)

    @cached_property
    def card(self) -> pd.DataFrame:
        """One row a runner, as text in gayau's columns."""
        # An announced weight lapses when the horse or its jockey is replaced.
        weights = {
            (change.race_no, change.runner_no): change.handicap_weight if change.type == _NEW_WEIGHT else None
            for change in sorted(self.changes, key=lambda change: (change.time, change.type == _NEW_WEIGHT))
            if change.type in (_NEW_HORSE, _NEW_WEIGHT, _NEW_JOCKEY)
        }
        meeting = {"date": str(self.day), "venue": self.venue}
        rows = [
            meeting | _card_row(race, runner, weights.get((race_no, number)))
            for race_no, race in self.entries.items()
            for number, runner in _declared(race).items()
        ]
        return pd.DataFrame(rows, dtype="str")

    @property
    def results(self) -> dict[tuple[int, int], tuple[float | None, float | None]]:
        """The position and final odds of each runner in the races that are over, by race and number."""
        return {
            (race_no, number): (runner.final_position or None, _figure(runner.win_odds, numbers.ODDS))
            for race_no, race in self.entries.items()
            if race.status == _OFFICIAL and self.races[race_no].state is State.CLOSED
            for number, runner in _declared(race).items()
        }

    def horses(self, race_no: int) -> dict[int, Horse]:
        """The horse that carries each number in a race."""
        runners = _declared(self.entries[race_no]) if race_no in self.entries else {}
        return {number: _horse(runner) for number, runner in runners.items()}

    def updated_by(self, reply: "LiveMeeting") -> "LiveMeeting":
        """A later reply, with any race, field of runners or announcement that it lacks kept from this one."""
        # A race whose post time is now another's had been given a wrong number.
        taken = {race.off_time for race in reply.races.values()}
        races = {no: race for no, race in self.races.items() if race.off_time not in taken} | reply.races
        entries = self.entries | reply.entries
        return replace(
            reply,
            races=dict(sorted(races.items())),
            entries={no: entries[no] for no in sorted(races) if no in entries},
            changes=self.changes | reply.changes,
        )


def now() -> datetime:
    """The time in Hong Kong, without a zone, as the tables keep it."""
    return _local(datetime.now(_HONG_KONG))


def read_meeting(client: Client, days: Sequence[date], venues: Sequence[str] = VENUES) -> LiveMeeting:
    """The first meeting on one of the days. The Club answers a date that has none with its current one."""
    for day, venue in product(days, venues):
        for meeting in _ask(client, "raceMeetings", date=day.isoformat(), venueCode=venue):
            races = [race for race in meeting.races if 0 <= (race.post_time.date() - day).days <= 1]
            if meeting.day == day and meeting.venue_code in venues and races:
                return _meeting(day, str(meeting.venue_code), meeting, races)
    asked = " or ".join(map(str, days))
    raise NoMeeting(f"The Club's reply has no meeting on {asked}. It lists one about two days ahead.")


def read_odds(client: Client, meeting: LiveMeeting, race_no: int) -> LiveRace:
    day = meeting.day
    asked = {"date": day.isoformat(), "venueCode": meeting.venue, "raceNo": race_no, "oddsTypes": _WITH_ODDS}
    pools = [pool for reply in _ask(client, "racing", **asked) for pool in reply.pm_pools]
    race = _race(day, race_no, meeting.races[race_no].off_time, pools)
    if "win" not in race.pools:
        raise NoMeeting(f"The Club's reply has no Win pool for race {race_no} of {day}.")
    return race


def _ask(client: Client, operation: str, **variables: Any) -> list[replies.Meeting]:
    url = f"{os.environ.get('GAYAU_ODDS_URL', _HOST).rstrip('/').removesuffix(_PATH)}{_PATH}/"
    query = files(__package__).joinpath(f"{operation}.graphql").read_text().rstrip()
    content = client.post(url, {"operationName": operation, "variables": variables, "query": query})
    try:
        answer = replies.convert(msgspec.json.decode(content), replies.Answer) or replies.Answer()
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GayauError(f"The reply from {url} cannot be read: {error}.") from error
    # GraphQL reports a fault in one field as an error beside the rest of the data.
    if answer.data is None or (answer.errors and not answer.data.race_meetings):
        said = answer.errors[0].message[:80] if answer.errors else "no data"
        raise GayauError(
            f"The Club refused the query ({said!r}).\nIf this lasts, its site has changed: use --odds-file."
        )
    return answer.data.race_meetings or []


def _meeting(day: date, venue: str, meeting: replies.Meeting, races: list[replies.Race]) -> LiveMeeting:
    races = sorted(races, key=lambda race: race.no)
    listed = {
        race.no: _race(day, race.no, _local(race.post_time), meeting.pool_invs, race.status, meeting.status)
        for race in races
    }
    entries = {race.no: race for race in races if _declared(race)}
    changes = frozenset(meeting.change_histories)
    return LiveMeeting(day, venue, meeting.total_number_of_race, listed, entries, changes)


def _declared(race: replies.Race) -> dict[int, replies.Runner]:
    """The race's runners by number. Reserves have none."""
    return {int(no): runner for runner in race.runners if (no := _figure(runner.no, numbers.HORSE_NO))}


def _race(
    day: date,
    race_no: int,
    off_time: datetime,
    pools: list[replies.Pool],
    status: str | None = None,
    meeting_status: str | None = None,
) -> LiveRace:
    own = {
        str(bets.pool(pool.odds_type)): pool
        for pool in pools
        if pool.odds_type in _SINGLE_RACE
        and (pool.leg.races == [race_no] if pool.leg else pool.id.endswith(f"{pool.odds_type}{race_no}"))
        and re.findall(r"\d{8}", pool.id)[:1] in ([], [f"{day:%Y%m%d}"])
    }
    win = own.get("win", replies.Pool("WIN"))
    out = [price.comb_string for price in win.odds_nodes or [] if price.odds_value == _SCRATCHED]
    return LiveRace(
        race_no,
        off_time,
        _state(win, off_time, status, meeting_status),
        {name: _pool(name, pool) for name, pool in own.items()},
        frozenset(int(number) for number in out if number.isdecimal()),
    )


def _state(win: replies.Pool, off_time: datetime, status: str | None, meeting_status: str | None) -> State:
    """STOP_SELL alone says little: a pool has it before it opens, in a pause, and after the off."""
    if win.sell_status == _SELLING:
        return State.SELLING
    if _CALLED_OFF.search(f"{status} {win.status}"):
        return State.ABANDONED
    if {status, win.status} & _CLOSED and now() >= off_time:
        return State.CLOSED
    if _CALLED_OFF.search(meeting_status or ""):
        return State.ABANDONED
    return State.UNOPENED if win.status in _UNOPENED else State.STOPPED


def _pool(name: str, pool: replies.Pool) -> LivePool:
    """A figure that cannot be read is left out, and a board that then lacks a starter is not bet on."""
    odds, updated = {}, None
    for price in pool.odds_nodes or []:
        with suppress(BadCell):
            combination, value = (
                bets.combination(price.comb_string, name),
                _figure(price.odds_value, numbers.ODDS),
            )
            if combination and value:
                odds[combination] = value
    with suppress(ValueError, OverflowError):
        updated = _local(datetime.fromisoformat(pool.last_update_time or ""))
    return LivePool(
        pool.sell_status == _SELLING, updated, _figure(pool.investment, numbers.VOLUME) or None, odds
    )


def _card_row(race: replies.Race, runner: replies.Runner, announced: float | None) -> dict[str, Any]:
    return {
        "race_no": race.no,
        "race_class": race.race_class,
        "distance": _figure(race.distance, numbers.DISTANCE),
        "surface": race.race_track and race.race_track.text,
        "rail": race.race_course and race.race_course.display_code,
        "going": race.going,
        "number": runner.no,
        **_horse(runner)._asdict(),
        "jockey": runner.jockey and runner.jockey.name,
        "trainer": runner.trainer and runner.trainer.name,
        "draw": _figure(runner.barrier_draw_number, numbers.DRAW),
        "carried_weight": _figure(_carried_weight(runner, announced), numbers.CARRIED_WEIGHT),
        "body_weight": _figure(runner.current_weight, numbers.BODY_WEIGHT),
        "rating": _figure(runner.current_rating, numbers.RATING) or None,
        "gear": runner.gear_info or "--",
        "status": WITHDRAWN[0] if (runner.status or "").lower().startswith("scratch") else None,
    }


def _horse(runner: replies.Runner) -> Horse:
    known_by = runner.horse and (runner.horse.id or runner.horse.code)
    return Horse(names.horse_id(known_by or ""), names.horse_name(runner.name or ""))


def _carried_weight(runner: replies.Runner, announced: float | None) -> float | None:
    """The handicap weight or the overweight announced for it, less the jockey's allowance."""
    handicap = _figure(runner.handicap_weight)
    if announced and handicap and announced < handicap:
        # Only a weight that already has the allowance off can be below the handicap.
        return announced
    weight = announced or handicap
    return weight - (_figure(runner.allowance) or 0) if weight else None


def _figure(text: str | float | None, kind: numbers.Number = numbers.NUMBER) -> float | None:
    """The figure, or None if it is empty or is no figure of this kind."""
    try:
        return kind(str(text or ""))
    except BadCell:
        return None


def _local(time: datetime) -> datetime:
    return time.astimezone(_HONG_KONG).replace(tzinfo=None) if time.tzinfo else time
