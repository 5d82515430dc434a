"""12-hour clocks: resolving times written without am or pm, and matching races that are named by them.

Where races have no numbers, the off time is the race number: 2:30 pm is race 1430, and ten past midnight at
the end of a meeting is race 2410. The thresholds here are judgements from when meetings are run.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gayau.data.text import canonical

FIRST_CLOCK_NUMBER = 100
"""The race number of 1:00. A lower number is a race's place on the card."""
_HALF_DAY_NUMBER = 1200
_NOON, _DAY = 12, 24
_FIRST_MORNING_HOUR = 9
"""On a 12-hour clock, a meeting starts between 9:00 am and 8:59 pm. The earliest start at about 9:50."""
_LAST_PADDED_OFF, _LAST_PADDED_BOARD = 7, 5
"""The latest zero-padded hour that means the afternoon: no race is off at 07:30, but odds are read then."""
_LATE_NIGHT = 22
"""Few meetings run to 10 pm, whereas meetings that are timed in UTC pass 10:00 every week."""
_USUAL_INTERVAL, _LONGEST_INTERVAL = 1.5, 4
"""The most hours between two races of a meeting: in a table that has all of them, and in one with a few."""
_LONGEST_MEETING = 9
"""In hours. A long meeting of twelve races takes under seven."""


def to_24_hour(hour: int, pm: bool) -> int:
    return hour % _NOON + _NOON * pm


def is_24_hour(cell: str) -> bool:
    """Return whether a cell starts with an hour that only a 24-hour clock shows."""
    return bool(re.match(r"(1[3-9]|2[0-3]):", cell))


def clock_number(text: str, dated: bool) -> int | None:
    """Return the race number of a single off time, such as 1430 for '2:30', or None if it is not a time.

    A time that came with a date and a two-digit hour is taken as written. `resolve_hours` is more reliable
    where all of a meeting's times are known.
    """
    if not (time := re.fullmatch(r"(\d\d?):([0-5]\d)(?::00)? ?([AP]M)?", text, re.ASCII)):
        return None
    hour = int(time[1])
    if time[3]:
        hour = to_24_hour(hour, time[3] == "PM")
    elif hour > 0 and (len(time[1]) == 1 or (not dated and hour <= _LAST_PADDED_OFF)):
        hour += _NOON
    return 100 * hour + int(time[2]) or 100 * _DAY


def same_clock_time(ours: ArrayLike, theirs: ArrayLike) -> np.ndarray:
    """Return whether race numbers are equal, or are the same time on a 12-hour clock, as 125 and 1325 are."""
    low, high = np.minimum(ours, theirs), np.maximum(ours, theirs)
    apart = high - low
    twins = ((apart == _HALF_DAY_NUMBER) & (low >= FIRST_CLOCK_NUMBER)) | (apart == 2 * _HALF_DAY_NUMBER)
    return (apart == 0) | (twins & (high < 3 * _HALF_DAY_NUMBER))


def clock_slot(race_nos: np.ndarray) -> np.ndarray:
    """Return a key for each race number that is equal wherever `same_clock_time` may hold."""
    return np.where(race_nos < 3 * _HALF_DAY_NUMBER, race_nos % _HALF_DAY_NUMBER, race_nos)


def match_race_number(race_no: float, listed: Iterable[int]) -> int | None:
    """Return the listed number that equals `race_no`, or else the one at its time on a 12-hour clock."""
    matches = [number for number in listed if same_clock_time(race_no, number)]
    return min(matches, key=lambda number: number != race_no, default=None)


def misread_days(races: pd.DataFrame) -> np.ndarray:
    """Mark the races of days with a meeting too long to be real, as when 1:25 pm is stored as 01:25."""
    by_number = races["race_no"].where(races["race_no"].between(FIRST_CLOCK_NUMBER, 2359)) / 100
    hours = ((races["off_time"] - races["date"]) / pd.Timedelta(hours=1)).fillna(by_number).dropna()
    meetings = hours.groupby([races["date"][hours.index], races["venue"][hours.index]])
    too_long = meetings.transform("max") - meetings.transform("min") > _LONGEST_MEETING
    return races["date"].isin(races["date"][hours.index[too_long]]).to_numpy()


def resolve_hours(rows: pd.DataFrame, boards: bool, has_24_hour_offs: bool) -> np.ndarray:
    """Return each time as hours since the start of its date, above 24 where a meeting runs past midnight.

    `rows` has the `cell`, the `hours` that it shows, its `file`, its meeting's `date` and `venue`, and its
    `order` in the meeting as far as that is known. `boards` says that the times are when odds were read, not
    off times, and `has_24_hour_offs` that another table of the import is on a 24-hour clock.
    """
    hour, cell = rows["hours"] // 1, rows["cell"].astype("category")
    marked = cell.map(_has_am_or_pm).astype(bool)
    padded = cell.map(_is_padded).astype(bool)
    ambiguous = ~marked & hour.between(1, _NOON)
    last_padded = _LAST_PADDED_BOARD if boards else _LAST_PADDED_OFF
    afternoon = ambiguous & (hour <= np.where(padded, last_padded, _LAST_PADDED_OFF))
    maybe_12_hour = (ambiguous | marked).groupby(rows["file"]).transform("all")
    is_12_hour = maybe_12_hour & afternoon.groupby(rows["file"]).transform("any")
    hours = rows["hours"] + _NOON * (is_12_hour & ambiguous & (hour < _FIRST_MORNING_HOUR))
    # One meeting's off times may be on a 12-hour clock in a table that has others on a 24-hour one.
    wraps_at_noon = ambiguous & maybe_12_hour if boards else ambiguous
    resolved = _unwrap_meetings(rows.assign(hours=hours, period=np.where(wraps_at_noon, _NOON, _DAY)))

    # A padded file is on a 24-hour clock after all if something shows that, and no meeting needs the other.
    shifts = (resolved - rows["hours"]).round().groupby([rows["file"], rows["date"], rows["venue"]])
    reordered = shifts.transform("nunique") > 1
    # Boards are listed as they were read, so moving the first past the others would put them out of order.
    needs_12_hour = reordered & ~(boards & (shifts.transform("first") > 0))
    suggests_24_hour = reordered | (resolved >= _LATE_NIGHT) | has_24_hour_offs
    as_written = (is_12_hour & padded & ~needs_12_hour).groupby(rows["file"]).transform("all")
    as_written &= suggests_24_hour.groupby(rows["file"]).transform("any")
    return np.where(as_written, rows["hours"], resolved)


def shifted_time_remark(hours: float) -> str:
    """Return the remark, to follow a cell's text, that its time was shifted to these hours."""
    day = " on the next day" if hours >= _DAY else ""
    return (
        f"is read as {pd.Timestamp(round(hours * 3600), unit='s'):%H:%M}{day}, and others like it. "
        "To keep times as they are written, add am or pm to each"
    )


def _has_am_or_pm(cell: str) -> bool:
    return bool(re.search(r"[AP]\.?M", canonical(cell)))


def _is_padded(cell: str) -> bool:
    """Return whether the hour has two digits, as in 01:25. A spreadsheet pads however a time was typed."""
    return not re.match(r"[1-9]\D", canonical(cell))


def _unwrap_meetings(rows: pd.DataFrame) -> np.ndarray:
    """Return the hours, with a meeting's first times moved one `period` on where that closes a long gap.

    So 10:15 comes after an evening's 9:45, and 00:10 after 23:35.
    """
    rows = rows.assign(meeting=rows.groupby(["date", "venue"]).ngroup())
    by_clock = rows.sort_values("hours")
    by_clock["gap"] = by_clock.groupby("meeting")["hours"].diff().fillna(0)
    meetings = by_clock.groupby("meeting")
    after_gap = by_clock.loc[meetings["gap"].idxmax()].set_index("meeting")
    period = meetings["period"].max()
    interval = meetings["hours"].min() + period - meetings["hours"].max()
    first_listed = rows.loc[rows.groupby("meeting")["order"].idxmin()].set_index("meeting")
    listed_later = first_listed["hours"] >= after_gap["hours"]
    # Where races are dated by the calendar, those just after midnight end the meeting of the day before.
    days = pd.MultiIndex.from_frame(first_listed[["date", "venue"]])
    eves = pd.MultiIndex.from_arrays([first_listed["date"] - pd.Timedelta(days=1), first_listed["venue"]])
    carried_over = (period == _DAY) & eves.isin(days) & ~listed_later
    wraps = (
        (after_gap["gap"] > np.maximum(2 * interval, period - _NOON))
        & (interval <= np.where(listed_later, _LONGEST_INTERVAL, _USUAL_INTERVAL))
        & ~carried_over
    )
    meeting, hours = rows["meeting"].to_numpy(), rows["hours"].to_numpy()
    return hours + (hours < after_gap["hours"].to_numpy()[meeting]) * (period * wraps).to_numpy()[meeting]
