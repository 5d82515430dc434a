"""`data record`: recording a meeting's odds as they move, for later backtests."""

from dataclasses import dataclass
from datetime import date

from gayau.data.circuits.following import Follower, follow
from gayau.data.store import Store, homes
from gayau.data.store.recordings import Recordings
from gayau.support.errors import GayauError
from gayau.support.messages import plural, say
from gayau.support.notebook import Displayed


@dataclass(frozen=True)
class Recorded(Displayed):
    """What the store holds of a meeting after recording it."""

    day: date
    venue: str
    races: int
    boards: int
    """The number of the day's Win boards that are now stored, whichever command read them."""
    abandoned: tuple[int, ...] = ()
    """The numbers of the races that were called off."""


def record_meeting(day: date | None) -> Recorded:
    """Record the feed until the last race is off or Ctrl-C. It is an error if no board was recorded."""
    homes.check_exists()
    store = Store.home()
    recordings = Recordings.of(store)
    recorded_any, last_status, fault = False, "", None
    with follow(store.rules(), day) as follower:
        # An empty write fails at once if the file cannot be written.
        recordings.add([])
        try:
            while True:
                try:
                    readings = follower.read()
                    recordings.add(readings)
                    recorded_any |= any(reading.odds for reading in readings)
                    fault = follower.fault
                except GayauError as error:
                    fault = error
                if follower.over:
                    break
                status = f"{fault} Still trying." if fault else _describe_next_race(follower)
                if status and status != last_status:
                    say(f"{follower.now():%H:%M:%S} {status}")
                    last_status = status
                follower.wait()
        except KeyboardInterrupt:
            say("Stopped. What was read is kept.")
    meeting = follower.meeting
    races, boards = recordings.count(meeting.day)
    if not recorded_any:
        earlier = f" The store keeps {plural(boards, 'board')} read earlier." if boards else ""
        message = f"Nothing was recorded for {meeting.day}.{earlier}\n{fault or _why_no_odds(follower)}"
        raise GayauError(message, fault.kind if fault else "no_data")
    return Recorded(meeting.day, follower.venue, races, boards, tuple(follower.abandoned))


def _describe_next_race(follower: Follower) -> str:
    if not follower.to_go:
        return ""
    race = follower.meeting.races[follower.to_go[0]]
    doing = "Recording" if race.is_selling else "Waiting for betting on"
    return f"{doing} race {race.race_no}, off at {race.off_time:%H:%M} on {race.off_time.date()}."


def _why_no_odds(follower: Follower) -> str:
    if len(follower.abandoned) == len(follower.meeting.races):
        return "The meeting is abandoned."
    if follower.over:
        return "Betting is over. Start 'gayau data record' before the races."
    return "No pool was selling yet. Leave 'gayau data record' running, and it waits for betting to open."
