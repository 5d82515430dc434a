import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.data.order import known_from, running_order


def ordered(*rows):
    """Races from (day, venue, race number, minutes after noon or None)."""
    races = pd.DataFrame(rows, columns=["day", "venue", "race_no", "minutes"])
    races["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(races["day"], "D")
    races["off_time"] = races["date"] + pd.to_timedelta(720 + races["minutes"].astype(float), "m")
    return races.take(running_order(races))


def test_a_day_runs_by_the_clock_and_a_result_takes_ten_minutes():
    races = ordered((0, "A", 1, 30), (0, "A", 2, 60), (0, "B", 1, 0), (0, "B", 2, 25), (0, "B", 3, 40))
    assert races.index.tolist() == [2, 3, 0, 4, 1]
    assert known_from(races).tolist() == [1, 3, 3, 4, 5]


def test_without_times_only_a_lone_venue_hears_its_results_that_day():
    races = ordered((0, "A", 2, 0), (0, "A", 1, None), (1, "B", 1, 5), (1, "A", 1, None), (1, "A", 2, 0))
    assert races.index.tolist() == [1, 0, 3, 2, 4]
    assert known_from(races).tolist() == [1, 2, 5, 5, 5]


RACES = st.tuples(st.integers(0, 3), st.sampled_from("AB"), st.integers(1, 4), st.none() | st.integers(0, 60))


@pytest.mark.slow
@given(st.lists(RACES, min_size=1, max_size=12, unique_by=lambda race: race[:3]))
def test_results_become_known_in_order_after_their_race_and_by_the_next_day(rows):
    races = ordered(*rows)
    known = known_from(races)
    assert (np.diff(known) >= 0).all()
    assert (known > np.arange(len(races))).all()
    assert (known <= np.searchsorted(races["day"], races["day"], "right")).all()
