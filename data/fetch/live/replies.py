"""The parts of the Club's replies that gayau reads. Its figures come as text, often padded or empty."""

from datetime import date, datetime

import msgspec
from msgspec import field


class Reply(msgspec.Struct, rename="camel"):
    pass


class Person(Reply):
    name: str | None = field(name="name_en", default=None)


class Horse(Reply):
    id: str | None = None
    code: str | None = None


class Runner(Reply):
    no: str | int | None = None
    """Empty for a reserve."""
    status: str | None = None
    name: str | None = field(name="name_en", default=None)
    horse: Horse | None = None
    jockey: Person | None = None
    trainer: Person | None = None
    barrier_draw_number: str | int | None = None
    handicap_weight: str | int | None = None
    """Before the jockey's `allowance`."""
    allowance: str | int | None = None
    current_weight: str | int | None = None
    current_rating: str | int | None = None
    gear_info: str | None = None
    final_position: int | None = None
    win_odds: str | float | None = None
    """The final odds, once the race is run."""


class Described(Reply):
    text: str | None = field(name="description_en", default=None)
    display_code: str | None = None


class Race(Reply):
    no: int
    post_time: datetime
    status: str | None = None
    distance: int | None = None
    race_class: str | None = field(name="raceClass_en", default=None)
    going: str | None = field(name="go_en", default=None)
    race_track: Described | None = None
    race_course: Described | None = None
    runners: list[Runner] = []


class Leg(Reply):
    races: list[int]


class Price(Reply):
    comb_string: str
    odds_value: str | float | None = None


class Pool(Reply):
    odds_type: str
    id: str = ""
    """Holds the meeting's date, which a reply of odds gives nowhere else: MTG_20261019_0001WIN8."""
    leg: Leg | None = None
    status: str | None = None
    sell_status: str | None = None
    last_update_time: str | None = None
    investment: str | float | None = None
    odds_nodes: list[Price] | None = None


class Meeting(Reply):
    day: date | None = field(name="date", default=None)
    venue_code: str | None = None
    races: list[Race] = []
    pool_invs: list[Pool] = []
    pm_pools: list[Pool] = []


class Data(Reply):
    race_meetings: list[Meeting] | None = None


class Error(Reply):
    message: str = ""


class Answer(Reply):
    data: Data | None = None
    errors: list[Error] | None = None
