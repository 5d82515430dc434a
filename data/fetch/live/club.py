"""Asking the Club for a meeting's card and a race's odds, and believing only what fits the question."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from importlib.resources import files
from typing import Any

import msgspec
import pandas as pd

from gayau.data.cells import bets
from gayau.data.cells.numbers import NUMBER, ODDS
from gayau.data.cells.text import BadCell
from gayau.data.fetch.live import replies
from gayau.data.readers.hong_kong.club import VENUES
from gayau.data.tables import WITHDRAWN
from gayau.support.errors import GayauError
from gayau.support.web.client import Client

_HOST, _PATH = "https://info.cld.hkjc.com", "/graphql/base"
_HONG_KONG = timezone(timedelta(hours=8))
_WITH_ODDS = ["WIN", "PLA", "QIN", "QPL"]
_SINGLE_RACE = {*_WITH_ODDS, "FCT", "TRI", "TCE", "FF", "QTT"}
_SELLING, _NOT_YET, _OFFICIAL, _SCRATCHED = "START_SELL", "DEFINED", "RESULT", "SCR"


class NoMeeting(GayauError):
    """The Club answered, but not about the day that was asked for."""


@dataclass(frozen=True)
class LivePool:
    selling: bool
    closed: bool
    """Betting is over, where a pool that is neither this nor selling has yet to open."""
    updated: datetime | None
    size: float | None
    odds: dict[str, float]


@dataclass(frozen=True)
class LiveRace:
    race_no: int
    off_time: datetime
    pools: dict[str, LivePool]
    scratched: frozenset[int] = frozenset()

    @property
    def selling(self) -> bool:
        return "win" in self.pools and self.pools["win"].selling

    @property
    def closed(self) -> bool:
        return "win" in self.pools and self.pools["win"].closed


@dataclass(frozen=True, eq=False)
class LiveMeeting:
    day: date
    venue: str
    card: pd.DataFrame
    """One row a runner, as text in gayau's columns."""
    races: dict[int, LiveRace]
    """With their pools' sizes, and without odds."""
    results: dict[tuple[int, int], tuple[float | None, float | None]]
    """The position and final odds of each runner in the races that are over, by race and number."""


def now() -> datetime:
    """The time in Hong Kong, without a zone, as the tables keep it."""
    return _local(datetime.now(_HONG_KONG))


def read_meeting(client: Client, day: date, venue: str | None = None) -> LiveMeeting:
    """The Club answers a date that has no meeting with its current one, so the reply's date is checked."""
    for asked in [venue] if venue else VENUES:
        for meeting in _ask(client, "raceMeetings", date=day.isoformat(), venueCode=asked):
            if meeting.day == day and meeting.venue_code in VENUES and meeting.races:
                races = sorted(meeting.races, key=lambda race: race.no)
                return LiveMeeting(
                    day,
                    meeting.venue_code,
                    pd.DataFrame([row for race in races for row in _card_rows(meeting, race)], dtype="str"),
                    {race.no: _race(day, race.no, race.post_time, meeting.pool_invs) for race in races},
                    {
                        (race.no, int(number)): (runner.final_position or None, _figure(runner.win_odds))
                        for race in races
                        for runner in race.runners
                        if race.status == _OFFICIAL and (number := _figure(runner.no))
                    },
                )
    raise NoMeeting(f"The Club's reply has no meeting on {day}. Its odds appear about a day before one.")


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
        answer = msgspec.json.decode(content, type=replies.Answer, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GayauError(f"The reply from {url} cannot be read: {error}.") from error
    if answer.errors or answer.data is None:
        said = answer.errors[0].message[:80] if answer.errors else "no data"
        raise GayauError(
            f"The Club refused the query ({said!r}).\nIf this lasts, its site has changed: use --odds-file."
        )
    return answer.data.race_meetings or []


def _race(day: date, race_no: int, off_time: datetime, pools: list[replies.Pool]) -> LiveRace:
    own = {
        str(bets.pool(pool.odds_type)): pool
        for pool in pools
        if pool.odds_type in _SINGLE_RACE
        and (pool.leg is None or pool.leg.races == [race_no])
        and re.findall(r"\d{8}", pool.id)[:1] in ([], [f"{day:%Y%m%d}"])
    }
    prices = (own["win"].odds_nodes or []) if "win" in own else []
    out = [price.comb_string for price in prices if price.odds_value == _SCRATCHED]
    return LiveRace(
        race_no,
        _local(off_time),
        {name: _pool(name, pool) for name, pool in own.items()},
        frozenset(int(number) for number in out if number.isdecimal()),
    )


def _pool(name: str, pool: replies.Pool) -> LivePool:
    """A figure that cannot be read is left out, and a board that then lacks a starter is not bet on."""
    odds, updated = {}, None
    for price in pool.odds_nodes or []:
        with suppress(BadCell):
            combination, value = bets.combination(price.comb_string, name), ODDS(str(price.odds_value or ""))
            if combination and value:
                odds[combination] = value
    with suppress(ValueError):
        updated = _local(datetime.fromisoformat(pool.last_update_time or ""))
    selling = pool.sell_status == _SELLING
    closed = not selling and pool.status != _NOT_YET
    return LivePool(selling, closed, updated, _figure(pool.investment) or None, odds)


def _card_rows(meeting: replies.Meeting, race: replies.Race) -> list[dict[str, Any]]:
    facts = {
        "date": str(meeting.day),
        "venue": meeting.venue_code,
        "race_no": race.no,
        "race_class": race.race_class,
        "distance": race.distance,
        "surface": race.race_track and race.race_track.text,
        "rail": race.race_course and race.race_course.display_code,
        "going": race.going,
    }
    return [facts | _entry(runner) for runner in race.runners if _figure(runner.no)]


def _entry(runner: replies.Runner) -> dict[str, Any]:
    weight = _figure(runner.handicap_weight)
    return {
        "number": runner.no,
        "horse_id": runner.horse and (runner.horse.id or runner.horse.code),
        "horse": runner.name,
        "jockey": runner.jockey and runner.jockey.name,
        "trainer": runner.trainer and runner.trainer.name,
        "draw": runner.barrier_draw_number,
        "carried_weight": weight and weight - (_figure(runner.allowance) or 0),
        "body_weight": runner.current_weight,
        "rating": _figure(runner.current_rating) or None,
        "gear": runner.gear_info or "--",
        "status": WITHDRAWN[0] if (runner.status or "").lower().startswith("scratch") else None,
    }


def _figure(text: str | float | None) -> float | None:
    try:
        return NUMBER(str(text or ""))
    except BadCell:
        return None


def _local(time: datetime) -> datetime:
    return time.astimezone(_HONG_KONG).replace(tzinfo=None) if time.tzinfo else time
