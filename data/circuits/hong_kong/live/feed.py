"""The Club's live odds, from the GraphQL service behind its betting site."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from importlib.resources import files
from itertools import product
from typing import Any

import msgspec

from gayau.data.circuits.feed import Feed, LiveMeeting, LivePool, LiveRace, LiveRunner, State
from gayau.data.circuits.hong_kong.club import VENUES
from gayau.data.circuits.hong_kong.live import replies
from gayau.data.horses import Horse
from gayau.data.importing.cells import BadCell, bets, names, numbers
from gayau.data.tables import WITHDRAWN
from gayau.support.errors import GayauError

_HOST, _PATH = "https://info.cld.hkjc.com", "/graphql/base"
_WITH_ODDS = ["WIN", "PLA", "QIN", "QPL"]
_SINGLE_RACE = {*_WITH_ODDS, "FCT", "TRI", "TCE", "FF", "QTT"}
_MULTI_RACE = {"DBL": "double", "TBL": "treble", "DT": "double_trio", "TT": "triple_trio", "SixUP": "six_up"}
_SELLING, _OFFICIAL, _SCRATCHED = "START_SELL", "RESULT", "SCR"
_UNOPENED, _CLOSED = {"INITIAL", "DEFINED"}, {"CLOSED", "RESULT", "PAYOUT"}
_CALLED_OFF = re.compile("ABANDON|VOID|CANCEL|REFUND")
"""No saved reply has these. Other clients report ABANDONED, VOIDED and REFUND_BEFORE_CLOSE, among others."""
_NEW_HORSE, _NEW_WEIGHT, _NEW_JOCKEY = 96, 98, 99


class ClubFeed(Feed):
    """Accepts only the parts of a reply that are about the day and race that were requested."""

    publisher = "The Club"

    @cached_property
    def _announcements(self) -> dict[date, set[replies.Change]]:
        """All that have been seen for each day, since a reply lists only the latest few."""
        return defaultdict(set)

    def read_meeting(self, days: list[date], venue: str | None) -> LiveMeeting:
        venues = [venue] if venue else VENUES
        for day, code in product(days, venues):
            # For a date that has no meeting, the Club returns its current one.
            for meeting in self._query("raceMeetings", date=day.isoformat(), venueCode=code):
                races = [race for race in meeting.races if 0 <= (race.post_time.date() - day).days <= 1]
                if meeting.day == day and meeting.venue_code in venues and races:
                    return self._meeting(day, meeting, sorted(races, key=lambda race: race.no))
        asked = " or ".join(map(str, days))
        raise GayauError(
            f"The Club's reply has no meeting on {asked}. It lists one about two days ahead.", "no_data"
        )

    def read_odds(self, meeting: LiveMeeting, race_no: int) -> LiveRace:
        day = meeting.day
        found = self._query(
            "racing", date=day.isoformat(), venueCode=meeting.venue, raceNo=race_no, oddsTypes=_WITH_ODDS
        )
        pools = [pool for reply in found for pool in reply.pm_pools]
        race = self._race(day, race_no, meeting.races[race_no].off_time, pools)
        if "win" not in race.pools:
            raise GayauError(f"The Club's reply has no Win pool for race {race_no} of {day}.", "no_data")
        return race

    def _query(self, operation: str, **variables: Any) -> list[replies.Meeting]:
        url = f"{os.environ.get('GAYAU_ODDS_URL', _HOST).rstrip('/').removesuffix(_PATH)}{_PATH}/"
        query = files(__package__).joinpath(f"{operation}.graphql").read_text().rstrip()
        content = self.client.post(url, {"operationName": operation, "variables": variables, "query": query})
        try:
            response = replies.convert(msgspec.json.decode(content), replies.Response) or replies.Response()
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise GayauError(f"The reply from {url} cannot be read: {error}.", "network") from error
        # GraphQL reports a fault in one field as an error beside the rest of the data.
        if response.data is None or (response.errors and not response.data.race_meetings):
            reason = response.errors[0].message[:80] if response.errors else "no data"
            raise GayauError(
                f"The Club refused the query ({reason!r}).\n"
                "If this lasts, its site has changed: use --odds-file.",
                "network",
            )
        return response.data.race_meetings or []

    def _meeting(self, day: date, meeting: replies.Meeting, races: list[replies.Race]) -> LiveMeeting:
        self._announcements[day].update(meeting.change_histories)
        weights = _announced_weights(self._announcements[day])
        listed, runners = {}, {}
        for race in races:
            off_time = self.local(race.post_time)
            listed[race.no] = self._race(
                day, race.no, off_time, meeting.pool_invs, race.status, meeting.status
            )
            if declared := _runners(race, weights):
                runners[race.no] = declared
        legs: dict[str, list[str]] = {name: [] for name in _MULTI_RACE.values()}
        for name, own, _ in _multi_race(meeting.pool_invs):
            legs[name].append("/".join(map(str, own)))
        return LiveMeeting(day, str(meeting.venue_code), listed, runners, meeting.total_number_of_race, legs)

    def _race(
        self,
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
        own |= {name: pool for name, legs, pool in _multi_race(pools) if legs[0] == race_no}
        win = own.get("win", replies.Pool("WIN"))
        scratched = [price.comb_string for price in win.odds_nodes or [] if price.odds_value == _SCRATCHED]
        return LiveRace(
            race_no,
            off_time,
            _state(win, self.now() >= off_time, status, meeting_status),
            {name: self._pool(name, pool) for name, pool in own.items()},
            frozenset(int(number) for number in scratched if number.isdecimal()),
        )

    def _pool(self, name: str, pool: replies.Pool) -> LivePool:
        """Convert a pool. Unreadable odds are left out, and a board that lacks a starter is not bet on."""
        odds, updated = {}, None
        for price in pool.odds_nodes or []:
            with suppress(BadCell):
                combination = bets.combination(price.comb_string, name)
                if combination and (value := _number(price.odds_value, numbers.ODDS)):
                    odds[combination] = value
        with suppress(ValueError, OverflowError):
            updated = self.local(datetime.fromisoformat(pool.last_update_time or ""))
        size = _number(pool.investment, numbers.VOLUME) or None
        return LivePool(pool.sell_status == _SELLING, updated, odds, size)


def _multi_race(pools: list[replies.Pool]) -> list[tuple[str, list[int], replies.Pool]]:
    """Return the pools over several races, each with its name and its legs."""
    return [
        (_MULTI_RACE[pool.odds_type], sorted(pool.leg.races), pool)
        for pool in pools
        if pool.odds_type in _MULTI_RACE and pool.leg and pool.leg.races
    ]


def _state(win: replies.Pool, past_post_time: bool, status: str | None, meeting_status: str | None) -> State:
    """Return a race's state. A pool has STOP_SELL before it opens, in a pause and after the off alike."""
    if win.sell_status == _SELLING:
        return State.SELLING
    if _CALLED_OFF.search(f"{status} {win.status}"):
        return State.ABANDONED
    if {status, win.status} & _CLOSED and past_post_time:
        return State.CLOSED
    if _CALLED_OFF.search(meeting_status or ""):
        return State.ABANDONED
    return State.UNOPENED if win.status in _UNOPENED else State.STOPPED


def _announced_weights(changes: set[replies.Change]) -> dict[tuple[int, int], float | None]:
    """Return the weights announced, by race and number. One lapses when the horse or jockey is replaced."""
    return {
        (change.race_no, change.runner_no): change.handicap_weight if change.type == _NEW_WEIGHT else None
        for change in sorted(changes, key=lambda change: (change.time, change.type == _NEW_WEIGHT))
        if change.type in (_NEW_HORSE, _NEW_WEIGHT, _NEW_JOCKEY)
    }


def _runners(race: replies.Race, weights: dict[tuple[int, int], float | None]) -> dict[int, LiveRunner]:
    """Return the race's runners by number. Reserves have no number, and are left out."""
    return {
        int(number): _runner(race, runner, weights.get((race.no, int(number))))
        for runner in race.runners
        if (number := _number(runner.no, numbers.HORSE_NO))
    }


def _runner(race: replies.Race, runner: replies.Runner, announced_weight: float | None) -> LiveRunner:
    horse_id = runner.horse and (runner.horse.id or runner.horse.code)
    horse = Horse(names.horse_id(horse_id or ""), names.horse_name(runner.name or ""))
    columns = {
        "race_class": race.race_class,
        "distance": _number(race.distance, numbers.DISTANCE),
        "surface": race.race_track and race.race_track.text,
        "rail": race.race_course and race.race_course.display_code,
        "going": race.going,
        "jockey": runner.jockey and runner.jockey.name,
        "trainer": runner.trainer and runner.trainer.name,
        "draw": _number(runner.barrier_draw_number, numbers.DRAW),
        "carried_weight": _number(_carried_weight(runner, announced_weight), numbers.CARRIED_WEIGHT),
        "body_weight": _number(runner.current_weight, numbers.BODY_WEIGHT),
        "rating": _number(runner.current_rating, numbers.RATING) or None,
        "gear": runner.gear_info or "--",
        "status": WITHDRAWN[0] if (runner.status or "").lower().startswith("scratch") else None,
    }
    result = runner.final_position or None, _number(runner.win_odds, numbers.ODDS)
    return LiveRunner(horse, columns, result if race.status == _OFFICIAL else None)


def _carried_weight(runner: replies.Runner, announced: float | None) -> float | None:
    """Return the handicap weight or the overweight announced for it, less the jockey's allowance."""
    handicap = _number(runner.handicap_weight)
    if announced and handicap and announced < handicap:
        # Only a weight that already has the allowance off can be below the handicap.
        return announced
    weight = announced or handicap
    return weight - (_number(runner.allowance) or 0) if weight else None


def _number(text: str | float | None, kind: numbers.Number = numbers.NUMBER) -> float | None:
    """Parse a number, or return None if the text is empty or is no valid number of this kind."""
    try:
        return kind(str(text or ""))
    except BadCell:
        return None
