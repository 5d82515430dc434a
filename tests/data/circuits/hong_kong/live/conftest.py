import pytest

from gayau.data.circuits.hong_kong.live.feed import Feed


@pytest.fixture
def feed(club):
    with Feed.open(club.first_off.date()) as feed:
        yield feed
