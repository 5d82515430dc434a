import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.data.history import History
from gayau.data.prerace import visible_column
from gayau.data.tables import Tables
from tests.data.invented import meetings

RUNNERS = meetings(days=30, races=4).assign(status="finished", rating=60.0, sire="Sire A")
RUNNERS["date"] = pd.to_datetime(RUNNERS["date"])
HORSES = RUNNERS["horse_id"].unique()


def history_of(runners, **facts):
    races = runners[["date", "race_no", "venue"]].drop_duplicates().assign(**{"rating_band": "60-40"} | facts)
    return History.of(Tables.of(races=races, runners=runners))


def without(column, rows):
    return RUNNERS.assign(**{column: RUNNERS[column].mask(rows)})


def seen(history, column):
    return history.fields.sum(visible_column(history, column).notna().to_numpy()) / history.fields.sizes


def test_one_starters_gap_hides_the_column_in_its_race_alone():
    history = history_of(without("rating", RUNNERS.index == 9))
    assert np.flatnonzero(seen(history, "rating") < 1).tolist() == [1]
    assert seen(history, "rating")[1] == 0


def test_a_horse_that_never_has_a_record_cannot_be_told_by_which_races_are_hidden():
    history = history_of(without("rating", RUNNERS["horse_id"] == HORSES[0]))
    later = history.races["date"] > RUNNERS["date"].unique()[10]
    assert not seen(history, "rating")[later].any()


def test_unrated_horses_outside_handicaps_hide_only_their_own_races():
    history = history_of(without("rating", RUNNERS["horse_id"] == HORSES[0]), rating_band=None, handicap=0)
    assert seen(history, "rating").mean() == 0.75


@pytest.mark.parametrize("handicap", [1, None])
def test_ratings_are_guarded_in_races_whose_band_is_unknown(handicap):
    runners = without("rating", RUNNERS["horse_id"] == HORSES[0])
    history = history_of(runners, rating_band=None, handicap=handicap)
    assert not seen(history, "rating")[-40:].any()


def test_wholly_unrated_handicaps_abroad_hide_no_other_race():
    history = history_of(without("rating", RUNNERS["race_no"] == 4), rating_band=None, handicap=1)
    assert seen(history, "rating").mean() == 0.75


def test_a_sire_is_known_from_earlier_runs_but_not_from_later_ones():
    history = history_of(without("sire", RUNNERS["date"] != RUNNERS["date"].unique()[2]))
    assert seen(history, "sire").tolist() == [0] * 8 + [1] * 112


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sampled_from(["rating", "sire"]), st.floats(0, 0.05), st.integers(0, 29))
def test_a_field_is_shown_whole_or_not_at_all_whatever_comes_later(column, share, last):
    runners = without(column, np.random.default_rng(last).random(len(RUNNERS)) < share)
    whole = seen(history_of(runners), column)
    so_far = seen(history_of(runners[runners["date"] <= RUNNERS["date"].unique()[last]]), column)
    assert set(whole) <= {0, 1}
    assert so_far.tolist() == whole[: len(so_far)].tolist()
