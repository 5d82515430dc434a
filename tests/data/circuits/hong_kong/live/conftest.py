import pytest

from gayau.data.circuits.following import follow
from gayau.data.rules import load_rules


@pytest.fixture
def feed(club):
    with follow(load_rules(), club.first_off.date()) as feed:
        yield feed
