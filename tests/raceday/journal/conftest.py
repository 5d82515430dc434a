from datetime import datetime, time

import pytest

from gayau.raceday import timing
from tests.raceday.meeting import before, card_of, last_meeting, odds_of


@pytest.fixture
def meeting(simulated):
    return last_meeting(simulated)


@pytest.fixture
def day(simulated, keep, meeting):
    keep(before(simulated, meeting[0]))
    return simulated.days[-1].item()


@pytest.fixture
def card(simulated, meeting):
    return card_of(simulated, meeting[:2]).drop(columns="off_time")


@pytest.fixture
def odds(simulated, meeting):
    return odds_of(simulated, meeting[:2])


@pytest.fixture
def clock(day, monkeypatch):
    """Set the circuit's time on the day of the card. It starts at noon."""

    def set_to(hour, minute=0):
        monkeypatch.setattr(timing, "local_time", lambda rules: datetime.combine(day, time(hour, minute)))

    set_to(12)
    return set_to
