"""`data record`: recording a meeting's live odds."""

from gayau.raceday.recording import Recorded, record_meeting
from gayau.support.arguments import Day, as_day


def record(day: Day = None) -> Recorded:
    """Record a meeting's odds until its last race is off or Ctrl-C, and return how many boards are stored.

    It waits for betting to open. Ending without having recorded a board is an error.

    Args:
        day: The day of the meeting. The default is today's meeting, or else tomorrow's.
    """
    return record_meeting(as_day(day))
