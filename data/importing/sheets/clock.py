"""Placing times of day that come without a date, and often without am or pm, on their race day."""

import numpy as np
import pandas as pd

from gayau.data.importing.cells import times

_NOON, _DAY = 12, 24
_FIRST_MORNING_HOUR = 9
"""On a 12-hour clock, a meeting starts between 9:00 am and 8:59 pm. Japan's start at about 9:50."""
_LAST_PADDED_OFF, _LAST_PADDED_BOARD = 7, 5
"""The latest hour that is too early for a morning: no race goes off at 07:30, but odds are read then."""
_LATE_NIGHT = 22
"""Few meetings run to 10 pm, whereas Australia's pass 10:00 UTC every week."""
_USUAL_INTERVAL, _LONGEST_INTERVAL = 1.5, 4
"""Hours between two races of a meeting: in a table that has them all, and in one that has only a few."""


def hours_into_day(rows: pd.DataFrame, boards: bool = False, beside_24_hour_offs: bool = False) -> np.ndarray:
    """Each time as hours since the start of its date, which exceed 24 where a meeting runs past midnight.

    `rows` has the `cell`, the `hours` that it shows, its `file`, its meeting's `date` and `venue`, and its
    `order` in the meeting as far as that is known. `boards` says that the times are readings, not offs.
    """
    hour, cell = rows["hours"] // 1, rows["cell"].astype("category")
    unmarked = ~cell.map(times.has_am_or_pm).astype(bool)
    either_half = unmarked & hour.between(1, _NOON)
    last_padded = _LAST_PADDED_BOARD if boards else _LAST_PADDED_OFF
    padded = cell.map(times.is_padded).astype(bool)
    afternoon = either_half & (hour <= np.where(padded, last_padded, _LAST_PADDED_OFF))
    maybe_12_hour = (either_half | ~unmarked).groupby(rows["file"]).transform("all")
    is_12_hour = maybe_12_hour & afternoon.groupby(rows["file"]).transform("any")
    hours = rows["hours"] + _NOON * (is_12_hour & either_half & (hour < _FIRST_MORNING_HOUR))
    # One meeting's offs may be on a 12-hour clock in a table that has others on a 24-hour one.
    on_dial = either_half & maybe_12_hour if boards else either_half
    placed = _unbroken(rows.assign(hours=hours, period=np.where(on_dial, _NOON, _DAY)))

    # A padded file is on a 24-hour clock after all if something shows that, and no meeting needs the other.
    meetings = (placed - rows["hours"]).round().groupby([rows["file"], rows["date"], rows["venue"]])
    reordered = meetings.transform("nunique") > 1
    # Boards are listed as they were read, so moving the first past the others would put them out of order.
    mended = reordered & ~(boards & (meetings.transform("first") > 0))
    signs = reordered | (placed >= _LATE_NIGHT) | beside_24_hour_offs
    as_written = (is_12_hour & padded & ~mended).groupby(rows["file"]).transform("all")
    return np.where(as_written & signs.groupby(rows["file"]).transform("any"), rows["hours"], placed)


def moved_time(hours: float) -> str:
    """What to tell the user of a time that was placed at these hours, to follow the text of its cell."""
    day = " on the next day" if hours >= _DAY else ""
    return (
        f"is read as {pd.Timestamp(round(hours * 3600), unit='s'):%H:%M}{day}, and others like it. "
        "To keep times as they are written, add am or pm to each"
    )


def _unbroken(rows: pd.DataFrame) -> np.ndarray:
    """The hours, with the start of a meeting moved to its end wherever that closes a long break in it.

    So 10:15 comes after an evening's 9:45, and 00:10 after 23:35.
    """
    rows = rows.assign(meeting=rows.groupby(["date", "venue"]).ngroup())
    by_clock = rows.sort_values("hours")
    by_clock["gap"] = by_clock.groupby("meeting")["hours"].diff().fillna(0)
    meetings = by_clock.groupby("meeting")
    after_break = by_clock.loc[meetings["gap"].idxmax()].set_index("meeting")
    period = meetings["period"].max()
    interval = meetings["hours"].min() + period - meetings["hours"].max()
    first_listed = rows.loc[rows.groupby("meeting")["order"].idxmin()].set_index("meeting")
    listed_later = first_listed["hours"] >= after_break["hours"]
    # Where races are dated by the calendar, those in the small hours end the meeting of the day before.
    days = pd.MultiIndex.from_frame(first_listed[["date", "venue"]])
    eves = pd.MultiIndex.from_arrays([first_listed["date"] - pd.Timedelta(days=1), first_listed["venue"]])
    carried_over = (period == _DAY) & eves.isin(days) & ~listed_later
    moved = (
        (after_break["gap"] > np.maximum(2 * interval, period - _NOON))
        & (interval <= np.where(listed_later, _LONGEST_INTERVAL, _USUAL_INTERVAL))
        & ~carried_over
    )
    meeting, hours = rows["meeting"].to_numpy(), rows["hours"].to_numpy()
    return hours + (hours < after_break["hours"].to_numpy()[meeting]) * (period * moved).to_numpy()[meeting]
