import pytest

from gayau.data.fetch.live.feed import Feed


@pytest.fixture
def feed(club):
    with Feed.open(club.first_off.date()) as feed:
        yield feed
