"""The parts of the Club's replies that gayau reads. Numbers come as text, often padded or empty."""

from contextlib import suppress
from datetime import date, datetime
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import field
from msgspec.structs import fields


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


class Description(Reply):
    text: str | None = field(name="description_en", default=None)
    display_code: str | None = None


class Race(Reply):
    no: Annotated[int, msgspec.Meta(ge=1, le=99)]
    post_time: datetime
    status: str | None = None
    distance: int | None = None
    race_class: str | None = field(name="raceClass_en", default=None)
    going: str | None = field(name="go_en", default=None)
    race_track: Description | None = None
    race_course: Description | None = None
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


class Change(msgspec.Struct, rename="camel", frozen=True):
    """An announcement. Type 92 is a scratching, 96 a promoted reserve, 98 a weight and 99 a jockey."""

    type: int
    time: str
    race_no: int
    runner_no: int
    handicap_weight: float | None = None


class Meeting(Reply):
    day: date | None = field(name="date", default=None)
    venue_code: str | None = None
    status: str | None = None
    total_number_of_race: int = 0
    races: list[Race] = []
    change_histories: list[Change] = []
    """Only the latest few."""
    pool_invs: list[Pool] = []
    pm_pools: list[Pool] = []


class Data(Reply):
    race_meetings: list[Meeting] | None = None


class Error(Reply):
    message: str = ""


class Response(Reply):
    data: Data | None = None
    errors: list[Error] | None = None


def convert(value: Any, kind: Any) -> Any:
    """Convert decoded JSON to `kind`, leaving out fields and items that do not fit. None if none does."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, kind, strict=False)
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    if get_origin(kind) is list and isinstance(value, list):
        items = (convert(item, get_args(kind)[0]) for item in value)
        return [item for item in items if item is not None]
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        parts = {part.name: convert(value.get(part.encode_name), part.type) for part in fields(kind)}
        with suppress(TypeError):  # A required field is among those left out.
            return kind(**{name: part for name, part in parts.items() if part is not None})
    return None
